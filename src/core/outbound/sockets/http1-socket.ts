import type { Socket } from 'node:net';
import { Client } from 'undici';
import { MINUTE } from '../../common/duration';
import type { Exchange, OutboundRequest } from '../exchange';
import { NotProcessed } from '../http-errors';
import { HttpSocket } from './http-socket';

/** How much earlier than a server's `Keep-Alive` header says an idle socket is closed. */
const KEEP_ALIVE_MARGIN = 500;

/** HTTP/1.1 on a socket that is already open, one request at a time. */
export class Http1Socket extends HttpSocket {
  readonly capacity = 1;
  private readonly client: Client;
  private isHandedOver = false;

  constructor(
    origin: URL,
    private readonly socket: Socket,
  ) {
    super();
    // Until undici reads the socket, anything that arrives, such as a 408, means that the server is closing it.
    const refuse = () => socket.destroy();
    socket.on('readable', refuse).once('close', () => this.owner?.onClosed(this));
    this.client = new Client(origin, {
      // undici would not go on after a callback in the same tick.
      connect: (_options, callback) =>
        queueMicrotask(() => {
          // It asks a second time if the socket closed before a request was written to it.
          if (this.isHandedOver || socket.destroyed) return callback(new NotProcessed(), null);
          this.isHandedOver = true;
          callback(null, socket.off('readable', refuse));
        }),
      // Deadlines belong to the owner of an exchange: a stream may rightly be silent for hours.
      headersTimeout: 0,
      bodyTimeout: 0,
      // The pool closes idle sockets, long before this.
      keepAliveTimeout: 10 * MINUTE,
      keepAliveTimeoutThreshold: KEEP_ALIVE_MARGIN,
    });
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  destroy(): void {
    void this.client.destroy();
    this.socket.destroy();
  }

  protected write(request: OutboundRequest, exchange: Exchange): void {
    this.client.dispatch(request, exchange);
  }
}
