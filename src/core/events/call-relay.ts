import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { SECOND } from '../common/duration';
import { ChangeFeed } from './change-feed';
import { EventBus, type EventMap } from './event-bus';

/**
 * How long one request to relay a tenant's calls stays in force. The replica that asked renews it
 * before then.
 */
export const RELAY_REQUEST_LIFETIME = 30 * SECOND;
const BATCH_INTERVAL = 250;
const MAX_CALLS_PER_BATCH = 250;

type FinishedCall = EventMap['call.finished'];

declare module './event-bus' {
  interface EventMap {
    'calls.watched': { tenantIds: string[] };
    'calls.relayed': { calls: FinishedCall[] };
  }
}

/**
 * Tells other replicas of the calls that finish here, but only while one of them has a watcher of
 * that tenant, so that an unwatched call costs one look-up and no write.
 */
@Injectable()
export class CallRelay implements OnModuleDestroy {
  /** The tenants watched on other replicas, each with the timer that forgets it. */
  private readonly watched = new Map<string, NodeJS.Timeout>();
  private readonly batches = new Map<string, FinishedCall[]>();
  private nextBatch?: NodeJS.Timeout;

  constructor(
    private readonly feed: ChangeFeed,
    events: EventBus,
  ) {
    events.on('calls.watched', ({ tenantIds }, local) => {
      if (!local) for (const tenantId of tenantIds) this.remember(tenantId);
    });
    events.on('call.finished', (call) => this.watched.has(call.tenantId) && this.add(call));
  }

  /**
   * Asks the other replicas to relay these tenants' calls. A failure is ignored, since the request
   * is repeated periodically.
   */
  request(tenantIds: string[]): void {
    if (tenantIds.length > 0) this.feed.broadcast(['calls.watched', { tenantIds }]).catch(() => {});
  }

  onModuleDestroy(): void {
    clearTimeout(this.nextBatch);
    for (const timer of this.watched.values()) clearTimeout(timer);
    this.watched.clear();
    this.batches.clear();
  }

  private remember(tenantId: string): void {
    clearTimeout(this.watched.get(tenantId));
    const forget = () => this.watched.delete(tenantId);
    this.watched.set(tenantId, setTimeout(forget, RELAY_REQUEST_LIFETIME).unref());
  }

  private add(call: FinishedCall): void {
    const batch = this.batches.get(call.tenantId) ?? [];
    if (batch.length < MAX_CALLS_PER_BATCH) batch.push(call);
    this.batches.set(call.tenantId, batch);
    this.nextBatch ??= setTimeout(() => void this.send(), BATCH_INTERVAL).unref();
  }

  /**
   * Sends the waiting calls, one write at a time. A batch that cannot be sent is dropped, since the
   * call log still has its calls.
   */
  private async send(): Promise<void> {
    const calls = [...this.batches.values()].flat();
    this.batches.clear();
    await this.feed.broadcast(['calls.relayed', { calls }]).catch(() => {});
    if (this.batches.size > 0) this.nextBatch?.refresh();
    else this.nextBatch = undefined;
  }
}
