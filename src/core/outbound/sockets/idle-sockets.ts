import { MINUTE } from '../../common/duration';
import type { HttpSocket } from './http-socket';
import { ASSUMED_IDLE_LIMIT, IdleLimit } from './idle-limit';
import { probe } from './probe';

export const MAX_WARM_SOCKETS = 8;

/**
 * How many probes in a row an origin's last socket gets, and each of its others. They bound what
 * one call can cost a server that has to be probed every second or two.
 */
const MAX_PROBES = 100;
const MAX_SPARE_PROBES = 15;

/** An older socket is replaced, so that a name which now points elsewhere is followed. */
const MAX_AGE = 10 * MINUTE;

/** The part of its idle limit after which a socket is probed or closed. */
const DUE_PART = 0.9;

/** One origin's unused sockets. Each is closed, or kept warm with a probe, before it gets unreliable. */
export class IdleSockets {
  /** The most recently used is last. */
  private readonly sockets: HttpSocket[] = [];
  private readonly limit: IdleLimit;
  private keepUntil = 0;
  private probing = 0;
  private timer: NodeJS.Timeout | undefined;
  private timerAt = Infinity;

  constructor(
    private readonly origin: URL,
    connect: () => Promise<HttpSocket>,
    private readonly openAnother: () => void,
  ) {
    this.limit = new IdleLimit(origin, connect);
  }

  get isEmpty(): boolean {
    return this.sockets.length + this.probing === 0;
  }

  /** Whether `keepFor` has been called, and `stopKeeping` has not. */
  get isKept(): boolean {
    return this.keepUntil > 0;
  }

  keepFor(time: number): void {
    const now = Date.now();
    if (now > this.keepUntil) this.limit.forget();
    this.keepUntil = now + time;
    this.limit.learn(now);
  }

  stopKeeping(): void {
    this.keepUntil = 0;
    this.limit.forget();
  }

  add(socket: HttpSocket): void {
    this.sockets.push(socket);
    this.wakeAt(this.dueAt(socket));
  }

  take(): HttpSocket | undefined {
    const { sockets } = this;
    for (let index = sockets.length - 1; index >= 0; index--) {
      if (this.isReliable(sockets[index]!)) return sockets.splice(index, 1)[0];
    }
    return undefined;
  }

  /** Whether a request that must not be repeated may be sent on this socket. */
  isReliable(socket: HttpSocket): boolean {
    return socket.isOpen && Date.now() - socket.heardAt < this.limitOf(socket);
  }

  onClosed(socket: HttpSocket): void {
    const index = this.sockets.indexOf(socket);
    if (index < 0) return;
    this.sockets.splice(index, 1);
    if (Date.now() - socket.heardAt > ASSUMED_IDLE_LIMIT) this.distrust();
  }

  private limitOf({ hasAnswered, heardAt }: HttpSocket): number {
    return hasAnswered && heardAt < this.keepUntil ? this.limit.value : ASSUMED_IDLE_LIMIT;
  }

  private dueAt(socket: HttpSocket): number {
    return socket.heardAt + this.limitOf(socket) * DUE_PART;
  }

  private wakeAt(time: number): void {
    if (time >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = time;
    this.timer = setTimeout(() => this.tend(), Math.max(time - Date.now(), 1)).unref();
  }

  private tend(): void {
    this.timerAt = Infinity;
    const now = Date.now();
    if (now >= this.keepUntil) this.limit.forget();
    const all = this.sockets.splice(0);
    let count = all.length + this.probing;
    for (const socket of all) {
      if (now < this.dueAt(socket)) this.add(socket);
      else if (now >= this.keepUntil || socket.probes >= maxProbes(socket, count)) {
        count--;
        socket.destroy();
      } else if (now - socket.openedAt > MAX_AGE) {
        socket.destroy();
        this.openAnother();
      } else void this.keepWarm(socket);
    }
  }

  /** The socket comes back through `add` if it is answered. */
  private async keepWarm(socket: HttpSocket): Promise<void> {
    socket.probes++;
    this.probing++;
    const isAlive = await probe(this.origin, socket);
    this.probing--;
    if (!isAlive) this.distrust();
  }

  /** A socket was lost sooner than it should have been, so the others may be lost too. */
  private distrust(): void {
    if (this.limit.value === ASSUMED_IDLE_LIMIT) return;
    this.limit.forget();
    this.wakeAt(Date.now());
  }
}

/** `count` is how many idle sockets its origin has. */
function maxProbes({ hasAnswered, capacity }: HttpSocket, count: number): number {
  if (count === 1) return MAX_PROBES;
  // An unused HTTP/1.1 socket was opened for a call that then found another free, and the next such
  // burst will need it. An unused HTTP/2 socket was opened before we knew that one is enough.
  const isNeeded = hasAnswered || capacity === 1;
  return isNeeded && count <= MAX_WARM_SOCKETS ? MAX_SPARE_PROBES : 0;
}
