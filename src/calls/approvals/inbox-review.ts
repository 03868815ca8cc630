import { isDeepStrictEqual } from 'node:util';
import { Injectable, Logger } from '@nestjs/common';
import { HOST } from '../../core/common/caller';
import { entryOf } from '../../core/common/collections';
import { hasCode, messageOf } from '../../core/common/errors';
import { ChangeFeed } from '../../core/events/change-feed';
import { EventBus } from '../../core/events/event-bus';
import { Settings } from '../../core/options/settings';
import { type McpApprovers, combineApprovers } from '../../core/tenancy/approvers';
import { mayUse } from '../../registry/servers/server-access';
import { Server } from '../../registry/servers/server.entity';
import { Catalog } from '../../remote/catalog/catalog';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { Catalogs } from '../../remote/catalog/catalogs';
import type { RuleBook, Ruling } from '../rules/matching/rule-book';
import { subjectOf } from '../rules/rule-subject';
import { StandingRules } from '../rules/standing-rules';
import { effectOn, ruleOf } from '../rules/verdict';
import { ApprovalListsRepository, type PendingApproval } from './approval-lists.repository';
import { ApprovalLoader } from './approval-loader';
import { ApprovalRepository } from './approval.repository';
import { NO_LONGER_NEEDED, OneTimeApprovals } from './one-time-approvals';
import { requiredApprovers } from './required-approvers';

/** The changes after which a pending request may no longer be worth deciding. */
export const INBOX_CHANGES = [
  'server.changed',
  'tools.changed',
  'state.changed',
  'grant.changed',
  'rules.changed',
] as const;

const SERVER_CHANGED = 'The way to the server has changed since this was asked.';

/** Changes within this many milliseconds share one review. */
const GATHERING_TIME = 100;

/** What a review does to a request: close it for this reason, or give it these approvers. */
type Finding = string | McpApprovers[];

/** What the rules say of a request, until one of them runs out. */
interface RulesOnRequest {
  ruling?: Ruling;
  approvers: McpApprovers[];
  until: number;
}

/**
 * Closes the pending requests on which a decision would make no difference: those that a rule has
 * settled, and those whose tool or server has changed or gone. The others get the approvers that
 * the server and the rules name now. It runs after each change, and again before a request is shown
 * or decided, since the replica that made the change may have died.
 */
@Injectable()
export class InboxReview {
  private readonly logger = new Logger('McpApprovals');
  /** The tenants with a review planned or under way. True if they have changed since it began. */
  private readonly planned = new Map<string, boolean>();
  /** What the rules say of each request, by its id, so that its arguments are read only once. */
  private readonly rulings = new WeakMap<RuleBook, Map<string, RulesOnRequest>>();

  constructor(
    private readonly repository: ApprovalRepository,
    private readonly lists: ApprovalListsRepository,
    private readonly loader: ApprovalLoader,
    private readonly approvals: OneTimeApprovals,
    private readonly catalogs: Catalogs,
    private readonly rules: StandingRules,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
    events: EventBus,
  ) {
    for (const name of INBOX_CHANGES) {
      events.on(name, ({ tenantId }, local) => local && tenantId !== HOST && this.plan(tenantId));
    }
  }

  /** Reviews all of a tenant's requests, or the one with this id. */
  async run(tenantId: string, id?: string): Promise<void> {
    const pending = await this.lists.findPending(tenantId, id);
    const suspects = await this.findingsOn(tenantId, pending);
    if (id === undefined && pending.length > 0) await this.forgetRulings(tenantId, pending);
    if (suspects.size === 0) return;
    // The request may come from a replica that knows of a change which has not yet reached this one.
    await this.feed.catchUp();
    const findings = await this.findingsOn(
      tenantId,
      pending.filter((it) => suspects.has(it.id)),
    );
    const reasons = new Map<string, string>();
    for (const [requestId, finding] of findings) {
      if (typeof finding === 'string') reasons.set(requestId, finding);
      else await this.repository.setApprovers(tenantId, requestId, finding);
    }
    if (reasons.size > 0) await this.approvals.close(tenantId, reasons);
  }

  /** Reviews a tenant's requests shortly, in the background. */
  plan(tenantId: string): void {
    const isPlanned = this.planned.has(tenantId);
    this.planned.set(tenantId, true);
    if (!isPlanned) setTimeout(() => void this.runPlanned(tenantId), GATHERING_TIME).unref();
  }

