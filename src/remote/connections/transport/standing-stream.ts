import { SECOND } from '../../../core/common/duration';
import { McpCatalogError } from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import type { ResponseHeaders } from '../../../core/outbound/exchange';
import { Reopener } from '../backoff';
import { OPENING_WAIT, type SessionListener } from '../sessions/session';
import type { HttpTransport } from './http-transport';
import type { ExchangeListener, McpExchange } from './mcp-exchange';
import { Refusal } from './refusal';

/** The statuses with which a server says that it has no such stream. */
const NOT_OFFERED = new Set([400, 404, 405, 406, 415, 422, 501]);
/** The status with which a server says that the session has its one stream already. */
const TAKEN = 409;
/**
 * The shorter wait for a server that is known to leave the GET unanswered. It only lets the GET
 * arrive before our next request.
 */
const HEAD_START = 25;

/** Streamable HTTP's GET stream, for messages that answer no request. It reopens itself. */
export class StandingStream implements ExchangeListener {
  lastEventId: string | undefined;
  retry: number | undefined;
  /** Resolves when the server has answered, or soon if it holds its headers back. */
  readonly ready: Promise<void>;

  private exchange: McpExchange | undefined;
  private readonly reopener = new Reopener();
  private stopWaiting: (() => void) | undefined;
  private everOpened = false;
  private isOpen = false;
  /** When the server last said that another replica has the stream, until we ask again. */
  private takenAt: number | undefined;
  private readonly createdAt = performance.now();

  constructor(
    private readonly transport: HttpTransport,
    private readonly listener: SessionListener,
  ) {
    this.ready = new Promise((resolve) => {
      const { endpoint } = transport;
      const giveUp = () => {
        endpoint.leavesStreamSilent = true;
        this.stopWaiting?.();
      };
      const timer = setTimeout(giveUp, endpoint.leavesStreamSilent ? HEAD_START : OPENING_WAIT);
      this.stopWaiting = () => {
        this.stopWaiting = undefined;
        clearTimeout(timer);
        resolve();
      };
    });
    this.open();
  }

  close(): void {
    this.stopWaiting?.();
    this.reopener.cancel();
    this.exchange?.abort();
    if (this.isOpen) this.transport.sharing?.onStreamClosed();
    this.isOpen = false;
    this.takenAt = undefined;
  }

  /** Asks again for a stream that another replica had, unless it was refused in the last `pause` ms. */
  retryIfTaken(pause = 0): void {
    if (this.takenAt === undefined || performance.now() - this.takenAt < pause) return;
    this.reopener.reset();
    this.open();
  }

  onOpen(_headers: ResponseHeaders, isStream: boolean): void {
    const isPrompt = performance.now() - this.createdAt < OPENING_WAIT;
    if (isPrompt) this.transport.endpoint.leavesStreamSilent = false;
    if (!isStream) return this.close();
    const mayHaveMissed = !this.stopWaiting && this.lastEventId === undefined;
    this.everOpened = this.isOpen = true;
    this.reopener.opened();
    this.stopWaiting?.();
    if (!mayHaveMissed) return;
    this.listener.onGap();
    this.transport.sharing?.onStreamGap();
  }

  onMessage(message: JsonObject, bytes: number): void {
    const { sharing } = this.transport;
    if (sharing) sharing.onStreamMessage(message, bytes);
    else this.transport.receive(message, bytes);
  }

  onClose(error?: unknown): void {
    this.stopWaiting?.();
    this.isOpen = false;
    if (error instanceof Refusal) {
      // A 404 means "no stream" at first, and "no session" once there has been one.
      if (this.everOpened && error.sessionExpired) return this.listener.onLost(this.transport);
      if (NOT_OFFERED.has(error.status) && this.lastEventId === undefined) return;
    }
    // The replica that has the stream passes its messages on.
    const isTaken = error instanceof Refusal && error.status === TAKEN;
    if (isTaken && this.transport.sharing?.hasPeers) this.takenAt = performance.now();
    else this.listener.onInterrupted();
    // Resuming would only replay the message that was too large, or an id that was refused.
    const refused = error instanceof McpCatalogError ? error : undefined;
    if (refused) this.lastEventId = undefined;
    const retryAfter = (refused?.details.retryAfter ?? 0) * SECOND;
    this.reopener.schedule(() => this.open(), Math.max(this.retry ?? 0, retryAfter));
  }

  private open(): void {
    this.takenAt = undefined;
    this.exchange = this.transport.stream(this);
    this.exchange.start();
  }
}
