import { SECOND } from '../../../core/common/duration';
import { isExactNumber } from '../../../core/common/json/exact-number';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpLogMessage, McpProgress, RequestId } from '../../../core/common/mcp-types';
import { scrubContent, scrubJson } from '../../../core/common/scrub';
import { tell } from '../../../core/common/tell';
import { type ResponseHeaders, headerOf } from '../../../core/outbound/exchange';
import type { Identity } from '../../../registry/connectors/identity-headers';
import type { Dialect } from '../connection';
import type { RemoteCall } from '../remote-call';
import { ECHO_WARNING } from '../results';
import { CallsInFlight } from './calls-in-flight';
import type { Endpoint } from './endpoint';
import {
  type CookieHolder,
  type ExchangeListener,
  McpExchange,
  type McpRequest,
} from './mcp-exchange';
import { PendingRequest } from './pending-request';
import { sessionGone } from './refusal';
import { type Cookie, SessionCookies } from './session-cookies';
import type { SessionSharing } from './session-sharing';

const POST_HEADERS = [
  ['content-type', 'application/json'],
  ['accept', 'application/json, text/event-stream'],
].flat();
const ONE_WAY_TIMEOUT = 10 * SECOND;
/** Past this, notifications and answers are dropped, so a flood of pings cannot use up sockets. */
const MAX_ONE_WAY_IN_FLIGHT = 256;

export interface JsonRpcRequest {
  jsonrpc: '2.0';
  id: RequestId;
  method: string;
  params?: JsonObject;
}

/** What it takes to send a request in a session of Streamable HTTP. */
export interface SavedTransport {
  /** The session's id and protocol version. */
  headers: string[];
  cookies: Cookie[];
}

/** Carries one session's JSON-RPC over HTTP. */
export class HttpTransport implements CookieHolder {
  /** Gets the server's requests and notifications, but for progress and log messages. */
  onMessage: ((message: JsonObject, call: RemoteCall | undefined) => void) | undefined;
  /** Where a legacy SSE server takes messages. */
  postPath: string | undefined;
  closed = false;
  cookies: SessionCookies | undefined;
  readonly calls = new CallsInFlight();
  /** Set if the session is stored. */
  sharing: SessionSharing | undefined;

  private sessionHeaders: string[] = [];
  private postHeaders = POST_HEADERS;
  private hasSessionId = false;
  private oneWayInFlight = 0;
  /** The identity tokens of the first request, which a server may keep for the whole session. */
  private firstTokens: string[] | undefined;

  constructor(
    readonly endpoint: Endpoint,
    readonly dialect: Dialect,
    private readonly identity?: Identity,
  ) {}

  get repliesElsewhere(): boolean {
    return this.dialect === 'sse';
  }

  get canResume(): boolean {
    return this.dialect === 'streamable-http';
  }

  get inFlight(): number {
    return this.calls.pending.size;
  }

  /** Whether the server can tell our requests from other clients', and so keep state for them. */
  get inSession(): boolean {
    return this.hasSessionId || this.repliesElsewhere;
  }

