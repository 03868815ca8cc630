import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { Transaction } from '../../core/database/database';
import { type Change, ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { ApprovedToolRepository } from '../rules/approved-tool.repository';
import { isOfPersonalServer } from '../rules/rule-subject';
import type { McpApproval } from './approval';
import { ApprovalRepository, type RequestTerms } from './approval.repository';
import type { ExactCall } from './exact-call';
import { checkRoom } from './pending-caps';
import type { UsedApproval } from './required-approvers';

export const NO_LONGER_NEEDED = 'This call no longer needs approval.';
const APPROVERS_CHANGED = 'Whoever approved this call may no longer approve it.';
const ALREADY_APPROVED =
  'An earlier approval of this call is good again, since that call did not run.';

/** Opens, uses up and closes the approvals that each let one exact call run once. */
@Injectable()
export class OneTimeApprovals {
  constructor(
    private readonly repository: ApprovalRepository,
    private readonly approvedTools: ApprovedToolRepository,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  /** The call's approval, if it had one. Of any number who try at once, one gets it. */
  use(call: ExactCall): Promise<UsedApproval | undefined> {
    return this.repository.use(call);
  }

  /** The call's pending, approved or rejected approval, or else a new request. */
  async open(call: ExactCall, terms: RequestTerms): Promise<McpApproval> {
    return (await this.repository.findOpen(call)) ?? this.request(call, terms);
  }

  /** For a call in a run, the rejection of the same call outside any run. */
  async rejectionForEveryRun(call: ExactCall): Promise<McpApproval | undefined> {
    const open =
      call.withoutRun && (await this.repository.findOpen({ ...call, ...call.withoutRun }));
    return open?.status === 'rejected' ? open : undefined;
  }

  /** Ends an approval that a call has just used up, if whoever gave it is no longer an approver. */
  invalidate(tenantId: string, id: string): Promise<void> {
    const reasons = new Map([[id, APPROVERS_CHANGED]]);
    return this.repository.inTurn(tenantId, (tx) => this.closeIn(tx, tenantId, reasons, 'used'));
  }

  /** Takes requests out of the inbox. `reasons` says why, by id. */
  close(tenantId: string, reasons: Map<string, string>): Promise<void> {
    return this.repository.inTurn(tenantId, (tx) => this.closeIn(tx, tenantId, reasons));
  }

  /** Makes an approval good again after its call certainly did not run, so that nobody has to approve it twice. */
  giveBack(tenantId: string, approvalId: string): Promise<void> {
    return this.repository.inTurn(tenantId, async (tx) => {
      const repeat = await this.repository.findRepeat(tx, tenantId, approvalId);
      if (repeat) await this.closeIn(tx, tenantId, new Map([[repeat, ALREADY_APPROVED]]));
      const restored = await this.repository.restore(tx, tenantId, approvalId);
      await this.feed.publish(tx, ...restored.map((event): Change => ['approval.restored', event]));
    });
  }

  private async closeIn(
    tx: Transaction,
    tenantId: string,
    reasons: Map<string, string>,
    status: 'pending' | 'used' = 'pending',
  ) {
    const closed = await this.repository.close(tx, tenantId, reasons, status);
    const entry = { tenantId, userId: null, action: 'approval.closed' };
    await this.audit.record(
      tx,
      ...closed.map(({ approvalId, userId: requestedBy, tool, reason }) => ({
        ...entry,
        target: tool,
        details: { approvalId, requestedBy, reason },
      })),
    );
    await this.feed.publish(
      tx,
      ...closed.map(({ approvalId, userId, tool, approvers, isPersonal }): Change => {
        const event = { tenantId, approvalId, userId, tool, approvers, isPersonal };
        return ['approval.closed', event];
      }),
    );
  }

  private request(call: ExactCall, terms: RequestTerms): Promise<McpApproval> {
    const { tenantId, userId } = call.caller;
    return this.repository.inTurn(tenantId, async (tx) => {
      const open = await this.repository.findOpen(call, tx);
      if (open) return open;
      const pending = await this.repository.countPending(tx, call.caller);
      checkRoom(pending, this.settings.maxPendingApprovalsPerTenant);
      const toolChanges = await this.approvedTools.changesTo(tx, tenantId, call.tool);
      const approval = await this.repository.insert(tx, call, { toolChanges, ...terms });
      const { id: approvalId, tool, approvers } = approval;
      const isPersonal = isOfPersonalServer(call.tool);
      const event = { tenantId, userId, approvalId, tool, approvers, isPersonal };
      await this.feed.publish(tx, ['approval.requested', event]);
      return approval;
    });
  }
}
