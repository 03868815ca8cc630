import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type OutgoingHttpHeaders,
  connect,
  constants,
} from 'node:http2';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../common/duration';
import type { Exchange, OutboundRequest } from '../exchange';
import { NotProcessed, connectionReset } from '../http-errors';
import { HttpSocket } from './http-socket';

const MAX_STREAMS = 100;

/** A request on a connection that has been silent for longer is sent with a ping. */
const PING_AFTER = SECOND;
const PING_TIMEOUT = 8 * SECOND;
const PING_GRACE = SECOND;

/** With HTTP/2's own window of 64 KiB, a server 40 ms away could send us only 1.6 MB a second. */
const STREAM_WINDOW = 2 * 1024 * 1024;
const CONNECTION_WINDOW = 8 * STREAM_WINDOW;

/** The codes that say that one side cannot work with the other's HTTP/2. */
const MISMATCHES = new Set<number | undefined>([
  constants.NGHTTP2_PROTOCOL_ERROR,
  constants.NGHTTP2_COMPRESSION_ERROR,
  constants.NGHTTP2_INADEQUATE_SECURITY,
  constants.NGHTTP2_HTTP_1_1_REQUIRED,
]);

/**
 * HTTP/2 on a socket that is already open. undici's own support is not used, because it sends POSTs
 * one after another.
 */
export class Http2Socket extends HttpSocket {
  private readonly session: ClientHttp2Session;
  /** The server has promised not to act on any stream with a higher id. */
  private lastAccepted = Infinity;
  /** One callback for each paused stream, which delivers its response if all of it has arrived. */
  private readonly rescues = new Set<() => void>();

  /**
   * `onMismatch` is called if HTTP/2 turns out not to work with this server. `openAnother` makes a
   * second connection to it.
   */
  constructor(
    origin: URL,
    private readonly socket: Socket,
    private readonly onMismatch: () => void,
    private readonly openAnother: () => Promise<HttpSocket>,
  ) {
    super();
    this.session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW },
      // Tenants take turns on a connection, and compression would mix one's keys with the next's headers.
      maxDeflateDynamicTableSize: 0,
    });
    this.session.setLocalWindowSize(CONNECTION_WINDOW);
    // When the connection ends, Node throws away what its streams have not yet read.
    const rescueAll = () => this.rescues.forEach((rescue) => rescue());
    socket.prependListener('error', rescueAll).prependListener('close', rescueAll);
    this.session
      .on('goaway', (code, lastAccepted) => {
        this.lastAccepted = lastAccepted;
        if (code) rescueAll();
        if (MISMATCHES.has(code)) onMismatch();
        this.owner?.onClosed(this);
      })
      .on('error', (error: NodeJS.ErrnoException) => {
        if (error.code === 'ERR_HTTP2_ERROR') onMismatch();
      })
      .once('close', () => this.owner?.onClosed(this));
  }

  get isOpen(): boolean {
    const { session } = this;
    return this.lastAccepted === Infinity && !session.closed && !session.destroyed;
  }

  get capacity(): number {
    return Math.min(this.session.remoteSettings.maxConcurrentStreams ?? 1, MAX_STREAMS);
  }

  destroy(): void {
    this.session.destroy();
    this.socket.destroy();
  }

  protected write(request: OutboundRequest, exchange: Exchange): void {
    let stream: ClientHttp2Stream;
    try {
      // With other streams under way, the answer to a ping could be stuck behind their data.
      if (this.running === 1 && request.method === 'POST' && Date.now() - this.heardAt > PING_AFTER)
        this.closeIfDead();

      stream = this.session.request(headersOf(request), { endStream: request.body === undefined });
    } catch (error) {
      return exchange.onResponseError(undefined, error as Error);
    }
    const flow = {
      abort: () => {
        stream.close(constants.NGHTTP2_CANCEL);
        // A stream that has arrived whole would otherwise wait for ever to be read.
        stream.destroy();
      },
      pause: () => {
        stream.pause();
        if (!isOver) this.rescues.add(rescue);
      },
      resume: () => void stream.resume(),
    };
    let hasHead = false;
    let isOver = false;
    let isRescued = false;
    const rescue = () => {
      if (!stream.closed || stream.destroyed) return;
      while (stream.read() !== null);
      isRescued = true;
      end();
    };
    const end = () => {
      if (isOver) return;
      isOver = true;
      this.rescues.delete(rescue);
      // Node also ends a stream that was cut off.
      if (hasHead && (stream.readableEnded || isRescued) && !stream.rstCode)
        exchange.onResponseEnd();
      else exchange.onResponseError(flow, this.failureOf(stream, hasHead));
      stream.destroy();
    };
    stream
      .on('response', (headers) => {
        hasHead = true;
        this.heardAt = Date.now();
        const { ':status': status = 0, ...others } = headers;
        exchange.onResponseStart(flow, status, others);
      })
      .on('data', (chunk: Buffer) => exchange.onResponseData(flow, chunk))
      .on('end', end)
      .on('close', end)
      .on('error', end);
    exchange.onRequestStart(flow);
    if (request.body !== undefined && !stream.closed) stream.end(request.body);
  }

  /**
   * A server that a tool keeps busy answers no ping either. So the connection counts as dead only
   * if the server meanwhile accepts a new one.
   */
  private closeIfDead(): void {
    let isSettled = false;
    const judge = async () => {
      (await this.openAnother()).destroy();
      await sleep(PING_GRACE, undefined, { ref: false });
      if (!isSettled) this.destroy();
    };
    const timer = setTimeout(() => void judge().catch(() => {}), PING_TIMEOUT).unref();
    this.session.ping(() => {
      isSettled = true;
      clearTimeout(timer);
    });
  }

  private failureOf({ id = 0, rstCode }: ClientHttp2Stream, hasHead: boolean): Error {
    if (MISMATCHES.has(rstCode)) {
      this.onMismatch();
      this.session.close();
    }
    const isRefused = rstCode === constants.NGHTTP2_REFUSED_STREAM || id > this.lastAccepted;
    return isRefused && !hasHead ? new NotProcessed() : connectionReset();
  }
}

function headersOf({ method, path, headers, body }: OutboundRequest): OutgoingHttpHeaders {
  const all: OutgoingHttpHeaders = { __proto__: null as never, ':method': method, ':path': path };
  for (let index = 0; index < headers.length; index += 2) {
    const name = headers[index]!.toLowerCase();
    const value = headers[index + 1]!;
    all[name] = name in all ? [all[name] as string | string[], value].flat() : value;
  }
  if (body !== undefined) all['content-length'] = Buffer.byteLength(body);
  return all;
}
