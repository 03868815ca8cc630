import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { Database, type Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import { ApprovedToolRepository } from '../rules/approved-tool.repository';
import { StandingRules } from '../rules/standing-rules';
import type { McpApproval, McpApprovalList, McpDecidedApproval } from './approval';
import { ApprovalListsRepository } from './approval-lists.repository';
import { ApprovalLoader } from './approval-loader';
import { ApprovalsQuery, DecisionDto } from './approval.dto';
import { Approval } from './approval.entity';
import { ApprovalRepository } from './approval.repository';
import { InboxReview } from './inbox-review';
import { statusOf } from './present-approval';
import { readRemember } from './remembered-rule';

/** Lists and decides the approvals that calls wait for. */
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
  ) {}

  /** The pending approvals, or those of another `status`, newest first. */
  async list(caller: McpCaller, query: ApprovalsQuery = {}): Promise<McpApprovalList> {
    requireRole(caller, 'operator');
    const filters = parseDto(ApprovalsQuery, query);
    await this.review.run(caller.tenantId);
    const hidden = { names: await this.visibility.hiddenFrom(caller), userId: caller.userId };
    return this.loader.list(caller.tenantId, () =>
      this.lists.page(caller.tenantId, filters, hidden),
    );
  }

  /** One approval. An agent sees only its own. */
  async get(caller: McpCaller, id: string): Promise<McpApproval> {
    requireRole(caller, 'agent');
    await this.review.run(caller.tenantId, id);
    const hidden = await this.visibility.hiddenFrom(caller);
    return this.loader.one(caller.tenantId, async () =>
      shownTo(caller, await this.repository.find(caller.tenantId, id), hidden),
    );
  }

  /** Approves or rejects a call. Repeating a decision changes nothing; the opposite one is a conflict. */
  async decide(caller: McpCaller, id: string, input: DecisionDto): Promise<McpDecidedApproval> {
    requireRole(caller, 'operator');
    const decision = parseDto(DecisionDto, input);
    if (decision.remember) requireRole(caller, 'admin');
    const ruleFor = decision.remember && readRemember(decision.remember);
    await this.review.run(caller.tenantId, id);
    const hidden = await this.visibility.hiddenFrom(caller);
    if (hidden.length > 0) await this.get(caller, id);
    let ruleId: string | undefined;
    const approval = await this.loader.one(caller.tenantId, () => {
      if (!ruleFor) return this.database.transaction((tx) => this.record(tx, caller, id, decision));
      return this.rules.inTurn(caller.tenantId, async (tx) => {
        const decided = await this.record(tx, caller, id, decision);
        ruleId = (await this.rules.add(tx, caller, ruleFor(decided))).id;
        return decided;
      });
    });
    return ruleId ? { ...approval, ruleId } : approval;
  }

  private async record(tx: Transaction, caller: McpCaller, id: string, decision: DecisionDto) {
    const { tenantId, userId } = caller;
    const wasPending = await this.repository.decide(tx, caller, id, decision);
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
    await this.feed.publish(tx, [
      'approval.decided',
      { tenantId, approvalId, userId: requestedBy, tool, approved: decision.approved },
    ]);
    return approval;
  }
}

function shownTo(caller: McpCaller, approval: Approval | null, hiddenServers: string[]): Approval {
  const mayDecide = hasRole(caller, 'operator') && !hiddenServers.includes(approval?.server ?? '');
  return found(approval?.userId === caller.userId || mayDecide ? approval : null);
}

function found(approval: Approval | null): Approval {
  if (approval) return approval;
  throw new McpCatalogError('not_found', 'There is no approval with this id.');
}

function sameDecision(approval: Approval, { approved }: DecisionDto): Approval {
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
