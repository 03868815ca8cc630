import type { ServerResponse } from 'node:http';
import type { McpCaller } from '../../core/common/caller';
import type { JsonObject } from '../../core/common/json/json';
import { RPC } from '../../core/common/rpc-codes';
import { EventStream, acceptsEventStream } from '../../core/http/event-stream';
import { type HttpReply, type HttpRequest, rawResponse, sendJson } from '../../core/http/platform';
import type { Scope } from './scope';
import type { Session } from './sessions/session.repository';

/** An authenticated HTTP request to one of the gateway's URLs. */
export interface Visit {
  caller: McpCaller;
  scope: Scope;
  request: HttpRequest;
  reply: HttpReply;
}

/** What we know of a client: from its session or, in 2026-07-28, from the request itself. */
export type Client = Pick<Session, 'protocolVersion' | 'questionModes' | 'logLevel'>;

export type RequestId = string | number;

export type Outlet = Pick<EventStream, 'send' | 'end'>;

const STATUS_OF_CODE: Record<number, number> = {
  [RPC.methodNotFound]: 404,
  [RPC.missingCapability]: 400,
  [RPC.headerMismatch]: 400,
};

/** One JSON-RPC request and the way back to its sender: plain JSON, unless something comes first. */
export class Exchange {
  readonly caller: McpCaller;
  readonly scope: Scope;
  readonly response: ServerResponse;
  readonly canStream: boolean;
  /** Stops the work without an answer. Set by whoever runs it. */
  cancel = () => {};
  /** A client with a session cancels by saying so, and may lose its connection without meaning to. */
  private outlivesConnection: boolean;

  constructor(
    readonly visit: Visit,
    readonly id: RequestId,
    readonly isModern: boolean,
    readonly client: Client,
    readonly session?: Session,
    private stream?: Outlet,
  ) {
    this.caller = visit.caller;
    this.scope = visit.scope;
    this.response = rawResponse(visit.reply);
    this.canStream = acceptsEventStream(visit.request);
    this.outlivesConnection = session !== undefined;
    this.response.once('close', () => this.outlivesConnection || this.cancel());
  }

  /** From here on the work is cancelled if the client is gone, and the connection is kept alive. */
  dependOnClient(): void {
    this.outlivesConnection = false;
    if (this.response.destroyed) this.cancel();
    else if (this.canStream) this.open();
  }

  open(): Outlet {
    return (this.stream ??= new EventStream(this.visit.reply));
  }

  /** A notification or a request ahead of the answer. */
  send(message: JsonObject): void {
    if (!this.canStream || (!this.stream && this.response.headersSent)) return;
    this.open().send('message', { jsonrpc: '2.0', ...message });
  }

  answer({ result, error }: { result?: unknown; error?: { code: number } }): void {
    const message = { jsonrpc: '2.0', id: this.id, result, error };
    if (!this.stream) {
      const status = (this.isModern && error && STATUS_OF_CODE[error.code]) || 200;
      return sendJson(this.visit.reply, status, message);
    }
    this.stream.send('message', message);
    this.stream.end();
  }
}

/** A client that names no kind of elicitation means forms. */
export function questionModesOf(capabilities: unknown): string[] {
  const { elicitation } = (capabilities ?? {}) as { elicitation?: JsonObject };
  if (!elicitation) return [];
  const modes = ['form', 'url'].filter((mode) => elicitation[mode]);
  return modes.length > 0 ? modes : ['form'];
}
