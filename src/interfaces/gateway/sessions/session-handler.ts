import { Injectable } from '@nestjs/common';
import { Elicitations } from '../../../calls/call-path/elicitations';
import { SECOND } from '../../../core/common/duration';
import { hasCode } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpLogMessage } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { isText } from '../../../core/common/validation';
import { EventStream } from '../../../core/http/event-stream';
import { rawResponse, send } from '../../../core/http/platform';
import { LIST_KINDS } from '../../../remote/connections/sessions/session';
import { MAX_URI_LENGTH } from '../../../remote/resources/resource-entries';
import type { GatewayRequest } from '../http/gateway-request';
import { plainHeader } from '../http/plain-header';
import { ResourceMethods } from '../methods/resource-methods';
import { RpcError } from '../rpc/rpc-error';
import type { ClientProfile, RpcRequest } from '../rpc/rpc-request';
import type { StreamSubscription } from '../streams/change-notifier';
import { NotificationStreams } from '../streams/notification-streams';
import { Cancellations } from './cancellations';
import type { GatewaySession } from './gateway-session.repository';
import { GatewaySessions } from './gateway-sessions';

/**
 * How long a trial subscription is kept, so that the session's stream can take it over before the
 * remote server is told to unsubscribe.
 */
const HANDOVER_TIME = 2 * SECOND;

/**
 * Handles the messages that need a session, which only clients from before 2026-07-28 have. Any
 * replica can handle any session.
 */
@Injectable()
export class SessionHandler {
  constructor(
    private readonly sessions: GatewaySessions,
    private readonly streams: NotificationStreams,
    private readonly resources: ResourceMethods,
    private readonly elicitations: Elicitations,
    private readonly cancellations: Cancellations,
  ) {}

  start({ caller }: GatewayRequest, client: Omit<ClientProfile, 'logLevel'>): Promise<string> {
    return this.sessions.start(caller, client);
  }

  /**
   * The session that the request names. Undefined if it names none, in which case it is served
   * without one.
   */
  of({ caller, request }: GatewayRequest): Promise<GatewaySession> | undefined {
    const token = plainHeader(request, 'mcp-session-id');
    return token === undefined ? undefined : this.sessions.require(caller, token);
  }

  /**
   * Handles a message that needs no reply: a notification, or the client's answer to a question.
   */
  async receive(
    { caller }: GatewayRequest,
    session: GatewaySession | undefined,
    message: JsonObject,
  ): Promise<void> {
    const { method, params, id, result } = message;
    const requestId = isObject(params) ? params.requestId : undefined;
    if (method === 'notifications/cancelled' && session && requestId !== undefined) {
      await this.cancellations.cancel(session, requestId as string);
    } else if (method === undefined && typeof id === 'string') {
      const { action = 'cancel', content } = isObject(result) ? result : {};
      await this.elicitations.answer(caller, id, { action, content }).catch((error) => {
        // The call has ended in the meantime. That is ignored, because a client takes a 404 to mean
        // that its session has ended.
        if (!hasCode(error, 'not_found')) throw error;
      });
    }
  }

  /** Opens the session's stream of notifications, in answer to a GET. */
  async listen(http: GatewayRequest): Promise<void> {
    const { id } = await this.required(http);
    const ended = new AbortController();
    const response = rawResponse(http.reply).once('close', () => ended.abort());
    if (response.destroyed) return;
    let stream: EventStream | undefined;
    const open = () => (stream ??= new EventStream(http.reply));
    const subscription: StreamSubscription = {
      lists: http.target.search ? [] : LIST_KINDS,
      uris: async () => (await this.sessions.find(http.caller.tenantId, id))?.subscriptions,
      notify: (method, params) => open().send('message', { jsonrpc: '2.0', method, params }),
      end: () => {
        ended.abort();
        open().end();
      },
    };
    await this.streams.follow(http, subscription, ended.signal, id);
    open();
  }

  async end(http: GatewayRequest): Promise<void> {
    await this.sessions.end(http.caller, await this.required(http));
    send(http.reply, 200, {}, '');
  }

  async setLogLevel(rpc: RpcRequest, level: McpLogMessage['level']): Promise<void> {
    await this.sessions.setLogLevel(rpc.caller, sessionOf(rpc), level);
  }

  /**
   * Subscribes once as a trial, so that a bad URI fails this request. The lasting subscription
   * belongs to the session's stream, which may be on another replica or not open yet.
   */
  async subscribe(rpc: RpcRequest, uri: string): Promise<void> {
    const session = sessionOf(rpc);
    const trial = new AbortController();
    try {
      await this.resources.watch(rpc.http, uri, () => {}, trial.signal);
      await this.sessions.subscribe(rpc.caller, session, uri);
    } finally {
      setTimeout(() => trial.abort(), HANDOVER_TIME).unref();
    }
  }

  async unsubscribe(rpc: RpcRequest, uri: string): Promise<void> {
    if (!isText(uri, 2 * MAX_URI_LENGTH)) return;
    await this.sessions.unsubscribe(rpc.caller, sessionOf(rpc), uri);
  }

  private required(http: GatewayRequest): Promise<GatewaySession> {
    const session = this.of(http);
    if (session) return session;
    const message = 'This is an MCP endpoint (Streamable HTTP). Without a session, use POST.';
    throw new RpcError(RPC.refused, message, undefined, 405);
  }
}

function sessionOf({ session }: RpcRequest): GatewaySession {
  if (session) return session;
  throw new RpcError(RPC.invalidRequest, 'This needs a session. Send initialize first.');
}
