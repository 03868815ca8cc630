import type { McpCaller } from '../common/caller';
import { EventStream } from '../http/event-stream';
import { Reply } from '../http/parameters';
import type { HttpReply } from '../http/platform';
import { McpController, Route, SENT } from '../http/route';
import { Caller } from '../tenancy/tenant.guard';
import { McpEventsService } from './mcp-events.service';

@McpController('events')
export class EventsController {
  constructor(private readonly events: McpEventsService) {}

  /** Follow the tenant's events, as server-sent events. */
  @Route('GET', '', 'reader')
  follow(@Caller() caller: McpCaller, @Reply() reply: HttpReply): typeof SENT {
    // Start watching before the stream opens, so that a refusal can still be sent with its own HTTP
    // status.
    const stop = this.events.watch(caller, {
      onEvent: (event) => stream.send(event.type, event),
      onEnd: () => stream.end(),
    });
    const stream = new EventStream(reply);
    if (stream.signal.aborted) stop();
    stream.signal.addEventListener('abort', stop);
    stream.send('ready', { type: 'ready' });
    return SENT;
  }
}
