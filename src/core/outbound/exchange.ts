import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { NotProcessed, proxyRefused, tooLarge } from './http-errors';

const MAX_REDIRECTS = 3;
/** How often a request is sent again after HTTP/2 has proved that the server did not take it. */
const MAX_RESENDS = 3;

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface OutboundRequest {
  origin: string;
  /** The path and query. It changes when a redirect is followed. */
  path: string;
  method: string;
  /** Names and values, alternating. */
  headers: string[];
  body: string | Buffer | undefined;
  /** The most decoded bytes in the response, or in each message of a stream. */
  maxBytes: number;
  /** If true, even a redirect within the origin is returned as it is. */
  refusesRedirects?: boolean;
  /**
   * Only requests of one group are on an HTTP/2 connection at the same time, so that one tenant's
   * request cannot break it for another's. A request without a group has its connection to itself.
   */
  group?: object;
}

/** Sends a request on some socket, and reports the response or the failure to its exchange. */
export interface Sender {
  send(request: OutboundRequest, exchange: Exchange): void;
}

/** Controls a response that is being read. */
interface Flow {
  abort(reason: Error): void;
  pause(): void;
  resume(): void;
}

/**
 * Gets one `onEnd` or `onError`, and nothing at all after `Exchange.abort`. What it throws while it
 * takes in a response comes back to it as `onError`.
 */
export interface Receiver {
  onHead(status: number, headers: ResponseHeaders): void;
  onData(chunk: Buffer): void;
  onEnd(): void;
  onError(error: Error): void;
}

export function headerOf(headers: ResponseHeaders, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}

/** Where a response redirects to, if it does. */
export function redirectTarget(
  request: OutboundRequest,
  headers: ResponseHeaders,
): URL | undefined {
  const location = headerOf(headers, 'location');
  const base = request.origin + request.path;
  return location && URL.canParse(location, base) ? new URL(location, base) : undefined;
}

/**
 * One request and its response, decoded and capped, with same-origin 307 and 308 followed. It
 * uses callbacks, not streams or signals, which would cost more than the rest of a tool call.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  /** False for as long as the server cannot have acted on the request. */
  sent = false;
  /** The socket that carries it at the moment. */
  socket: { release(isAnswered: boolean): void } | undefined;
  private done = false;
  private bytes = 0;
  private resends = 0;
  private redirects = 0;
  private controller: Flow | undefined;
  private decoder: Transform | undefined;
  private movedTo: string | undefined;

  constructor(
    private readonly sender: Sender,
    readonly request: OutboundRequest,
    private readonly receiver: Receiver,
  ) {}

  get isOver(): boolean {
    return this.done;
  }

  start(): void {
    this.sender.send(this.request, this);
  }

  /** Starts the count towards `maxBytes` again, between the messages of a stream. */
  nextMessage(): void {
    this.bytes = 0;
  }

  /** Stops reading the response, so that the server has to wait, until `resume`. */
  pause(): void {
    (this.decoder ?? this.controller)?.pause();
  }

  resume(): void {
    if (!this.done) (this.decoder ?? this.controller)?.resume();
  }

  abort(): void {
    if (this.done) return;
    this.done = true;
    this.decoder?.destroy();
    this.controller?.abort(new Error('The request was abandoned.'));
  }

  onRequestStart(controller: Flow): void {
    this.controller = controller;
    if (this.done) controller.abort(new Error('The request was abandoned.'));
    else this.sent = true;
  }

  onResponseStart(controller: Flow, status: number, headers: ResponseHeaders): void {
    if (this.done) return;
    if (status < 200 || ((status === 307 || status === 308) && this.follows(headers))) return;
    if (status === 407) {
      // Only a proxy asks for this login, so the request has not reached the server.
      this.sent = false;
      return this.fail(proxyRefused(status, new URL(this.request.origin).host));
    }
    const encoding = headerOf(headers, 'content-encoding');
    this.decoder = encoding ? DECODERS.get(encoding.toLowerCase())?.() : undefined;
    this.decoder
      ?.on('data', (chunk: Buffer) => this.deliver(chunk))
      .on('drain', () => controller.resume())
      .on('end', () => this.finish())
      .on('error', (error) => this.fail(error));
    try {
      this.receiver.onHead(status, headers);
    } catch (error) {
      this.fail(error as Error);
    }
  }

  onResponseData(controller: Flow, chunk: Buffer): void {
    if (this.done) return;
    if (!this.decoder) this.deliver(chunk);
    else if (!this.decoder.write(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    this.leaveSocket(true);
    if (this.done) return;
    if (this.movedTo !== undefined) {
      this.request.path = this.movedTo;
      this.movedTo = undefined;
      this.bytes = 0;
      this.start();
    } else if (this.decoder) this.decoder.end();
    else this.finish();
  }

  onResponseError(_controller: Flow | undefined, error: Error): void {
    this.leaveSocket(false);
    if (!(error instanceof NotProcessed) || this.done) return this.fail(error);
    const wasRefused = this.sent;
    this.sent = false;
    if (wasRefused && ++this.resends > MAX_RESENDS) this.fail(error);
    else this.start();
  }

  private leaveSocket(isAnswered: boolean): void {
    const { socket } = this;
    this.controller = this.socket = undefined;
    socket?.release(isAnswered);
  }

  private follows(headers: ResponseHeaders): boolean {
    if (this.request.refusesRedirects) return false;
    const target = redirectTarget(this.request, headers);
    if (target?.origin !== this.request.origin || ++this.redirects > MAX_REDIRECTS) return false;
    this.movedTo = target.pathname + target.search;
    this.sent = false;
    return true;
  }

  private deliver(chunk: Buffer): void {
    if (this.done) return;
    this.bytes += chunk.length;
    try {
      if (this.movedTo === undefined) this.receiver.onData(chunk);
    } catch (error) {
      this.fail(error as Error);
    }
    if (this.bytes > this.request.maxBytes) this.fail(tooLarge(this.request.maxBytes));
  }

  private finish(): void {
    if (this.done) return;
    this.done = true;
    try {
      this.receiver.onEnd();
    } catch (error) {
      this.receiver.onError(error as Error);
    }
  }

  private fail(error: Error): void {
    if (this.done) return;
    this.abort();
    this.receiver.onError(error);
  }
}
