import { type Socket, isIPv6 } from 'node:net';
import { unescape } from 'node:querystring';
import { Pool, buildConnector } from 'undici';
import { McpCatalogError } from '../common/errors';
import { USER_AGENT } from '../common/product';
import type { AddressGuard } from './address-guard';
import { hostOf, portOf } from './address-rules';
import { DIAL_TIMEOUT } from './direct-connector';
import type { Sender } from './exchange';
import { proxyRefused, unreachable } from './http-errors';
import type { Bypass } from './proxy-bypass';

/**
 * The HTTP proxy of the `proxy` option. https goes through a tunnel. Plain http is handed to the
 * proxy one request at a time, because most proxies open tunnels only to port 443.
 */
export class CompanyProxy {
  private readonly tunnels: Pool;
  private readonly login: Record<string, string> = {};
  private readonly dial = buildConnector({ timeout: DIAL_TIMEOUT });

  constructor(
    private readonly url: URL,
    private readonly bypasses: Bypass,
    private readonly guard: AddressGuard,
  ) {
    this.tunnels = new Pool(url.origin, { headersTimeout: DIAL_TIMEOUT });
    if (!url.username) return;
    const login = Buffer.from(unescape(`${url.username}:${url.password}`));
    this.login['proxy-authorization'] = `Basic ${login.toString('base64')}`;
  }

  /** Opens the sockets for one origin. Undefined for an origin that bypasses the proxy. */
  connector(origin: URL, allowH2: boolean): buildConnector.connector | undefined {
    if (this.bypasses(origin)) return undefined;
    if (origin.protocol === 'http:') return this.dialProxy;
    const secure = buildConnector({ allowH2, timeout: DIAL_TIMEOUT });
    return (options, callback) => {
      this.openTunnel(origin).then(
        (httpSocket) => secure({ ...options, httpSocket }, callback),
        (error: Error) => callback(error, null),
      );
    };
  }

  /** Gives a plain http request the whole URL for its path, which is how a proxy is told where it goes. */
  forwarding(next: Sender): Sender {
    const send: Sender['send'] = (request, exchange) => {
      const origin = new URL(request.origin);
      if (origin.protocol !== 'http:' || this.bypasses(origin)) return next.send(request, exchange);
      const headers = [...request.headers, ...Object.entries(this.login).flat()];
      const sendTo = (host: string) =>
        next.send({ ...request, path: `http://${host}${request.path}`, headers }, exchange);
      // It is sent without an await, so that a shutdown which has just made it also waits for it.
      if (this.guard.isAllowed(origin)) return sendTo(origin.host);
      this.checkedAddress(origin).then(
        (address) => sendTo(withPort(address, origin)),
        (error: Error) => exchange.onResponseError(undefined, error),
      );
    };
    return { send };
  }

  destroy(): Promise<void> {
    return this.tunnels.destroy();
  }

  private readonly dialProxy: buildConnector.connector = (_options, callback) => {
    const { protocol, host, port } = this.url;
    this.dial({ protocol, host, port, hostname: hostOf(this.url) }, (error, socket) =>
      error ? callback(unreachable('the proxy', error), null) : callback(null, socket),
    );
  };

  private async openTunnel(origin: URL): Promise<Socket> {
    const host = this.guard.isAllowed(origin) ? hostOf(origin) : await this.checkedAddress(origin);
    const path = withPort(host, origin);
    const headers = { host: path, 'user-agent': USER_AGENT, ...this.login };
    const { socket, statusCode } = await this.tunnels
      .connect({ path, headers })
      .catch((error: unknown) => {
        throw unreachable('the proxy', error);
      });
    if (statusCode === 200) return socket as Socket;
    socket.on('error', () => {}).destroy();
    throw proxyRefused(statusCode, origin.host);
  }

  /**
   * The proxy is given a host's name only if `allowedPrivateHosts` has it. It could resolve any other
   * name to a private address, so it is given an address that we have checked.
   */
  private async checkedAddress(origin: URL): Promise<string> {
    try {
      return (await this.guard.resolve(origin))[0].address;
    } catch (error) {
      if (error instanceof McpCatalogError) throw error;
      throw new McpCatalogError(
        'server_unreachable',
        `The name ${origin.hostname} could not be resolved. If only the proxy knows it, add it to allowedPrivateHosts.`,
      );
    }
  }
}

function withPort(host: string, origin: URL): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${portOf(origin)}`;
}
