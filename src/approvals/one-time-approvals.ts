import { Injectable } from '@nestjs/common';
import type { CatalogTool } from '../catalog/catalog-tool';
import type { McpCaller } from '../common/caller';
import { Groups } from '../common/collections';
import { McpCatalogError } from '../common/errors';
import { EventBus } from '../common/events';
import { type JsonObject, contentHash } from '../common/json';
import { onAbort, within } from '../common/waiting';
import { ChangeFeed } from '../database/change-feed';
import { Settings } from '../options/settings';
import type { McpApproval } from './approval';
import { ApprovalRepository, type ExactCall } from './approval.repository';
import { ApprovedToolRepository } from './approved-tool.repository';
import { checkRoom } from './pending-caps';

/** A call may go, on the approval named if it needed one; or it must wait for this approval. */
export type Clearance =
  { approvalId: string | null; isByRule?: boolean } | { pending: McpApproval };

/** Asks a person about one exact call, and lets it run once when they agree. */
@Injectable()
export class OneTimeApprovals {
  /** By approval id. */
  private readonly waiters = new Groups<() => void>();

  constructor(
    private readonly repository: ApprovalRepository,
    private readonly approvedTools: ApprovedToolRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
    events: EventBus,
  ) {
    events.on('approval.decided', ({ approvalId }) => {
      for (const wake of this.waiters.of(approvalId)) wake();
    });
  }

  async clear(caller: McpCaller, tool: CatalogTool, args: JsonObject): Promise<Clearance> {
    const call = exactCall(caller, tool, args);
    // Again only if it was approved between the two statements.
    for (;;) {
      const approvalId = await this.repository.use(call);
      if (approvalId) return { approvalId };
      const approval = await this.open(call);
      if (approval.status === 'pending') return { pending: approval };
      if (approval.status === 'rejected') throw rejection(approval);
    }
  }

  /** Asks about a call, unless it has been decided already. */
  async pendingFor(caller: McpCaller, tool: CatalogTool, args: JsonObject) {
    const approval = await this.open(exactCall(caller, tool, args));
    return approval.status === 'pending' ? approval : undefined;
  }

  /** For a call that certainly did not run, so that nobody has to approve it twice. */
  async giveBack(tenantId: string, approvalId: string): Promise<void> {
    await this.repository.inTurn(tenantId, (tx) =>
      this.repository.giveBack(tx, tenantId, approvalId),
    );
  }

  /** Resolves on a decision made on any replica, after the time given, or when `signals` abort. */
  async waitForDecision(tenantId: string, id: string, time: number, signals: AbortSignal[]) {
    let wake!: () => void;
    const woken = new Promise<void>((resolve) => (wake = resolve));
    this.waiters.add(id, wake);
    const stopListening = onAbort(signals, wake);
    try {
      // It may have been decided before we began to listen.
      const approval = await this.repository.find(tenantId, id);
      if (approval?.status === 'pending') await within(time, woken, () => {});
    } finally {
      stopListening();
      this.waiters.delete(id, wake);
    }
  }

  private async open(call: ExactCall): Promise<McpApproval> {
    return (await this.repository.findOpen(call)) ?? this.request(call);
  }

  private request(call: ExactCall): Promise<McpApproval> {
    const { tenantId, userId } = call.caller;
    return this.repository.inTurn(tenantId, async (tx) => {
      const open = await this.repository.findOpen(call, tx);
      if (open) return open;

      const pending = await this.repository.countPending(tx, call.caller);
      checkRoom(pending, this.settings.maxPendingApprovalsPerTenant);
      const changes = await this.approvedTools.changesTo(tx, tenantId, call.tool);
      const approval = await this.repository.insert(tx, call, changes);
      const event = { tenantId, userId, approvalId: approval.id, tool: approval.tool };
      await this.feed.publish(tx, ['approval.requested', event]);
      return approval;
    });
  }
}

function exactCall(caller: McpCaller, tool: CatalogTool, args: JsonObject): ExactCall {
  const connectionId = tool.source?.server.connectionId;
  const fingerprint = contentHash([caller.userId, tool.name, tool.version, connectionId, args]);
  return { caller, tool, args, fingerprint };
}

function rejection({ reason, expiresAt }: McpApproval): McpCatalogError {
  const why = reason ? ` The reason given: ${reason}` : '';
  return new McpCatalogError(
    'approval_rejected',
    `An operator rejected this call, and the same one is refused until ${expiresAt}.${why}`,
  );
}
