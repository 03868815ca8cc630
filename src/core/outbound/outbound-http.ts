import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { timerDelay } from '../common/duration';
import { misconfigured } from '../common/errors';
import { USER_AGENT } from '../common/product';
import { Settings } from '../options/settings';
import { AddressGuard } from './address-guard';
import { CompanyProxy } from './company-proxy';
import { directConnector } from './direct-connector';
import { Exchange, type OutboundRequest, type Receiver, type Sender, headerOf } from './exchange';
import { unreachable } from './http-errors';
import { bypassOf } from './proxy-bypass';
import { SocketPools } from './sockets/socket-pools';

export const MAX_FETCH_BYTES = 256 * 1024;

/** How long last requests, such as those that end sessions, may hold up a shutdown. */
const SHUTDOWN_GRACE = 250;

const BODILESS = new Set([204, 205, 304]);

/** Makes all outbound HTTP requests. Every socket that it opens has passed the address guard. */
@Injectable()
export class OutboundHttp implements OnApplicationShutdown {
  private readonly proxy: CompanyProxy | undefined;
  private readonly requests = this.createPools();
  // Long-lived streams get pools of their own, so that they do not use up the warm sockets.
  private readonly streams = this.createPools();
  private readonly shutdownHooks: (() => void)[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly guard: AddressGuard,
  ) {
    const bypasses = bypassOf(settings.noProxy);
    if (settings.proxy) this.proxy = new CompanyProxy(new URL(settings.proxy), bypasses, guard);
  }

  /** An exchange that is not yet started. Its owner aborts it at the deadline. */
  exchange(request: OutboundRequest, receiver: Receiver): Exchange {
    return new Exchange(this.routed(this.requests), request, receiver);
  }

  /** Creates an exchange whose response stays open, such as an event stream. */
  standingExchange(request: OutboundRequest, receiver: Receiver): Exchange {
    return new Exchange(this.routed(this.streams), request, receiver);
  }

  /**
   * Opens a socket to an https origin unless one is ready, and keeps its sockets open for
   * `keepWarm`. A request then takes one round trip, where a new socket would take three. Returns
   * false if `keepWarm` is 0.
   */
  warm(origin: string): boolean {
    const { keepWarm } = this.settings;
    if (keepWarm > 0) this.requests.warm(origin, keepWarm);
    return keepWarm > 0;
  }

  /**
   * `fetch` for small documents, within `connectionTimeout` and `MAX_FETCH_BYTES`. A redirect that
   * is not followed is returned as it is. It rejects with an `McpCatalogError`.
   */
  readonly fetch = async (input: string | URL, init?: RequestInit): Promise<Response> => {
    const url = new URL(input);
    if (url.protocol !== 'https:' && url.protocol !== 'http:') {
      throw misconfigured('Only http and https URLs are fetched.');
    }
    const { origin, pathname, search } = url;
    const request = new Request(origin, { ...init, signal: null });
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    if (!request.headers.get('user-agent')) request.headers.set('user-agent', USER_AGENT);
    const headers = [...request.headers].flat();
    const path = pathname + search;
    return this.collect(
      { origin, path, method: request.method, headers, body, maxBytes: MAX_FETCH_BYTES },
      init?.signal,
    ).catch((error: unknown) => {
      throw unreachable(origin, error);
    });
  };

  /**
   * Lets another provider send its last requests at shutdown, whether Nest stops that provider or
   * this one first.
   */
  beforeShutdown(hook: () => void): void {
    this.shutdownHooks.push(hook);
  }

  async onApplicationShutdown(): Promise<void> {
    for (const hook of this.shutdownHooks) hook();
    this.streams.destroy();
    const deadline = Date.now() + SHUTDOWN_GRACE;
    while (this.requests.isBusy && Date.now() < deadline) await sleep(5);
    this.requests.destroy();
    await this.proxy?.destroy();
  }

  private async collect(request: OutboundRequest, signal?: AbortSignal | null): Promise<Response> {
    signal?.throwIfAborted();
    const chunks: Buffer[] = [];
    const head = { status: 0, headers: new Headers() };
    let release = () => {};
    await new Promise<void>((onEnd, onError) => {
      const exchange = this.exchange(request, {
        onHead(status, headers) {
          head.status = status;
          for (const name in headers) head.headers.set(name, headerOf(headers, name) ?? '');
        },
        onData: (chunk) => chunks.push(chunk),
        onEnd,
        onError,
      });
      const giveUp = () => onError(new Error('it did not answer in time'));
      const timer = setTimeout(giveUp, timerDelay(this.settings.connectionTimeout));
      signal?.addEventListener('abort', giveUp);
      release = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        exchange.abort();
      };
      exchange.start();
    }).finally(() => release());
    return new Response(BODILESS.has(head.status) ? null : Buffer.concat(chunks), head);
  }

  private routed(pools: SocketPools): Sender {
    return this.proxy?.forwarding(pools) ?? pools;
  }

  private createPools(): SocketPools {
    return new SocketPools(
      (origin, allowH2) =>
        this.proxy?.connector(origin, allowH2) ?? directConnector(origin, this.guard, allowH2),
    );
  }
}
