import type { ServerResponse } from 'node:http';
import type { McpCaller } from '../../../core/common/caller';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { RequestId } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';
import { EventStream, acceptsEventStream } from '../../../core/http/event-stream';
import { type HttpRequest, rawRequest, rawResponse, sendJson } from '../../../core/http/platform';
import { APPS_EXTENSION } from '../../../remote/connections/client-info';
import type { UrlTarget } from '../catalog/url-target';
import type { GatewayRequest } from '../http/gateway-request';
import type { GatewaySession } from '../sessions/gateway-session.repository';
import { asSent } from './long-ids';

/**
 * The client's protocol version and abilities. They come from its session or, in 2026-07-28, from
 * the request.
 */
export type ClientProfile = Pick<
  GatewaySession,
  'protocolVersion' | 'questionModes' | 'showsApps' | 'logLevel' | 'clientName'
>;

export type ReplyStream = Pick<EventStream, 'send' | 'end'>;

const STATUS_OF_CODE: Record<number, number> = {
  [RPC.methodNotFound]: 404,
  [RPC.missingCapability]: 400,
  [RPC.headerMismatch]: 400,
};

/**
 * One JSON-RPC request from a client, and the means to answer it. The answer is plain JSON, unless
 * a notification or a question is sent first, which turns the response into an event stream.
 */
export class RpcRequest {
  readonly caller: McpCaller;
  readonly target: UrlTarget;
  readonly response: ServerResponse;
  readonly canStream: boolean;
  /** Stops the work without sending an answer. `SharedServer` sets it when the work starts. */
  cancel = () => {};
  /**
   * Whether the work goes on if the connection drops. It does for a client with a session, which
   * cancels with a notification and may lose its connection by accident.
   */
  private outlivesConnection: boolean;

  constructor(
    readonly http: GatewayRequest,
    readonly id: RequestId,
    readonly isModern: boolean,
    readonly client: ClientProfile,
    readonly session?: GatewaySession,
    private stream?: ReplyStream,
  ) {
    this.caller = http.caller;
    this.target = http.target;
    this.response = rawResponse(http.reply);
    this.canStream = acceptsEventStream(http.request);
    this.outlivesConnection = session !== undefined;
    this.response.on('close', () => this.outlivesConnection || this.cancel());
  }

  /**
   * Call this when the work starts to wait for a person. It keeps the connection alive, and from
   * now on cancels the work if the client disconnects.
   */
  dependOnClient(): void {
    this.outlivesConnection = false;
    if (this.response.destroyed) this.cancel();
    else if (this.canStream) this.open();
  }

  open(): ReplyStream {
    return (this.stream ??= new EventStream(this.http.reply));
  }

  /** Sends a notification or a request before the answer, if the client accepts a stream. */
  send(message: JsonObject): void {
    if (!this.canStream || (!this.stream && this.response.headersSent)) return;
    this.open().send('message', { jsonrpc: '2.0', ...message });
  }

  answer({ result, error }: { result?: unknown; error?: { code: number } }): void {
    const message = { jsonrpc: '2.0', id: asSent(this.id), result, error };
    if (!this.stream) {
      const status = (this.isModern && error && STATUS_OF_CODE[error.code]) || 200;
      if (status !== 200 || !this.canStream || acceptsJson(this.http.request))
        return sendJson(this.http.reply, status, message);
    }
    this.open().send('message', message);
    this.open().end();
  }
}

/**
 * The kinds of question that a client can show. One that supports elicitation but names no kind
 * supports forms.
 */
export function questionModesOf(capabilities: unknown): string[] {
  const { elicitation } = (capabilities ?? {}) as { elicitation?: JsonObject };
  if (!elicitation) return [];
  const modes = ['form', 'url'].filter((mode) => elicitation[mode]);
  return modes.length > 0 ? modes : ['form'];
}

export function showsApps(capabilities: unknown): boolean {
  return (
    isObject(capabilities) &&
    isObject(capabilities.extensions) &&
    APPS_EXTENSION in capabilities.extensions
  );
}

export function acceptsJson(request: HttpRequest): boolean {
  return /application\/(json|\*)|\*\/\*/i.test(rawRequest(request).headers.accept ?? '');
}

/** The name in a client's `clientInfo`, fit to be stored. */
export function clientNameOf(info: unknown): string | null {
  return (isObject(info) && typeof info.name === 'string' && excerpt(info.name, 100)) || null;
}
