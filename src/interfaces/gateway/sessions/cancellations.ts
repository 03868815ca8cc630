import { Injectable } from '@nestjs/common';
import { Batcher } from '../../../core/common/batcher';
import { InFlight } from '../../../core/common/in-flight';
import type { RequestId } from '../../../core/common/mcp-types';
import { type Change, ChangeFeed } from '../../../core/events/change-feed';
import { EventBus } from '../../../core/events/event-bus';
import type { RpcRequest } from '../rpc/rpc-request';
import type { GatewaySession } from './gateway-session.repository';

const MAX_ID_LENGTH = 256;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    'gateway.cancelled': { request: string };
  }
}

/** Takes a session's `notifications/cancelled` to the replica that runs the request. */
@Injectable()
export class Cancellations {
  private readonly running = new InFlight<string, RpcRequest>();
  private readonly outbox: Batcher<Change>;

  constructor(feed: ChangeFeed, events: EventBus) {
    this.outbox = new Batcher((changes) => feed.broadcast(...changes));
    events.on('gateway.cancelled', ({ request }) => this.running.get(request)?.cancel());
  }

  /** Returns the function to call when the request has ended. */
  track(session: GatewaySession, rpc: RpcRequest): () => void {
    const request = keyOf(session, rpc.id);
    this.running.set(request, rpc);
    return () => this.running.get(request) === rpc && this.running.delete(request);
  }

  async cancel(session: GatewaySession, id: RequestId): Promise<void> {
    const request = keyOf(session, id);
    const rpc = this.running.get(request);
    if (rpc) rpc.cancel();
    else await this.outbox.add(['gateway.cancelled', { request }]);
  }
}

function keyOf(session: GatewaySession, id: RequestId): string {
  return session.id + JSON.stringify(id).slice(0, MAX_ID_LENGTH);
}
