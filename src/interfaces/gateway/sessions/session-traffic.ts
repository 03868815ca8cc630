import { Injectable } from '@nestjs/common';
import { Elicitations } from '../../../calls/call-path/elicitations';
import { SECOND } from '../../../core/common/duration';
import { hasCode } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { isText } from '../../../core/common/validation';
import { EventStream } from '../../../core/http/event-stream';
import { rawRequest, rawResponse, send } from '../../../core/http/platform';
import { LIST_KINDS } from '../../../remote/connections/sessions/session';
import { MAX_URI_LENGTH } from '../../../remote/resources/resource-entries';
import type { Exchange, Visit } from '../exchange';
import { ResourceMethods } from '../methods/resource-methods';
import { RpcError } from '../rpc-error';
import type { Interest } from '../streams/follower';
import { StandingStreams } from '../streams/standing-streams';
import { Cancellations } from './cancellations';
import type { Session } from './session.repository';
import { Sessions } from './sessions';

/** Long enough for the session's stream to join the subscription, which the server then keeps. */
const HANDOVER_TIME = 2 * SECOND;

/** All that only clients from before 2026-07-28 send: it leans on a session, on any replica. */
@Injectable()
export class SessionTraffic {
  constructor(
    private readonly sessions: Sessions,
    private readonly streams: StandingStreams,
    private readonly resources: ResourceMethods,
    private readonly elicitations: Elicitations,
    private readonly cancellations: Cancellations,
  ) {}

  start({ caller }: Visit, protocolVersion: string, questionModes: string[]): Promise<string> {
    return this.sessions.start(caller, protocolVersion, questionModes);
  }

  /** A request that names no session is served without one. */
  of({ caller, request }: Visit): Promise<Session> | undefined {
    const token = rawRequest(request).headers['mcp-session-id'];
    return token === undefined ? undefined : this.sessions.require(caller, String(token));
  }

  /** A notification, or the answer to a question. */
  async receive(
    { caller }: Visit,
    session: Session | undefined,
    message: JsonObject,
  ): Promise<void> {
    const { method, params, id, result } = message;
    const requestId = isObject(params) ? params.requestId : undefined;
    if (method === 'notifications/cancelled' && session && requestId !== undefined) {
      await this.cancellations.cancel(session, requestId as string);
    } else if (method === undefined && typeof id === 'string') {
      const { action = 'cancel', content } = isObject(result) ? result : {};
      await this.elicitations.answer(caller, id, { action, content }).catch((error) => {
        // The call has ended meanwhile. A 404 would tell the client that its session has.
        if (!hasCode(error, 'not_found')) throw error;
      });
    }
  }

  /** The GET stream. */
  async listen(visit: Visit): Promise<void> {
    const { id } = await this.required(visit);
    const ended = new AbortController();
    const response = rawResponse(visit.reply).once('close', () => ended.abort());
    if (response.destroyed) return;
    let stream: EventStream | undefined;
    const open = () => (stream ??= new EventStream(visit.reply));
    const interest: Interest = {
      lists: visit.scope.search ? [] : LIST_KINDS,
      uris: async () => (await this.sessions.find(visit.caller.tenantId, id))?.subscriptions,
      notify: (method, params) => open().send('message', { jsonrpc: '2.0', method, params }),
      end: () => {
        ended.abort();
        open().end();
      },
    };
    await this.streams.follow(visit, interest, ended.signal, id);
    open();
  }

  async end(visit: Visit): Promise<void> {
    await this.sessions.end(visit.caller, await this.required(visit));
    send(visit.reply, 200, {}, '');
  }

  async setLogLevel(exchange: Exchange, level: string): Promise<void> {
    await this.sessions.setLogLevel(exchange.caller, sessionOf(exchange), level);
  }

  /** The stream may be on another replica, or not yet open, so the URI is tried here. */
  async subscribe(exchange: Exchange, uri: string): Promise<void> {
    const session = sessionOf(exchange);
    const trial = new AbortController();
    try {
      await this.resources.watch(exchange.visit, uri, () => {}, trial.signal);
      await this.sessions.subscribe(exchange.caller, session, uri);
    } finally {
      setTimeout(() => trial.abort(), HANDOVER_TIME).unref();
    }
  }

  async unsubscribe(exchange: Exchange, uri: string): Promise<void> {
    if (!isText(uri, 2 * MAX_URI_LENGTH)) return;
    await this.sessions.unsubscribe(exchange.caller, sessionOf(exchange), uri);
  }

  private required(visit: Visit): Promise<Session> {
    const session = this.of(visit);
    if (session) return session;
    const message = 'This is an MCP endpoint (Streamable HTTP). Without a session, use POST.';
    throw new RpcError(RPC.refused, message, undefined, 405);
  }
}

function sessionOf({ session }: Exchange): Session {
  if (session) return session;
  throw new RpcError(RPC.invalidRequest, 'This needs a session. Send initialize first.');
}
