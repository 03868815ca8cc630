import {
  type Exchange,
  type OutboundRequest,
  type Receiver,
  type ResponseHeaders,
  headerOf,
  redirectTarget,
} from '../../../core/outbound/exchange';
import { isSocketClosed } from '../../../core/outbound/http-errors';
import type { RemoteCall } from '../remote-call';
import type { Endpoint } from './endpoint';
import { saysSessionIsUnknown } from './lost-session';
import { type Refusal, refusalOf } from './refusal';
import {
  type MessageListener,
  type ResponseOwner,
  ResponseReader,
  textOf,
} from './response-reader';
import type { SessionCookies } from './session-cookies';

/** One retry for a new token and one for more scopes. After that the refusal stands. */
const MAX_REAUTHORIZATIONS = 2;
/**
 * How often a request is repeated after its socket closed. The next idle socket may be closed too.
 */
const MAX_REPEATS = 2;
const MAX_REFUSAL_BYTES = 64 * 1024;
/** How long a response may go on after its reply, so that its socket can be used again. */
const LINGER = 250;

const NO_HEADERS: ResponseHeaders = {};

export interface McpRequest {
  method: 'POST' | 'GET' | 'DELETE';
  /** The default is the endpoint's path. */
  path?: string | undefined;
  headers: string[];
  body?: string;
  /** Whether a 404 would mean that the server has forgotten us. */
  inSession: boolean;
  /** Whether the response is meant to stay open. */
  standing?: boolean;
  /** The call whose `beforeSend` is asked each time the request is about to go out. */
  call?: RemoteCall | undefined;
  /** The credentials in a connector's `identityHeaders`, which a refusal must not repeat. */
  identityTokens?: string[];
}

/** Keeps a session's cookies. */
export interface CookieHolder {
  readonly cookies: SessionCookies | undefined;
  keepCookies(setCookie: string | string[], origin: string): void;
}

export interface ExchangeListener extends MessageListener {
  /** Whether it does no harm if the server gets the request twice. */
  readonly isRepeatable?: boolean;
  /** The server accepted the request. */
  onOpen(headers: ResponseHeaders, isStream: boolean): void;
  /** Called once at the end, unless the exchange was aborted or released. */
  onClose(error?: unknown): void;
}

