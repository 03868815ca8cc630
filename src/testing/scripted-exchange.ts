import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { isObject } from '../core/common/json/json';
import type { JsonRpcMessage } from './script';

/** One HTTP request to a scripted server, already read, and its response. */
export class ScriptedExchange {
  /** Absent when the body is not a JSON object. */
  readonly message?: JsonRpcMessage;

  private constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly body: string,
    private readonly replyAs: 'json' | 'sse',
  ) {
    this.message = parseMessage(body);
  }

  static async read(request: IncomingMessage, response: ServerResponse, replyAs: 'json' | 'sse') {
    return new ScriptedExchange(request, response, await text(request), replyAs);
  }

  /** Starts an SSE response, unless one has started. */
  openStream(): void {
    if (this.response.headersSent) return;
    this.response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  }

  /** Sends a message as an SSE event and leaves the stream open. */
  send(message: JsonRpcMessage): void {
    if (this.response.writableEnded) return;
    this.openStream();
    this.response.write(`event: message\ndata: ${serialize(message)}\n\n`);
  }

  /** Answers the request with `{ result }` or `{ error }`, and ends the response. */
  reply(outcome: Pick<JsonRpcMessage, 'result' | 'error'>): void {
    const message = { id: this.message?.id, ...outcome };
    if (this.replyAs === 'json' && !this.response.headersSent) {
      return this.respond(200, { 'content-type': 'application/json' }, serialize(message));
    }
    this.send(message);
    this.response.end();
  }

  /** Answers with an HTTP error status that carries a JSON-RPC error. */
  refuse(status: number, error: JsonRpcMessage['error']): void {
    const body = serialize({ id: this.message?.id ?? null, error });
    this.respond(status, { 'content-type': 'application/json' }, body);
  }

  respond(status: number, headers: OutgoingHttpHeaders = {}, body = ''): void {
    this.response.writeHead(status, headers).end(body);
  }

  /** Calls back if the connection closes before the response has ended. */
  onDisconnect(listener: () => void): void {
    this.response.once('close', () => this.response.writableEnded || listener());
  }
}

function serialize(message: JsonRpcMessage): string {
  return JSON.stringify({ jsonrpc: '2.0', ...message });
}

function parseMessage(body: string): JsonRpcMessage | undefined {
  try {
    const value: unknown = JSON.parse(body);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
