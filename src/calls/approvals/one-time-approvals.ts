import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { Transaction } from '../../core/database/database';
import { type Change, ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { ApprovedToolRepository } from '../rules/approved-tool.repository';
import type { McpApproval } from './approval';
import { ApprovalRepository } from './approval.repository';
import type { ExactCall } from './exact-call';
import { checkRoom } from './pending-caps';

export const NO_LONGER_NEEDED = 'This call no longer needs approval.';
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

  /** The id of the call's approval, if it had one. Of any number who try at once, one gets it. */
  use(call: ExactCall): Promise<string | undefined> {
    return this.repository.use(call);
  }

  /**
   * The call's pending, approved or rejected approval, or else a new request. `overridesAllow` says
   * that the call would have to ask even if a rule allowed it.
   */
  async open(call: ExactCall, overridesAllow: boolean): Promise<McpApproval> {
    return (await this.repository.findOpen(call)) ?? this.request(call, overridesAllow);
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

  private async closeIn(tx: Transaction, tenantId: string, reasons: Map<string, string>) {
    const closed = await this.repository.close(tx, tenantId, reasons);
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
      ...closed.map(({ approvalId, userId, tool }): Change => [
        'approval.closed',
        { tenantId, approvalId, userId, tool },
      ]),
    );
  }

  private request(call: ExactCall, overridesAllow: boolean): Promise<McpApproval> {
    const { tenantId, userId } = call.caller;
    return this.repository.inTurn(tenantId, async (tx) => {
      const open = await this.repository.findOpen(call, tx);
      if (open) return open;
      const pending = await this.repository.countPending(tx, call.caller);
      checkRoom(pending, this.settings.maxPendingApprovalsPerTenant);
      const toolChanges = await this.approvedTools.changesTo(tx, tenantId, call.tool);
      const approval = await this.repository.insert(tx, call, { toolChanges, overridesAllow });
      const event = { tenantId, userId, approvalId: approval.id, tool: approval.tool };
      await this.feed.publish(tx, ['approval.requested', event]);
      return approval;
    });
  }
}
