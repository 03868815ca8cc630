import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/common/json/json';
import {
  type Exchange,
  type OutboundRequest,
  type Receiver,
  type ResponseHeaders,
  headerOf,
  redirectTarget,
} from '../../../core/outbound/exchange';
import { isSocketClosed, tooLarge } from '../../../core/outbound/http-errors';
import type { RemoteCall } from '../remote-call';
import type { Endpoint } from './endpoint';
import { EventStreamReader, type ResumePoint } from './event-stream-reader';
import { saysSessionIsUnknown } from './lost-session';
import { MessageIntake, NOTIFICATIONS_PER_TURN, SMALL_MESSAGE } from './message-intake';
import { type Refusal, invalidReply, refusalOf } from './refusal';
import { isTooDeepToRelay, messagesIn, parseMessages } from './server-messages';
import type { SessionCookies } from './session-cookies';

/** One retry for a new token and one for more scopes. After that the refusal stands. */
const MAX_REAUTHORIZATIONS = 2;
/** The next socket may have been idle for just as long as the one that was closed. */
const MAX_REPEATS = 2;
const MAX_REFUSAL_BYTES = 64 * 1024;
/** A batch is worked through in one go, while everything else waits. */
const MAX_BATCH = 1000;
/** How long a response may go on after its reply, so that its socket can be used again. */
const LINGER = 250;

/** Comments and unknown events count towards a flood by their size, at this many bytes each. */
const BYTES_OF_A_NOTIFICATION = 256;

const NO_HEADERS: ResponseHeaders = {};
const UTF8 = new TextDecoder();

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
}

/** Keeps a session's cookies. */
export interface CookieHolder {
  readonly cookies: SessionCookies | undefined;
  keepCookies(setCookie: string | string[], origin: string): void;
}

export interface ExchangeListener extends ResumePoint {
  /** Whether it does no harm if the server gets the request twice. */
  readonly isRepeatable?: boolean;
  /** The server accepted the request. */
  onOpen(headers: ResponseHeaders, isStream: boolean): void;
  onMessage(message: JsonObject, bytes: number): void;
  /** The event with which a legacy SSE server says where to post. */
  onEndpoint?(location: string): void;
  /** Called once at the end, unless the exchange was aborted or released. */
  onClose(error?: unknown): void;
}

