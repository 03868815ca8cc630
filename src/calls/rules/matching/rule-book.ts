import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import type { ApprovalEffect } from '../../../core/options/extension-points';
import type { McpApprovers } from '../../../core/tenancy/approvers';
import { type Rule, endOf } from '../rule';
import type { RuleSubject } from '../rule-subject';
import { ArgumentIndex } from './argument-index';
import { type Condition, compileCondition, matchAll } from './conditions';
import { TestedNames } from './tested-names';

export interface RuledCall {
  subject: RuleSubject;
  userId: string;
  args: JsonObject;
}

/** What the rules say of a call. An `ask` without a rule means that a deny or ask rule is in doubt. */
export type Ruling = { effect: ApprovalEffect; rule: Rule } | { effect: 'ask' };

interface CompiledRule {
  rule: Rule;
  conditions: Condition[];
  end: number;
  versions: ReadonlySet<string> | null;
}

interface IndexedRules {
  entries: CompiledRule[];
  index: ArgumentIndex<CompiledRule>;
  names: TestedNames;
}

/** The rules of one effect that name the same tool or server, by user. Null is every user. */
type RuleGroup = Map<string | null, IndexedRules>;

/** A tenant's rules, indexed so that a call meets only those that are about it. Immutable. */
export class RuleBook {
  private readonly groups = new Map<string, RuleGroup>();
  private readonly groupsBySubject = new WeakMap<
    RuleSubject,
    Record<ApprovalEffect, RuleGroup[]>
  >();

  /** When each rule that expires does so, soonest first. */
  private readonly expiries: number[];

  private constructor(readonly rules: readonly Rule[]) {
    this.expiries = rules
      .map(endOf)
      .filter(Number.isFinite)
      .sort((a, b) => a - b);
  }

  static async of(rules: readonly Rule[]): Promise<RuleBook> {
    const book = new RuleBook(rules);
    const slices = new TimeSlices();
    const now = Date.now();
    const grouped = new Map<string, Map<string | null, CompiledRule[]>>();
    await slices.each(rules, (rule) => {
      if (endOf(rule) <= now) return;
      const conditions = rule.conditions.map(compileCondition);
      const versions = rule.versions && new Set(rule.versions);
      const byUser = entryOf(grouped, groupKey(rule, rule.versions?.[0]), () => new Map());
      entryOf(byUser, rule.userId, () => []).push({ rule, conditions, end: endOf(rule), versions });
    });
    for (const [label, byUser] of grouped) {
      const group: RuleGroup = new Map();
      for (const [user, entries] of byUser) group.set(user, await indexRules(entries, slices));
      book.groups.set(label, group);
    }
    return book;
  }

  /** Deny wins over ask, and ask over allow. Undefined if no rule is about this call. */
  judge(call: RuledCall, now = Date.now()): Ruling | undefined {
    return this.judgeBy(this.groupsFor(call.subject), call, now);
  }

  /** Like `judge`, by the deny rules alone. `ask` then means that one of them is in doubt. */
  judgeByDenyRules(call: RuledCall): Ruling | undefined {
    const { deny } = this.groupsFor(call.subject);
    return this.judgeBy({ deny, ask: [], allow: [] }, call, Date.now());
  }

  /**
   * The approvers of every ask rule that matches a call or is in doubt. A deny rule in doubt demands
   * an operator, so that nobody gets past it by writing `"500"` and approving that themselves.
   */
  approversOf(call: RuledCall, now = Date.now()): McpApprovers[] {
    const { deny, ask } = this.groupsFor(call.subject);
    const demanded: McpApprovers[] = [];
    const demand = ({ rule, end }: CompiledRule) => {
      if (end > now) demanded.push(rule.approvers ?? 'Operator');
    };
    for (const group of [...deny, ...ask]) {
      for (const rules of [group.get(call.userId), group.get(null)]) {
        if (rules?.names.hasLookalikeIn(call.args)) rules.entries.forEach(demand);
        rules?.index.some(call.args, true, (entry) => {
          if (matchAll(entry.conditions, call.args) !== 'no') demand(entry);
          return false;
        });
      }
    }
    return demanded;
  }

