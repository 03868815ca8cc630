import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { Database, type Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { describeApprovers, isApprover } from '../../core/tenancy/approvers';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import { Catalogs } from '../../remote/catalog/catalogs';
import { ApprovedToolRepository } from '../rules/approved-tool.repository';
import { requireTakesAllowRules } from '../rules/connector-lock';
import type { Rule } from '../rules/rule';
import { StandingRules } from '../rules/standing-rules';
import { ruleWarnings } from '../rules/warnings/rule-warnings';
import type { McpApproval, McpApprovalList, McpDecidedApproval } from './approval';
import { ApprovalListsRepository } from './approval-lists.repository';
import { ApprovalLoader } from './approval-loader';
import { ApprovalReaders } from './approval-readers';
import { ApprovalsQuery, DecisionDto } from './approval.dto';
import { Approval } from './approval.entity';
import { ApprovalRepository } from './approval.repository';
import { InboxReview } from './inbox-review';
import { statusOf } from './present-approval';
import { readRemember } from './remembered-rule';

/** Lists, decides and withdraws the approvals that calls wait for. */
@Injectable()
export class McpApprovalsService {
  constructor(
    private readonly database: Database,
    private readonly repository: ApprovalRepository,
    private readonly lists: ApprovalListsRepository,
    private readonly loader: ApprovalLoader,
    private readonly approvedTools: ApprovedToolRepository,
    private readonly rules: StandingRules,
    private readonly review: InboxReview,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly visibility: ServerVisibility,
    private readonly readers: ApprovalReaders,
    private readonly catalogs: Catalogs,
  ) {}

  /**
   * The pending approvals, or those of another `status`, newest first. Below the operator role, only
   * the caller's own and those of which the caller is an approver.
   */
  async list(caller: McpCaller, query: ApprovalsQuery = {}): Promise<McpApprovalList> {
    requireRole(caller, 'agent');
    const filters = parseDto(ApprovalsQuery, query);
    await this.review.run(caller.tenantId);
    const hidden = { names: await this.visibility.hiddenFrom(caller), userId: caller.userId };
    const list = await this.loader.list(caller.tenantId, () =>
      this.lists.page(caller, filters, hidden),
    );
    // In place, which keeps the list's `nextCursor`.
    for (const [index, approval] of list.entries())
      list[index] = this.readers.shownTo(caller, approval);
    return list;
  }

  /** One approval, if `list` would show it to the caller. */
  async get(caller: McpCaller, id: string): Promise<McpApproval> {
    requireRole(caller, 'agent');
    await this.review.run(caller.tenantId, id);
    const approval = await this.loader.one(caller.tenantId, () => this.findFor(caller, id));
    return this.readers.shownTo(caller, approval);
  }

  /**
   * Approves or rejects a call, if the caller is among its approvers. Repeating a decision changes
   * nothing; the opposite one is a conflict.
   */
  async decide(caller: McpCaller, id: string, input: DecisionDto): Promise<McpDecidedApproval> {
    requireRole(caller, 'agent');
    const decision = parseDto(DecisionDto, input);
    if (decision.remember) requireRole(caller, 'admin');
    const ruleFor = decision.remember && readRemember(decision.remember);
    // Another replica may just have changed who approves.
    await this.feed.catchUp();
    await this.review.run(caller.tenantId, id);
    let rule: Rule | undefined;
    const approval = await this.loader.one(caller.tenantId, async () => {
      const request = await this.findFor(caller, id);
      requireApprover(caller, request);
      if (!ruleFor)
        return this.database.transaction((tx) => this.record(tx, caller, request, decision));
      if (decision.approved) await this.requireAllowable(caller, request);
      return this.rules.inTurn(caller.tenantId, async (tx) => {
        const decided = await this.record(tx, caller, request, decision);
        rule = await this.rules.add(tx, caller, ruleFor(decided));
        return decided;
      });
    });
    const shown = this.readers.shownTo(caller, approval);
    if (!rule) return shown;
    const { tenantId } = caller;
    const warnings = ruleWarnings(rule, {
      catalog: await this.catalogs.ignoringAccess({ tenantId, userId: approval.userId }),
      readerCatalog: await this.catalogs.ignoringAccess(caller),
      book: await this.rules.of(tenantId),
    });
    return { ...shown, ruleId: rule.id, ruleWarnings: warnings };
  }

  /**
   * Takes back a pending or unused approval, which its requester or an operator may do, or lifts a
   * rejection, which takes an operator. Repeating it changes nothing.
   */
  async withdraw(caller: McpCaller, id: string): Promise<void> {
    requireRole(caller, 'agent');
    const { tenantId, userId } = caller;
    // The loop repeats only if the approval's status changes between the two statements.
    for (let isDone = false; !isDone;) {
      const approval = await this.findFor(caller, id);
      const { status, userId: requestedBy, tool: target } = approval;
      if (status === 'rejected' || requestedBy !== userId) requireRole(caller, 'operator');
      if (status === 'withdrawn') return;
      if (status === 'used' || status === 'expired' || approval.hasRunOut) {
        const why = status === 'used' ? 'has been used' : 'has expired';
        throw new McpCatalogError('conflict', `This approval ${why}, so it cannot be withdrawn.`);
      }
      isDone = await this.database.transaction(async (tx) => {
        const event = await this.repository.withdraw(tx, approval);
        if (!event) return false;
        const details = { approvalId: approval.id, requestedBy, previousStatus: status };
        const action = 'approval.withdrawn';
        await this.audit.record(tx, { tenantId, userId, action, target, details });
        await this.feed.publish(tx, ['approval.closed', event]);
        return true;
      });
    }
  }

  /** Throws `not_found` unless the caller may see it. */
  private async findFor(caller: McpCaller, id: string): Promise<Approval> {
    const approval = found(await this.repository.find(caller.tenantId, id));
    if (approval.userId === caller.userId) return approval;
    const hidden = approval.isPersonal ? [] : await this.visibility.hiddenFrom(caller);
    const isConcerned = hasRole(caller, 'operator') || isApprover(caller, approval);
    return found(isConcerned && !hidden.includes(approval.server ?? '') ? approval : null);
  }

  /** Throws if no allow rule may be made from this request. */
  private async requireAllowable({ tenantId }: McpCaller, { userId, tool, isPersonal }: Approval) {
    if (isPersonal) return;
    const current = (await this.catalogs.ignoringAccess({ tenantId, userId })).find(tool);
    if (current) requireTakesAllowRules(current);
  }

  private async record(
    tx: Transaction,
    caller: McpCaller,
    request: Approval,
    decision: DecisionDto,
  ) {
    const { tenantId, userId } = caller;
    const { id, approvers, isPersonal } = request;
    const wasPending = await this.repository.decide(tx, caller, request, decision);
    const approval = found(await this.repository.find(tenantId, id, tx));
    if (!wasPending) return sameDecision(approval, decision);

    if (decision.approved) {
      const { tool, owner, definition } = await this.repository.findSubject(tx, tenantId, id);
      await this.approvedTools.keep(tx, [{ tenantId, tool, owner, definition }]);
      await this.repository.supersedeRejections(tx, tenantId, id);
    }
    const { id: approvalId, userId: requestedBy, tool, toolVersion, reason, status } = approval;
    const details = { approvalId, requestedBy, toolVersion, reason };
    const action = `approval.${status}`;
    await this.audit.record(tx, { tenantId, userId, action, target: tool, details });
    const { approved } = decision;
    const event = {
      tenantId,
      approvalId,
      userId: requestedBy,
      tool,
      approved,
      approvers,
      isPersonal,
    };
    await this.feed.publish(tx, ['approval.decided', event]);
    return approval;
  }
}

function requireApprover(caller: McpCaller, request: Approval): void {
  if (isApprover(caller, request)) return;
  throw new McpCatalogError(
    'forbidden',
    caller.toolset === undefined
      ? `Only ${describeApprovers(request.approvers)} may decide this approval.`
      : 'A caller confined to a toolset cannot decide approvals.',
  );
}

function found(approval: Approval | null): Approval {
  if (approval) return approval;
  throw new McpCatalogError('not_found', 'There is no approval with this id.');
}

function sameDecision(approval: Approval, { approved }: DecisionDto): Approval {
  if (approval.status === 'withdrawn')
    throw new McpCatalogError(
      'conflict',
      'This approval was withdrawn. Repeat the call to ask again.',
    );
  if (statusOf(approval) === 'expired') {
    throw new McpCatalogError(
      'conflict',
      `This approval has expired. ${approval.decidedBy || !approval.reason ? 'Repeat the call to ask again.' : approval.reason}`,
    );
  }
  if (approved === (approval.status !== 'rejected')) return approval;
  throw new McpCatalogError(
    'conflict',
    `This call was already ${approved ? 'rejected' : 'approved'}.`,
  );
}
