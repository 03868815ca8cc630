import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Agent, type Dispatcher, Pool } from 'undici';
import { timerDelay } from '../common/duration';
import { misconfigured } from '../common/errors';
import { USER_AGENT } from '../common/product';
import { Settings } from '../options/settings';
import { AddressGuard } from './address-guard';
import { CompanyProxy } from './company-proxy';
import { directConnector } from './direct-connector';
import { Exchange, type OutboundRequest, type Receiver, headerOf } from './exchange';
import { unreachable } from './http-errors';
import { bypassOf } from './proxy-bypass';

export const MAX_FETCH_BYTES = 256 * 1024;

/** How long last requests, such as those that end sessions, may hold up a shutdown. */
const SHUTDOWN_GRACE = 250;

/**
 * How long an idle socket is kept if the server does not say. Some close theirs after 2 s, and a
 * call that crosses that close on the wire is lost, since it must not be sent twice.
 */
const IDLE_SOCKET_LIFE = 1500;

const BODILESS = new Set([204, 205, 304]);

/** Makes all outbound HTTP requests. Every socket that it opens has passed the address guard. */
@Injectable()
export class OutboundHttp implements OnApplicationShutdown {
  private readonly proxy: CompanyProxy | undefined;
  private readonly requests = this.createAgent();
  // Long-lived streams get pools of their own, because undici searches all of a pool's sockets for
  // a free one, and these are never free.
  private readonly streams = this.createAgent();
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
    await this.streams.destroy();
    const deadline = Date.now() + SHUTDOWN_GRACE;
    const isBusy = () => Object.values(this.requests.stats).some(({ size }) => size > 0);
    while (isBusy() && Date.now() < deadline) await sleep(5);
    await Promise.all([this.requests.destroy(), this.proxy?.destroy()]);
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

  private routed(agent: Agent): Dispatcher {
    return this.proxy ? agent.compose(this.proxy.forwarding) : agent;
  }

  private createAgent(): Agent {
    return new Agent({
      factory: (origin) => {
        const url = new URL(origin);
        const connect = this.proxy?.connector(url) ?? directConnector(url, this.guard);
        // Deadlines belong to the owner of an exchange: a stream may rightly be silent for hours.
        return new Pool(url, {
          connect,
          headersTimeout: 0,
          bodyTimeout: 0,
          keepAliveTimeout: IDLE_SOCKET_LIFE,
        });
      },
    });
  }
}
