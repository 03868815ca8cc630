import type { Exchange, OutboundRequest, Sender } from '../exchange';

/** Is told what becomes of a socket. */
export interface SocketOwner {
  /** One of its exchanges has ended. */
  onEnded(socket: HttpSocket): void;
  /** It takes no more requests. Those under way may still finish. */
  onClosed(socket: HttpSocket): void;
}

/** One open connection to an origin, of either HTTP version. */
export abstract class HttpSocket implements Sender {
  readonly openedAt = Date.now();
  /**
   * When the server last proved that the connection works. It is the wall clock, because that goes
   * on while a machine sleeps or a container is frozen.
   */
  heardAt = this.openedAt;
  hasAnswered = false;
  /** How many exchanges are under way. */
  running = 0;
  /** How many probes it has sent since its last real request. */
  probes = 0;
  /** The `group` of the requests under way. */
  group: object | undefined;
  owner: SocketOwner | undefined;

  abstract readonly isOpen: boolean;
  /** How many exchanges it can carry at once. */
  abstract readonly capacity: number;

  send(request: OutboundRequest, exchange: Exchange): void {
    this.running++;
    exchange.socket = this;
    this.write(request, exchange);
  }

  /** The exchange calls this once for each `send`. */
  release(isAnswered: boolean): void {
    this.running--;
    if (isAnswered) {
      this.hasAnswered = true;
      this.heardAt = Date.now();
    }
    this.owner?.onEnded(this);
  }

  /** Fails whatever is under way. */
  abstract destroy(): void;

  protected abstract write(request: OutboundRequest, exchange: Exchange): void;
}
