import { Injectable } from '@nestjs/common';
import { Batcher } from '../../../core/common/batcher';
import { type Change, ChangeFeed } from '../../../core/events/change-feed';
import { EventBus } from '../../../core/events/event-bus';
import type { Exchange, RequestId } from '../exchange';
import type { Session } from './session.repository';

const MAX_ID_LENGTH = 256;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    'gateway.cancelled': { request: string };
  }
}

/** Takes a session's `notifications/cancelled` to the replica that runs the request. */
@Injectable()
export class Cancellations {
  private readonly running = new Map<string, Exchange>();
  private readonly outbox: Batcher<Change>;

  constructor(feed: ChangeFeed, events: EventBus) {
    this.outbox = new Batcher((changes) => feed.broadcast(...changes));
    events.on('gateway.cancelled', ({ request }) => this.running.get(request)?.cancel());
  }

  /** Returns the function to call when the request has ended. */
  track(session: Session, exchange: Exchange): () => void {
    const request = keyOf(session, exchange.id);
    this.running.set(request, exchange);
    return () => this.running.get(request) === exchange && this.running.delete(request);
  }

  async cancel(session: Session, id: RequestId): Promise<void> {
    const request = keyOf(session, id);
    const exchange = this.running.get(request);
    if (exchange) exchange.cancel();
    else await this.outbox.add(['gateway.cancelled', { request }]);
  }
}

function keyOf(session: Session, id: RequestId): string {
  return session.id + JSON.stringify(id).slice(0, MAX_ID_LENGTH);
}