  /** A deny or ask rule without conditions, which wins over such an allow rule on every call. */
  overridingAllow({
    tool,
    server,
    userId,
  }: Pick<Rule, 'tool' | 'server' | 'userId'>): Rule | undefined {
    const scopes = [
      ...(tool === null ? [] : [{ tool, server: null, destination: null }]),
      ...(server === null ? [] : [{ tool: null, server, destination: null }]),
    ];
    return (['deny', 'ask'] as const)
      .flatMap((effect) => scopes.map((scope) => this.groups.get(groupKey({ ...scope, effect }))))
      .flatMap((group) => [userId, null].flatMap((user) => group?.get(user)?.entries ?? []))
      .find(({ conditions, end }) => conditions.length === 0 && end > Date.now())?.rule;
  }

  /** The next moment at which a rule runs out, or Infinity. */
  nextExpiry(now = Date.now()): number {
    return this.expiries.find((end) => end > now) ?? Infinity;
  }

  hasRulesAbout(subject: RuleSubject): boolean {
    return Object.values(this.groupsFor(subject)).some((groups) => groups.length > 0);
  }

  private judgeBy(
    { deny, ask, allow }: Record<ApprovalEffect, RuleGroup[]>,
    call: RuledCall,
    now: number,
  ): Ruling | undefined {
    let ruling: Ruling | undefined;
    /** Returns true once the rest of this effect's rules could change nothing. */
    const apply = ({ rule, conditions, end, versions }: CompiledRule): boolean => {
      if (end <= now || (versions && !versions.has(call.subject.version))) return false;
      const match = matchAll(conditions, call.args);
      if (match === 'yes') ruling = { effect: rule.effect, rule };
      else if (match === 'doubt' && rule.effect !== 'allow') ruling = { effect: 'ask' };
      return ruling?.effect === rule.effect;
    };
    search(deny, call, true, apply);
    if (!ruling) search(ask, call, true, apply);
    if (ruling) return ruling;
    if (hasLookalike(deny, call) || hasLookalike(ask, call)) return { effect: 'ask' };
    if (!hasLookalike(allow, call)) search(allow, call, false, apply);
    return ruling;
  }

  private groupsFor(subject: RuleSubject): Record<ApprovalEffect, RuleGroup[]> {
    let found = this.groupsBySubject.get(subject);
    if (!found) {
      const scopes = subject.server === null ? [subject] : [subject, { ...subject, tool: null }];
      const of = (effect: ApprovalEffect) =>
        scopes.flatMap((it) => this.groups.get(groupKey({ ...it, effect }, subject.version)) ?? []);
      this.groupsBySubject.set(
        subject,
        (found = { deny: of('deny'), ask: of('ask'), allow: of('allow') }),
      );
    }
    return found;
  }
}

/**
 * Deny and ask rules are found by name, in any letter case, so that a typo in the case cannot leave
 * one without effect. An allow rule is found by the destination and version that it is bound to.
 */
function groupKey(
  { effect, tool, server, destination }: Pick<Rule, 'effect' | 'tool' | 'server' | 'destination'>,
  version?: string,
): string {
  const name = tool === null ? `server ${server}` : `tool ${tool}`;
  if (effect !== 'allow') return `${effect} ${name.toLowerCase()}`;
  return `${effect} ${name} ${destination} ${tool === null ? '' : version}`;
}

async function indexRules(entries: CompiledRule[], slices: TimeSlices): Promise<IndexedRules> {
  const names = new TestedNames();
  await slices.each(entries, ({ conditions }) => {
    for (const { segments } of conditions) names.add(segments);
  });
  const index = await ArgumentIndex.of(
    entries.map((entry) => [entry, entry.conditions]),
    slices,
  );
  return { entries, index, names };
}

/** Whether the call has an argument whose name differs only in case from one that these rules test. */
function hasLookalike(groups: RuleGroup[], { userId, args }: RuledCall): boolean {
  for (const group of groups) {
    if (group.get(userId)?.names.hasLookalikeIn(args)) return true;
    if (group.get(null)?.names.hasLookalikeIn(args)) return true;
  }
  return false;
}

function search(
  groups: RuleGroup[],
  { userId, args }: RuledCall,
  withDoubts: boolean,
  visit: (entry: CompiledRule) => boolean,
): void {
  for (const group of groups) {
    if (group.get(userId)?.index.some(args, withDoubts, visit)) return;
    if (group.get(null)?.index.some(args, withDoubts, visit)) return;
  }
}
