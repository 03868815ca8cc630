import { type LookupFunction, type Socket, isIP, isIPv6 } from 'node:net';
import { type Dispatcher, buildConnector } from 'undici';
import { SECOND } from '../common/duration';
import { McpCatalogError } from '../common/errors';
import type { AddressGuard } from './address-guard';
import { hostOf, portOf } from './address-rules';
import { unreachable } from './http-errors';

export const DIAL_TIMEOUT = 10 * SECOND;

/** A company's HTTP proxy. */
export interface Proxy {
  url: URL;
  dispatcher: Dispatcher;
}

/** Opens sockets to one origin, to the very addresses that the guard has just checked. */
export function directConnector(origin: URL, guard: AddressGuard): buildConnector.connector {
  const lookup: LookupFunction = (_host, _options, callback) => {
    guard.resolve(origin).then(
      (addresses) => callback(null, addresses),
      (error: Error) => callback(error, []),
    );
  };
  const connect = buildConnector({ lookup, autoSelectFamily: true, timeout: DIAL_TIMEOUT });
  if (!isIP(hostOf(origin))) return connect;

  // Node does not call `lookup` for a literal address.
  return (options, callback) => {
    guard.resolve(origin).then(
      () => connect(options, callback),
      (error: Error) => callback(error, null),
    );
  };
}

/** Opens tunnels to one origin through the proxy. */
export function proxyConnector(
  origin: URL,
  guard: AddressGuard,
  proxy: Proxy,
): buildConnector.connector {
  const secure = buildConnector({ timeout: DIAL_TIMEOUT });
  return (options, callback) => {
    openTunnel(origin, guard, proxy).then(
      (httpSocket) =>
        origin.protocol === 'https:'
          ? secure({ ...options, httpSocket }, callback)
          : callback(null, httpSocket),
      (error: Error) => callback(error, null),
    );
  };
}

async function openTunnel(origin: URL, guard: AddressGuard, proxy: Proxy): Promise<Socket> {
  const host = await tunnelHost(origin, guard);
  const path = `${isIPv6(host) ? `[${host}]` : host}:${portOf(origin)}`;
  const headers: Record<string, string> = { host: path };
  const { username, password } = proxy.url;
  if (username) {
    const login = Buffer.from(decodeURIComponent(`${username}:${password}`));
    headers['proxy-authorization'] = `Basic ${login.toString('base64')}`;
  }

  const { socket, statusCode } = await proxy.dispatcher
    .connect({
      origin: proxy.url.origin,
      path,
      headers,
    })
    .catch((error: unknown) => {
      throw unreachable('the proxy', error);
    });
  if (statusCode === 200) return socket as Socket;
  socket.on('error', () => {}).destroy();
  throw new McpCatalogError(
    'server_unreachable',
    `The proxy answered HTTP ${statusCode} when asked for ${origin.host}. Check the proxy option, and that the proxy allows this host.`,
  );
}

/**
 * The host to ask the proxy for. Unless it is trusted, this is an address that we have checked,
 * since the proxy could resolve a name to a private address.
 */
async function tunnelHost(origin: URL, guard: AddressGuard): Promise<string> {
  if (guard.isAllowed(origin)) return hostOf(origin);
  try {
    return (await guard.resolve(origin))[0].address;
  } catch (error) {
    if (error instanceof McpCatalogError) throw error;
    throw new McpCatalogError(
      'server_unreachable',
      `The name ${origin.hostname} could not be resolved. If only the proxy knows it, add it to allowedPrivateHosts.`,
    );
  }
}
