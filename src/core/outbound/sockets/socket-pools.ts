import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { buildConnector } from 'undici';
import { HOUR } from '../../common/duration';
import { hostOf } from '../address-rules';
import type { Exchange, OutboundRequest, Sender } from '../exchange';
import type { HttpSocket } from './http-socket';
import { Http1Socket } from './http1-socket';
import { Http2Socket } from './http2-socket';
import { SocketPool } from './socket-pool';

const MAX_WARM_ORIGINS = 200;

/** Makes what opens the sockets to one origin. It must pass them through the address guard. */
export type ConnectorFactory = (origin: URL, allowH2: boolean) => buildConnector.connector;

/** A pool of sockets for each origin that is in use. */
export class SocketPools implements Sender {
  private readonly pools = new Map<string, SocketPool>();
  private readonly warmPools = new LRUCache<string, SocketPool>({
    max: MAX_WARM_ORIGINS,
    dispose: (pool) => pool.cool(),
  });
  /** The origins that offer an HTTP/2 which did not work. */
  private readonly needHttp1 = new LRUCache<string, true>({ max: 10_000, ttl: HOUR });
  private isDestroyed = false;

  constructor(private readonly connectorFor: ConnectorFactory) {}

  get isBusy(): boolean {
    return [...this.pools.values()].some(({ isBusy }) => isBusy);
  }

  send(request: OutboundRequest, exchange: Exchange): void {
    if (!this.isDestroyed) this.poolOf(request.origin).send(request, exchange);
    else exchange.onResponseError(undefined, new Error('the application is shutting down'));
  }

  warm(origin: string, time: number): void {
    if (this.isDestroyed) return;
    const pool = this.poolOf(origin);
    this.warmPools.set(origin, pool);
    pool.warm(time);
  }

  destroy(): void {
    this.isDestroyed = true;
    for (const pool of this.pools.values()) pool.destroy();
  }

  private poolOf(origin: string): SocketPool {
    let pool = this.pools.get(origin);
    if (pool) return pool;
    const url = new URL(origin);
    pool = new SocketPool(url, this.opener(url), () => this.pools.delete(origin));
    this.pools.set(origin, pool);
    return pool;
  }

  private opener(url: URL): () => Promise<HttpSocket> {
    const { origin, protocol, host, port } = url;
    const address = { protocol, host, port, hostname: hostOf(url) };
    // A connector is kept, since it holds the TLS session that makes the next handshake cheaper.
    let offeringBoth: buildConnector.connector | undefined;
    const open = async (): Promise<HttpSocket> => {
      const connector = this.needHttp1.has(origin)
        ? this.connectorFor(url, false)
        : (offeringBoth ??= this.connectorFor(url, true));
      const socket = await new Promise<Socket>((resolve, reject) => {
        connector(address, (error, opened) => (error ? reject(error) : resolve(opened)));
      });
      return (socket as TLSSocket).alpnProtocol === 'h2'
        ? new Http2Socket(url, socket, () => this.needHttp1.set(origin, true), open)
        : new Http1Socket(url, socket);
    };
    return open;
  }
}