  private async runPlanned(tenantId: string): Promise<void> {
    this.planned.set(tenantId, false);
    await this.run(tenantId).catch((error: unknown) => {
      if (hasCode(error, 'unavailable')) return;
      this.logger.error(`The pending approvals could not be reviewed: ${messageOf(error)}`);
    });
    const hasChangedAgain = this.planned.get(tenantId);
    this.planned.delete(tenantId);
    if (hasChangedAgain) this.plan(tenantId);
  }

  private async findingsOn(tenantId: string, pending: PendingApproval[]) {
    const findings = new Map<string, Finding>();
    for (const request of pending) {
      const finding = await this.findingOn(tenantId, request);
      if (finding) findings.set(request.id, finding);
    }
    return findings;
  }

  private async findingOn(
    tenantId: string,
    request: PendingApproval,
  ): Promise<Finding | undefined> {
    const { userId, server, connectionId } = request;
    const catalog = await this.catalogFor(tenantId, request);
    const tool = catalog.find(request.tool);
    if (tool?.source && !mightUse(userId, tool.source.server))
      return 'The user may no longer use this server.';
    if (!tool) {
      // Another process on this database may have other code tools, or remote servers switched on.
      if (server === null || !this.settings.enabled) return undefined;
      const entry = catalog.servers.get(server);
      if (!entry) return 'The server has been deleted.';
      if (!entry.server.definition.enabled) return 'The server has been disabled.';
      if (entry.server.connectionId !== connectionId) return SERVER_CHANGED;
      // A server that does not fit in this replica's memory may fit in another's.
      return entry.leftOut ? undefined : 'The tool is no longer in the catalog.';
    }
    const isSameConnection =
      connectionId === null || connectionId === tool.source?.server.connectionId;
    if (!isSameConnection || subjectOf(tool).destination !== request.destination)
      return SERVER_CHANGED;
    // During a deploy, old and new replicas each have their own version of a code tool.
    if (server !== null && tool.version !== request.toolVersion)
      return 'The tool has changed since this was asked.';

    const { ruling, approvers: ofRules = [] } =
      (await this.rulingOn(tenantId, request, tool)) ?? {};
    const effect = effectOn(tool, ruling);
    if (effect === 'ask' || (effect === 'allow' && request.overridesAllow)) {
      const approvers = requiredApprovers(tool, ofRules, request.overridesAllow);
      return isDeepStrictEqual(approvers, request.approvers) ? undefined : approvers;
    }
    const rule = ruleOf(ruling);
    if (!rule) return NO_LONGER_NEEDED;
    return `The rule ${rule.id} ${effect === 'deny' ? 'denies' : 'allows'} this call.`;
  }

  /** A request does not say which groups its user is in, so a server that is for some groups counts as theirs. */
  private async catalogFor(
    tenantId: string,
    { userId, server, connectionId }: PendingApproval,
  ): Promise<Catalog> {
    const widest = await this.catalogs.ignoringAccess({ tenantId, userId });
    const isIn = (catalog: Catalog) =>
      catalog.servers.get(server ?? '')?.server.connectionId === connectionId;
    if (server === null || isIn(widest)) return widest;
    // In the widest catalog, a server that the user may not use hides a personal one of the same name.
    const own = await this.catalogs.of({ tenantId, userId });
    return isIn(own) ? own : widest;
  }

  private async rulingOn(tenantId: string, { id, userId }: PendingApproval, tool: CatalogTool) {
    const book = await this.rules.of(tenantId);
    const subject = subjectOf(tool);
    if (!book.hasRulesAbout(subject)) return undefined;
    const rulings = entryOf(this.rulings, book, () => new Map<string, RulesOnRequest>());
    if ((rulings.get(id)?.until ?? 0) <= Date.now()) {
      const [approval] = await this.loader.list(tenantId, async () => {
        const row = await this.repository.find(tenantId, id);
        return { items: row ? [row] : [], nextCursor: null };
      });
      const call = { subject, userId, args: approval?.arguments ?? {} };
      rulings.set(id, {
        until: book.nextExpiry(),
        ruling: book.judge(call),
        approvers: combineApprovers(book.approversOf(call)),
      });
    }
    return rulings.get(id);
  }

  private async forgetRulings(tenantId: string, pending: PendingApproval[]): Promise<void> {
    const rulings = this.rulings.get(await this.rules.of(tenantId));
    const kept = new Set(pending.map(({ id }) => id));
    for (const id of rulings?.keys() ?? []) if (!kept.has(id)) rulings?.delete(id);
  }
}

function mightUse(userId: string, server: Server): boolean {
  return mayUse({ userId, groups: server.definition.access?.groups }, server);
}
