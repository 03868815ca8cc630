import type { ServerResponse } from 'node:http';
import { SECOND } from '../common/duration';
import { stringifyExactJson } from '../common/json/exact-json';
import { type HttpReply, type HttpRequest, rawRequest, takeOver } from './platform';
import { SMALL_OUTPUT, holdUntilRead } from './unsent-output';

/** Often enough that no proxy takes the stream for idle. */
const HEARTBEAT = 15 * SECOND;
/** A client this far behind is dropped, or it could make us buffer without end. */
const MAX_BUFFERED_BYTES = 4 * 2 ** 20;

export function acceptsEventStream(request: HttpRequest): boolean {
  return /\btext\/event-stream\b/i.test(rawRequest(request).headers.accept ?? '');
}

/** An answer as server-sent events. */
export class EventStream {
  private readonly response: ServerResponse;
  private readonly ended = new AbortController();

  constructor(reply: HttpReply, headers: Record<string, string> = {}) {
    this.response = takeOver(reply).writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      // Compression middleware and nginx would otherwise hold events back.
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
      ...headers,
    });
    this.response.flushHeaders();
    const heartbeat = setInterval(() => this.write(':\n\n'), HEARTBEAT).unref();
    this.signal.addEventListener('abort', () => clearInterval(heartbeat));
    this.response.once('close', () => this.ended.abort());
    if (this.response.destroyed) this.ended.abort();
  }

  /** Aborted when the stream ends, from either side. */
  get signal(): AbortSignal {
    return this.ended.signal;
  }

  /** The data is sent as JSON, which has no line break and so cannot forge another event. */
  send(event: string, data: unknown): void {
    this.write(`event: ${event}\ndata: ${stringifyExactJson(data)}\n\n`);
  }

  end(): void {
    if (!this.signal.aborted) this.response.end();
    this.ended.abort();
  }

  private write(text: string): void {
    if (this.signal.aborted) return;
    const { response } = this;
    if (response.writableLength > MAX_BUFFERED_BYTES) return void response.destroy();
    // A Buffer lies outside the heap, which matters while a slow client reads a long text.
    const isFull = !response.write(text.length > SMALL_OUTPUT ? Buffer.from(text) : text);
    if (isFull && response.writableLength > SMALL_OUTPUT)
      holdUntilRead(response, response.writableLength);
  }
}