/** One HTTP request to an MCP server: credentials on the way out, JSON-RPC messages back. */
export class McpExchange implements Receiver, ResponseOwner {
  private exchange: Exchange | undefined;
  private status = 0;
  private headers = NO_HEADERS;
  /** Set once the server has accepted the request. */
  private reader: ResponseReader | undefined;
  /** The body of a response that refuses the request. */
  private refusalBody: Buffer[] | undefined;
  private refusalBytes = 0;
  private token: string | undefined;
  private path = '';
  private revision = 0;
  private reauthorizations = 0;
  private repeats = 0;
  private complete = false;
  private done = false;
  private linger: NodeJS.Timeout | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: McpRequest,
    private readonly listener: ExchangeListener,
    private readonly session: CookieHolder,
  ) {}

  /** Whether the server may have acted on the request. */
  get sent(): boolean {
    return this.exchange?.sent === true && !(this.status >= 300 && this.status < 500);
  }

  start(): void {
    try {
      const token = this.endpoint.authorizer?.token();
      if (typeof token !== 'object') this.confirmAndDispatch(token);
      else
        token.then((fresh) => this.confirmAndDispatch(fresh)).catch((error) => this.close(error));
    } catch (error) {
      this.close(error);
    }
  }

  abort(): void {
    this.done = true;
    this.reader?.stop();
    this.exchange?.abort();
  }

  /**
   * Stops reading, but lets the response end by itself for a moment, so that its socket can be
   * reused.
   */
  release(): void {
    if (this.done) return;
    this.done = true;
    this.reader?.stop();
    if (!this.complete) this.linger = setTimeout(abort, LINGER, this);
  }

  onHead(status: number, headers: ResponseHeaders): void {
    this.status = status;
    this.headers = headers;
    const isStream = /^text\/event-stream/i.test(headerOf(headers, 'content-type') ?? '');
    const exchange = this.exchange as Exchange;
    const { origin, path } = exchange.request;
    // Many servers redirect only a GET, to a web page. Such a redirect must not be remembered.
    const hasMoved = path !== this.path && (isStream || this.request.method === 'POST');
    if (hasMoved && this.endpoint.path === this.path) this.endpoint.path = path;
    if (status < 300 && !this.done) {
      this.reader = new ResponseReader(this.endpoint, exchange, this.listener, this, isStream);
      this.listener.onOpen(headers, isStream);
    }
    // This comes last, since the same response may have begun the session.
    const setCookie = headers['set-cookie'];
    if (setCookie) this.session.keepCookies(setCookie, origin);
  }

  onData(chunk: Buffer): void {
    if (this.done) return;
    if (this.reader) return this.reader.write(chunk);
    (this.refusalBody ??= []).push(chunk);
    this.refusalBytes += chunk.length;
    if (this.refusalBytes > MAX_REFUSAL_BYTES) this.refused();
  }

  onEnd(): void {
    clearTimeout(this.linger);
    if (this.done) return;
    if (!this.reader) return this.refused();
    this.complete = true;
    this.reader.end();
  }

  onError(error: Error): void {
    clearTimeout(this.linger);
    if (this.done) return;
    if (this.reader) this.reader.fail(error);
    else if (this.status >= 300) this.refused();
    else if (this.mayRepeatAfter(error)) this.start();
    else this.close(error);
  }

  /** Some servers open a stream before they look at the session, and then refuse it in plain text. */
  onOtherText(text: string, isEvent: boolean): void {
    const { method, inSession } = this.request;
    if (isEvent && !(method === 'POST' && inSession && saysSessionIsUnknown(text))) return;
    this.close(this.refusal(text));
  }

  close(error?: unknown): void {
    if (this.done) return;
    this.abort();
    this.listener.onClose(error);
  }

  private mayRepeatAfter(error: Error): boolean {
    const isUnanswered = this.status === 0 && isSocketClosed(error);
    return isUnanswered && this.listener.isRepeatable === true && this.repeats++ < MAX_REPEATS;
  }

  /**
   * `beforeSend` runs after the token is fetched, since a permission may be withdrawn meanwhile.
   */
  private confirmAndDispatch(token: string | undefined): void {
    if (this.done) return;
    const confirmation = this.request.call?.confirm();
    if (!confirmation) return this.dispatch(token);
    confirmation.then(() => this.dispatch(token)).catch((error) => this.close(error));
  }

  private dispatch(token: string | undefined): void {
    if (this.done) return;
    const { endpoint, request } = this;
    this.token = token;
    this.revision = endpoint.revision;
    this.path = request.path ?? endpoint.path;
    const outbound: OutboundRequest = {
      origin: endpoint.origin,
      path: this.path,
      method: request.method,
      headers: endpoint.headers.concat(request.headers),
      body: request.body,
      maxBytes: endpoint.maxBytes,
      group: endpoint,
    };
    if (token !== undefined) outbound.headers.push('authorization', `Bearer ${token}`);
    this.session.cookies?.addTo(outbound.headers, outbound.origin, outbound.path);
    this.exchange = request.standing
      ? endpoint.outbound.standingExchange(outbound, this)
      : endpoint.outbound.exchange(outbound, this);
    this.exchange.start();
  }

  private refused(): void {
    const { status, headers, token } = this;
    this.exchange?.abort();
    const refusal = this.refusal(textOf(this.refusalBody ?? []));
    const isChallenge =
      (status === 401 || status === 403) &&
      this.request.method !== 'DELETE' &&
      !refusal.sessionExpired;
    if (!isChallenge || this.reauthorizations++ >= MAX_REAUTHORIZATIONS) return this.close(refusal);

    this.exchange = this.refusalBody = undefined;
    this.status = this.refusalBytes = 0;
    const wwwAuthenticate = headerOf(headers, 'www-authenticate');
    // A server may refuse one tool, or its GET stream, while our credentials are good.
    const endsSessions = status === 401 && this.request.method === 'POST';
    this.endpoint.reauthorize({ status, wwwAuthenticate, token }, this.revision, endsSessions).then(
      (again) => (again ? this.start() : this.close(refusal)),
      (error: unknown) => this.close(error),
    );
  }

  private refusal(body: string): Refusal {
    const { status, headers, endpoint } = this;
    const { identityTokens } = this.request;
    const redirect = redirectTarget((this.exchange as Exchange).request, headers);
    const response = { status, headers, body, redirect, inSession: this.request.inSession };
    return refusalOf(
      { ...response, keyAdvice: this.endpoint.keyAdvice, usesOAuth: !!endpoint.authorizer },
      identityTokens ? endpoint.secrets().concat(identityTokens) : endpoint.secrets(),
    );
  }
}

function abort(exchange: McpExchange): void {
  exchange.abort();
}
