import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import type { ApprovalEffect } from '../../../core/options/extension-points';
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

export type Ruling = { effect: ApprovalEffect; rule: Rule } | { effect: 'ask' };

interface Entry {
  rule: Rule;
  conditions: Condition[];
  end: number;
  versions: ReadonlySet<string> | null;
}

interface Drawer {
  index: ArgumentIndex<Entry>;
  names: TestedNames;
}

/** The rules of one effect that name the same tool or server, by user. Null is every user. */
type Shelf = Map<string | null, Drawer>;

/** A tenant's rules, indexed so that a call meets only those that are about it. Immutable. */
export class RuleBook {
  private readonly shelves = new Map<string, Shelf>();
  private readonly shelvesOf = new WeakMap<RuleSubject, Record<ApprovalEffect, Shelf[]>>();

  private constructor(readonly rules: readonly Rule[]) {}

  static async of(rules: readonly Rule[]): Promise<RuleBook> {
    const book = new RuleBook(rules);
    const slices = new TimeSlices();
    const now = Date.now();
    const grouped = new Map<string, Map<string | null, Entry[]>>();
    await slices.each(rules, (rule) => {
      if (endOf(rule) <= now) return;
      const conditions = rule.conditions.map(compileCondition);
      const versions = rule.versions && new Set(rule.versions);
      const byUser = entryOf(grouped, labelOf(rule, rule.versions?.[0]), () => new Map());
      entryOf(byUser, rule.userId, () => []).push({ rule, conditions, end: endOf(rule), versions });
    });
    for (const [label, byUser] of grouped) {
      const shelf: Shelf = new Map();
      for (const [user, entries] of byUser) shelf.set(user, await drawerOf(entries, slices));
      book.shelves.set(label, shelf);
    }
    return book;
  }

  /** Deny wins over ask, and ask over allow. Undefined if no rule is about this call. */
  judge(call: RuledCall, now = Date.now()): Ruling | undefined {
    return this.judgeBy(this.shelvesFor(call.subject), call, now);
  }

  /** The same, as if there were no other rules. `ask` then means that one of them is in doubt. */
  judgeByDenyRules(call: RuledCall): Ruling | undefined {
    const { deny } = this.shelvesFor(call.subject);
    return this.judgeBy({ deny, ask: [], allow: [] }, call, Date.now());
  }

  hasRulesAbout(subject: RuleSubject): boolean {
    return Object.values(this.shelvesFor(subject)).some((shelves) => shelves.length > 0);
  }

  private judgeBy(
    { deny, ask, allow }: Record<ApprovalEffect, Shelf[]>,
    call: RuledCall,
    now: number,
  ): Ruling | undefined {
    let ruling: Ruling | undefined;
    /** Returns true once the rest of this effect's rules could change nothing. */
    const weigh = ({ rule, conditions, end, versions }: Entry): boolean => {
      if (end <= now || (versions && !versions.has(call.subject.version))) return false;
      const match = matchAll(conditions, call.args);
      if (match === 'yes') ruling = { effect: rule.effect, rule };
      else if (match === 'doubt' && rule.effect !== 'allow') ruling = { effect: 'ask' };
      return ruling?.effect === rule.effect;
    };
    search(deny, call, true, weigh);
    if (!ruling) search(ask, call, true, weigh);
    if (ruling) return ruling;
    if (hasLookalike(deny, call) || hasLookalike(ask, call)) return { effect: 'ask' };
    if (!hasLookalike(allow, call)) search(allow, call, false, weigh);
    return ruling;
  }

  private shelvesFor(subject: RuleSubject): Record<ApprovalEffect, Shelf[]> {
    let found = this.shelvesOf.get(subject);
    if (!found) {
      const scopes = subject.server === null ? [subject] : [subject, { ...subject, tool: null }];
      const of = (effect: ApprovalEffect) =>
        scopes.flatMap((it) => this.shelves.get(labelOf({ ...it, effect }, subject.version)) ?? []);
      this.shelvesOf.set(
        subject,
        (found = { deny: of('deny'), ask: of('ask'), allow: of('allow') }),
      );
    }
    return found;
  }
}

/**
 * Deny and ask rules go by name, in any letter case, so that a slip of the shift key cannot leave
 * one idle. An allow rule goes by what it is bound to.
 */
function labelOf(
  { effect, tool, server, reach }: Pick<Rule, 'effect' | 'tool' | 'server' | 'reach'>,
  version?: string,
): string {
  const name = tool === null ? `server ${server}` : `tool ${tool}`;
  if (effect !== 'allow') return `${effect} ${name.toLowerCase()}`;
  return `${effect} ${name} ${reach} ${tool === null ? '' : version}`;
}

async function drawerOf(entries: Entry[], slices: TimeSlices): Promise<Drawer> {
  const names = new TestedNames();
  await slices.each(entries, ({ conditions }) => {
    for (const { segments } of conditions) names.add(segments);
  });
  const index = await ArgumentIndex.of(
    entries.map((entry) => [entry, entry.conditions]),
    slices,
  );
  return { index, names };
}

function hasLookalike(shelves: Shelf[], { userId, args }: RuledCall): boolean {
  for (const shelf of shelves) {
    if (shelf.get(userId)?.names.hasLookalikeIn(args)) return true;
    if (shelf.get(null)?.names.hasLookalikeIn(args)) return true;
  }
  return false;
}

function search(
  shelves: Shelf[],
  { userId, args }: RuledCall,
  withDoubts: boolean,
  visit: (entry: Entry) => boolean,
): void {
  for (const shelf of shelves) {
    if (shelf.get(userId)?.index.some(args, withDoubts, visit)) return;
    if (shelf.get(null)?.index.some(args, withDoubts, visit)) return;
  }
}