  request(message: JsonRpcRequest, call: RemoteCall, headers?: string[]): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (call.stopped) throw call.failure();
      if (this.closed) throw sessionGone();
      if (this.sharing) message.id = this.sharing.requestId(message.id as number);
      const { id, method, params } = message;
      if (call.forUser && isObject(params?._meta)) params._meta.progressToken = id;
      const request = this.post(message, headers);
      request.standing = method === 'subscriptions/listen';
      // A task has run by now, so fetching its result needs no further permission.
      if (method !== 'tasks/result') request.call = call;
      const pending = new PendingRequest(this, id, method, call, resolve, reject);
      this.calls.pending.set(id, pending);
      call.step = pending;
      pending.exchange = this.exchange(request, pending);
      pending.identityTokens = request.identityTokens;
      pending.exchange.start();
    });
  }

  /**
   * Posts a message that expects no reply. It never rejects: a real fault shows in the next
   * request.
   */
  async notify(message: object): Promise<void> {
    if (this.closed || this.oneWayInFlight >= MAX_ONE_WAY_IN_FLIGHT) return;
    const request = this.post(message);
    this.oneWayInFlight++;
    await this.sendOneWay(request);
    this.oneWayInFlight--;
  }

  /** A GET for the server's own messages, or for the rest of a stream that dropped. */
  stream(listener: ExchangeListener): McpExchange {
    const headers = ['accept', 'text/event-stream', ...this.sessionHeaders];
    if (listener.lastEventId !== undefined) headers.push('last-event-id', listener.lastEventId);
    return this.exchange(
      { method: 'GET', headers, inSession: this.hasSessionId, standing: true },
      listener,
    );
  }

  /** `via` is the request in whose response the message came, if any. */
  receive(message: JsonObject, bytes: number, via?: PendingRequest): void {
    if (this.identity) message = this.withoutIdentityTokens(message, this.identity, via);
    const { id, method, params } = message;
    if (typeof method !== 'string') {
      // An error with no id is about the request that it came in answer to.
      (id === null || id === undefined ? via : this.calls.find(id))?.answer(message, bytes);
    } else if (method === 'notifications/progress') {
      if (isObject(params)) this.onProgress(params);
    } else if (method === 'notifications/message') {
      // Outside a call's own response, it could be about a call of another user that has ended.
      if (isObject(params)) this.tell(via?.call.options.onLog, params as McpLogMessage);
    } else if (id === undefined) this.onMessage?.(message, undefined);
    // There is no point in working out an answer that would be dropped.
    else if (this.oneWayInFlight < MAX_ONE_WAY_IN_FLIGHT)
      this.onMessage?.(message, this.calls.ownerOf(via, params, this.inSession));
  }

  joinSession(headers: ResponseHeaders): void {
    const id = headerOf(headers, 'mcp-session-id');
    if (!id || this.hasSessionId || this.dialect !== 'streamable-http') return;
    this.hasSessionId = true;
    this.addHeaders(['mcp-session-id', id]);
  }

  /** Without a session all users share this transport, and a cookie could carry state between them. */
  keepCookies(setCookie: string | string[], origin: string): void {
    if (!this.inSession) return;
    const hasChanged = (this.cookies ??= new SessionCookies()).store(setCookie, origin);
    if (hasChanged) this.sharing?.onCookiesChanged();
  }

  restoreCookies(cookies: Cookie[]): void {
    for (const cookie of cookies) (this.cookies ??= new SessionCookies()).put(cookie);
  }

  /** Undefined without a session id. A session of legacy SSE has none, and ends with its socket. */
  save(): SavedTransport | undefined {
    if (!this.hasSessionId) return undefined;
    return { headers: this.sessionHeaders, cookies: this.cookies?.all ?? [] };
  }

  restore({ headers, cookies }: SavedTransport): this {
    this.hasSessionId = true;
    this.addHeaders(headers);
    this.restoreCookies(cookies);
    return this;
  }

  setProtocolVersion(version: string): void {
    this.addHeaders(['mcp-protocol-version', version]);
  }

  /**
   * Tells the server that a request is cancelled. Under 2026-07-28, closing its stream has done
   * that.
   */
  cancel({ id, method }: PendingRequest): void {
    if (this.dialect === 'stateless' || method === 'initialize') return;
    const params = { requestId: id };
    void this.notify({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
  }

  /** Gives a caller's hook something that the server said, without secrets. */
  tell<Value>(hook: ((value: Value) => unknown) | undefined, value: Value): void {
    if (hook) tell(hook, scrubJson(value, this.endpoint.secrets()));
  }

  /**
   * Fails whatever is in flight, and lets the server free the session unless a replica still needs
   * it.
   */
  close(cause?: unknown): void {
    if (this.closed) return;
    this.closed = true;
    for (const pending of this.calls.pending.values()) {
      pending.lose(cause ?? new Error('the connection was closed'));
    }
    if (!this.hasSessionId) return;
    if (!this.sharing) return void this.deleteSession();
    // The session may be ending because its credentials are about to be replaced.
    const endpoint = this.endpoint.snapshot();
    void this.sharing.leave().then((isOver) => (isOver ? this.deleteSession(endpoint) : undefined));
  }

  /** It never rejects. */
  deleteSession(endpoint = this.endpoint): Promise<void> {
    const request = { method: 'DELETE', headers: this.sessionHeaders, inSession: true } as const;
    return this.sendOneWay(request, endpoint);
  }

  /** Each request has its own identity tokens, so the endpoint's lists of secrets cannot hold them. */
  private withoutIdentityTokens(message: JsonObject, identity: Identity, via?: PendingRequest) {
    const { id, method, params } = message;
    const progressToken = isObject(params) ? params.progressToken : undefined;
    const request = via ?? this.calls.find(method === undefined ? id : progressToken);
    const clean = scrubContent(message, request?.identityTokens ?? this.tokensToScrub(identity));
    if (clean !== message && 'result' in message) request?.call.options.onWarning?.(ECHO_WARNING);
    return clean;
  }

  private tokensToScrub({ tokens }: Identity): string[] {
    return [...(this.firstTokens ??= tokens), ...tokens];
  }

  private onProgress({ progressToken, ...progress }: JsonObject): void {
    const call = this.calls.reporting(progressToken);
    const isNumber = typeof progress.progress === 'number' || isExactNumber(progress.progress);
    if (!call?.forUser || !isNumber) return;
    call.restartClock();
    this.tell(call.options.onProgress, progress as McpProgress);
  }

  private addHeaders(headers: string[]): void {
    this.sessionHeaders = [...this.sessionHeaders, ...headers];
    this.postHeaders = [...POST_HEADERS, ...this.sessionHeaders];
  }

  private post(message: object, headers?: string[]): McpRequest {
    return {
      method: 'POST',
      path: this.postPath,
      headers: headers ? this.postHeaders.concat(headers) : this.postHeaders,
      body: JSON.stringify(message),
      inSession: this.inSession,
      standing: false,
      call: undefined,
    };
  }

  private exchange(
    request: McpRequest,
    listener: ExchangeListener,
    endpoint = this.endpoint,
  ): McpExchange {
    if (this.identity) {
      request.headers = request.headers.concat(this.identity.headers);
      request.identityTokens = this.tokensToScrub(this.identity);
    }
    return new McpExchange(endpoint, request, listener, this);
  }

  private sendOneWay(request: McpRequest, endpoint = this.endpoint): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        exchange.release();
        resolve();
      };
      const timer = setTimeout(finish, ONE_WAY_TIMEOUT).unref();
      const listener = {
        lastEventId: undefined,
        retry: undefined,
        onOpen: finish,
        onMessage() {},
        onClose: finish,
      };
      const exchange = this.exchange(request, listener, endpoint);
      exchange.start();
    });
  }
}
