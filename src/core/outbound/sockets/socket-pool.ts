import type { Exchange, OutboundRequest, Sender } from '../exchange';
import type { HttpSocket, SocketOwner } from './http-socket';
import { IdleSockets } from './idle-sockets';

interface Waiter {
  request: OutboundRequest;
  exchange: Exchange;
}

/** The sockets to one origin. It opens as many as the requests under way need. */
export class SocketPool implements Sender, SocketOwner {
  private readonly sockets = new Set<HttpSocket>();
  private readonly idle: IdleSockets;
  /** For each group of requests, the HTTP/2 socket that its next request may join. */
  private readonly shared = new Map<object | undefined, HttpSocket>();
  private waiting: Waiter[] = [];
  private opening = 0;
  /** Whether the last socket that was opened can carry several requests at once. */
  private multiplexes = false;
  private isDestroyed = false;

  /** `onUnused` is called when there is nothing left to keep. */
  constructor(
    origin: URL,
    private readonly connect: () => Promise<HttpSocket>,
    private readonly onUnused: () => void,
  ) {
    this.idle = new IdleSockets(origin, connect, () => this.open());
  }

  get isBusy(): boolean {
    return this.waiting.length > 0 || [...this.sockets].some(({ running }) => running > 0);
  }

  send(request: OutboundRequest, exchange: Exchange): void {
    if (this.sendNow(request, exchange)) return;
    const isAwaited = (other: Waiter) => other.request.group === request.group;
    const canJoin = this.multiplexes && request.group && this.waiting.some(isAwaited);
    this.waiting.push({ request, exchange });
    if (!canJoin && this.opening < this.waiting.length) this.open();
  }

  /** Has a socket ready for a request that is about to come, and keeps sockets for `time`. */
  warm(time: number): void {
    this.idle.keepFor(time);
    if (this.opening === 0 && this.shared.size === 0 && this.idle.isEmpty) this.open();
  }

  /** Lets idle sockets close again. */
  cool(): void {
    this.idle.stopKeeping();
    this.reportIfUnused();
  }

  destroy(): void {
    this.isDestroyed = true;
    this.idle.stopKeeping();
    this.failWaiters(new Error('the application is shutting down'), 0);
    for (const socket of this.sockets) socket.destroy();
  }

  onEnded(socket: HttpSocket): void {
    if (socket.running > 0) return;
    if (this.shared.get(socket.group) === socket) this.shared.delete(socket.group);
    socket.group = undefined;
    if (!socket.isOpen) return this.onClosed(socket);
    this.idle.add(socket);
    if (this.waiting.length > 0) this.serveWaiters();
  }

  onClosed(socket: HttpSocket): void {
    if (socket.running > 0 || !this.sockets.delete(socket)) return;
    this.idle.onClosed(socket);
    socket.destroy();
    this.reportIfUnused();
  }

  private sendNow(request: OutboundRequest, exchange: Exchange): boolean {
    const { group } = request;
    let socket = this.shared.get(group);
    if (!socket || socket.running >= socket.capacity || !this.idle.isReliable(socket)) {
      socket = this.idle.take();
      if (!socket) return false;
      socket.group = group;
      if (group && socket.capacity > 1) this.shared.set(group, socket);
    }
    socket.probes = 0;
    socket.send(request, exchange);
    return true;
  }

  private serveWaiters(): void {
    const waiting = this.waiting;
    this.waiting = [];
    const left = waiting.filter(
      ({ request, exchange }) => !exchange.isOver && !this.sendNow(request, exchange),
    );
    this.waiting.unshift(...left);
  }

  private open(): void {
    if (this.isDestroyed) return;
    this.opening++;
    this.connect().then(
      (socket) => {
        this.opening--;
        if (this.isDestroyed) return socket.destroy();
        this.multiplexes = socket.capacity > 1;
        socket.owner = this;
        this.sockets.add(socket);
        this.onEnded(socket);
        // Those who waited for this socket may not all have fitted on it.
        if (this.opening === 0)
          for (const { request, exchange } of this.waiting.splice(0)) this.send(request, exchange);
      },
      (error: Error) => {
        this.failWaiters(error, --this.opening);
        this.reportIfUnused();
      },
    );
  }

  private failWaiters(error: Error, spared: number): void {
    const failed = this.waiting.splice(0, Math.max(this.waiting.length - spared, 0));
    for (const { exchange } of failed) exchange.onResponseError(undefined, error);
  }

  private reportIfUnused(): void {
    if (this.sockets.size === 0 && this.opening === 0 && !this.idle.isKept) this.onUnused();
  }
}