/** One HTTP request to an MCP server: credentials on the way out, JSON-RPC messages back. */
export class McpExchange implements Receiver {
  private exchange: Exchange | undefined;
  private status = 0;
  private headers = NO_HEADERS;
  private events: EventStreamReader | undefined;
  private chunks: Buffer[] = [];
  private bytes = 0;
  /** Made only for a response that is large, or that floods us. */
  private intake: MessageIntake | undefined;
  private notifications = 0;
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
    this.intake?.close();
    this.exchange?.abort();
  }

  /**
   * Stops reading, but lets the response end by itself for a moment, so that its socket can be
   * reused.
   */
  release(): void {
    if (this.done) return;
    this.done = true;
    this.intake?.close();
    if (!this.complete) this.linger = setTimeout(abort, LINGER, this);
  }

  onHead(status: number, headers: ResponseHeaders): void {
    this.status = status;
    this.headers = headers;
    const isStream = /^text\/event-stream/i.test(headerOf(headers, 'content-type') ?? '');
    const { origin, path } = (this.exchange as Exchange).request;
    // Many servers redirect only a GET, to a web page. Such a redirect must not be remembered.
    const hasMoved = path !== this.path && (isStream || this.request.method === 'POST');
    if (hasMoved && this.endpoint.path === this.path) this.endpoint.path = path;
    if (status < 300 && !this.done) {
      if (isStream)
        this.events = new EventStreamReader(this.listener, (event) => this.onEvent(event));
      this.listener.onOpen(headers, isStream);
    }
    // This comes last, since the same response may have begun the session.
    const setCookie = headers['set-cookie'];
    if (setCookie) this.session.keepCookies(setCookie, origin);
  }

  onData(chunk: Buffer): void {
    if (this.done) return;
    if (this.events) this.readEvents(this.events, chunk);
    else {
      this.chunks.push(chunk);
      this.bytes += chunk.length;
    }
    if (this.done) return;
    if (this.status >= 300) {
      if (this.bytes > MAX_REFUSAL_BYTES) this.refused();
    } else if (this.bytes > SMALL_MESSAGE) this.openIntake().grow(this.bytes);
  }

  onEnd(): void {
    clearTimeout(this.linger);
    if (this.done) return;
    if (this.status >= 300) return this.refused();
    this.complete = true;
    this.events?.end();
    if (this.events) return this.closeInOrder();
    const body = this.body();
    this.admit(body, (parsed) =>
      this.close(this.deliver(parsed, this.bytes) ? undefined : this.refusal(body)),
    );
  }

  onError(error: Error): void {
    clearTimeout(this.linger);
    if (this.status >= 300 && !this.done) this.refused();
    else if (this.events) this.closeInOrder(error);
    else if (this.mayRepeatAfter(error)) this.start();
    else this.close(error);
  }

  private mayRepeatAfter(error: Error): boolean {
    const isUnanswered = this.status === 0 && isSocketClosed(error);
    return isUnanswered && this.listener.isRepeatable === true && this.repeats++ < MAX_REPEATS;
  }

  /** The caller is asked last, since even getting a token can take long enough to lose a permission. */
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
    };
    if (token !== undefined) outbound.headers.push('authorization', `Bearer ${token}`);
    this.session.cookies?.addTo(outbound.headers, outbound.origin, outbound.path);
    this.exchange = request.standing
      ? endpoint.outbound.standingExchange(outbound, this)
      : endpoint.outbound.exchange(outbound, this);
    this.exchange.start();
  }

  private readEvents(events: EventStreamReader, chunk: Buffer): void {
    if (isComment(chunk) && this.bytes === 0) {
      // Keep-alive comments are no part of any message, and must not add up to the cap.
      this.exchange?.nextMessage();
      this.notifications += chunk.length / BYTES_OF_A_NOTIFICATION;
    } else this.bytes += chunk.length;
    events.write(chunk);
    if (events.isFlooded) return this.close(invalidReply('its event stream is full of noise'));
    if (this.done || this.notifications < NOTIFICATIONS_PER_TURN) return;
    this.openIntake().slowDown(this.notifications);
    this.notifications = 0;
  }

  private onEvent({ event = 'message', data }: EventSourceMessage): void {
    if (this.done) return;
    this.bytes = 0;
    this.exchange?.nextMessage();
    const bytes = Buffer.byteLength(data);
    if (bytes > this.endpoint.maxBytes) this.close(tooLarge(this.endpoint.maxBytes));
    else if (event === 'endpoint') this.listener.onEndpoint?.(data);
    else if (event !== 'message' || bytes === 0)
      this.notifications += 1 + bytes / BYTES_OF_A_NOTIFICATION;
    else this.admit(data, (parsed) => this.deliver(parsed, bytes) || this.onNoise(data));
  }

  /** Some servers open a stream before they look at the session, and then refuse it in plain text. */
  private onNoise(text: string): void {
    const { method, inSession } = this.request;
    const isFirst = this.notifications === 0 && this.listener.lastEventId === undefined;
    if (method === 'POST' && inSession && isFirst && saysSessionIsUnknown(text)) {
      this.close(this.refusal(text));
    } else this.events?.countNoise();
  }

  /** Runs `deliver` at once for a small message, and for a large one when there is room for it. */
  private admit(text: string, deliver: (parsed: unknown) => unknown): void {
    if (this.intake || text.length > SMALL_MESSAGE) this.openIntake().take(text, deliver);
    else deliver(parseMessages(text));
  }

  private openIntake(): MessageIntake {
    return (this.intake ??= new MessageIntake(
      this.endpoint.memory,
      this.exchange as Exchange,
      (error) => this.close(error),
    ));
  }

  /** Messages that still wait in the intake are delivered first. */
  private closeInOrder(error?: unknown): void {
    if (this.intake) this.intake.after(() => this.close(error));
    else this.close(error);
  }

  /** False if the text holds no JSON-RPC message. */
  private deliver(parsed: unknown, bytes: number): boolean {
    const messages = messagesIn(parsed);
    if (messages.length <= MAX_BATCH) for (const message of messages) this.pass(message, bytes);
    else this.close(invalidReply(`it is a batch of more than ${MAX_BATCH} messages`));
    return messages.length > 0;
  }

  private pass(message: JsonObject, bytes: number): void {
    if ('method' in message) this.notifications++;
    if (isTooDeepToRelay(message)) return;
    try {
      this.listener.onMessage(message, bytes);
    } catch {
      // The SDK overflows the stack on a deeply nested message. That is dropped like other noise,
      // since nothing above a decompressor's events would keep it from ending the process.
    }
  }

  private refused(): void {
    const { status, headers, token } = this;
    this.exchange?.abort();
    const refusal = this.refusal(this.body());
    const isChallenge =
      (status === 401 || status === 403) &&
      this.request.method !== 'DELETE' &&
      !refusal.sessionExpired;
    if (!isChallenge || this.reauthorizations++ >= MAX_REAUTHORIZATIONS) return this.close(refusal);

    this.exchange = undefined;
    this.status = this.bytes = 0;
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
    const redirect = redirectTarget((this.exchange as Exchange).request, headers);
    const response = { status, headers, body, redirect, inSession: this.request.inSession };
    return refusalOf(
      { ...response, keyAdvice: this.endpoint.keyAdvice, usesOAuth: !!endpoint.authorizer },
      endpoint.secrets(),
    );
  }

  private body(): string {
    const chunks = this.chunks;
    this.chunks = [];
    return UTF8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
  }

  private close(error?: unknown): void {
    if (this.done) return;
    this.abort();
    this.listener.onClose(error);
  }
}

function abort(exchange: McpExchange): void {
  exchange.abort();
}

function isComment(chunk: Buffer): boolean {
  return chunk[0] === 0x3a && chunk.at(-1) === 0x0a && !/^[^:\r\n]/m.test(chunk.toString('latin1'));
}
