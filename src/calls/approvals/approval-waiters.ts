import { Injectable } from '@nestjs/common';
import { HOST } from '../../core/common/caller';
import type { McpCancelSignal } from '../../core/common/cancellation';
import { Groups } from '../../core/common/collections';
import { McpCatalogError } from '../../core/common/errors';
import { onAbort, within } from '../../core/common/waiting';
import { EventBus } from '../../core/events/event-bus';
import { StandingRules } from '../rules/standing-rules';
import { ApprovalListsRepository } from './approval-lists.repository';
import { ApprovalRepository } from './approval.repository';
import { INBOX_CHANGES, InboxReview } from './inbox-review';

interface Waiter {
  approvalId: string;
  wake: () => void;
}

/** The calls on this replica that wait for a pending request to end, however and wherever it does. */
@Injectable()
export class ApprovalWaiters {
  private readonly tenants = new Groups<Waiter>();

  constructor(
    private readonly repository: ApprovalListsRepository,
    private readonly approvals: ApprovalRepository,
    private readonly rules: StandingRules,
    private readonly review: InboxReview,
    events: EventBus,
  ) {
    for (const name of ['approval.decided', 'approval.closed'] as const) {
      events.on(name, ({ tenantId, approvalId }) => {
        for (const waiter of this.tenants.of(tenantId)) {
          if (waiter.approvalId === approvalId) waiter.wake();
        }
      });
    }
    // The replica that made the change reviews the requests too, unless it dies first.
    for (const name of INBOX_CHANGES) {
      events.on(name, ({ tenantId }) => {
        for (const waiting of tenantId === HOST ? this.tenants.keys() : [tenantId]) {
          if (this.tenants.of(waiting).size > 0) review.plan(waiting);
        }
      });
    }
    events.on('tenant.removed', ({ tenantId }) =>
      this.tenants.of(tenantId).forEach(({ wake }) => wake()),
    );
    events.on('cache.reset', () => this.tenants.all().forEach(({ wake }) => wake()));
  }

  /**
   * Resolves when the request is no longer pending, after the time given, or when a signal aborts.
   * Throws if it was withdrawn, since the call would otherwise ask again at once.
   */
  async wait(tenantId: string, approvalId: string, time: number, signals: McpCancelSignal[]) {
    await this.untilEnded(tenantId, approvalId, time, signals);
    if (signals.some(({ aborted }) => aborted)) return;
    if (await this.approvals.isWithdrawn(tenantId, approvalId)) {
      const message = 'The request for approval was withdrawn, so the call was not made.';
      throw new McpCatalogError('approval_rejected', message);
    }
  }

  private async untilEnded(
    tenantId: string,
    approvalId: string,
    time: number,
    signals: McpCancelSignal[],
  ) {
    let waiter!: Waiter;
    const deadline = Date.now() + time;
    const woken = new Promise<true>(
      (resolve) => (waiter = { approvalId, wake: () => resolve(true) }),
    );
    this.tenants.add(tenantId, waiter);
    const stopListening = onAbort(signals, waiter.wake);
    try {
      do {
        // It may have been decided, or become pointless, before we began to listen.
        await this.review.run(tenantId, approvalId);
        if ((await this.repository.findPending(tenantId, approvalId)).length === 0) return;
        // No event tells of a rule that runs out, and that may settle the request too.
        const until = Math.min(deadline, (await this.rules.of(tenantId)).nextExpiry());
        if (await within(until - Date.now(), woken, () => false)) return;
      } while (Date.now() < deadline);
    } finally {
      stopListening();
      this.tenants.delete(tenantId, waiter);
    }
  }
}
