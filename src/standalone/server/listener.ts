import { once } from 'node:events';
import { type RequestListener, type Server, createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { SECOND } from '../../core/common/duration';
import { messageOf } from '../../core/common/errors';
import { parseAddress } from '../../core/outbound/address-rules';

/** Longer than a load balancer's usual 60 s, so that it never reuses a connection as we close it. */
const KEEP_ALIVE = 65 * SECOND;
/** How long responses may take to finish being written, once open calls have ended. */
const CLOSE_GRACE = 2 * SECOND;
const EVERY_INTERFACE = new Map(Object.entries({ '0.0.0.0': '127.0.0.1', '::': '::1' }));

export interface Listener {
  server: Server;
  /** Where this machine reaches the server. */
  url: string;
  isLoopback: boolean;
}

export async function listen(
  host: string,
  port: number,
  handler?: RequestListener,
): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, handler).listen(port, host);
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      error.code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is in use. Stop what listens there, or choose another with --port or PORT.`
        : `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check HOST and PORT.`,
    );
  });
  const bound = server.address() as AddressInfo;
  const shown = EVERY_INTERFACE.get(bound.address) ?? host;
  return {
    server,
    url: `http://${isIPv6(shown) ? `[${shown}]` : shown}:${bound.port}`,
    isLoopback: parseAddress(bound.address)?.range() === 'loopback',
  };
}

export async function close(server: Server): Promise<void> {
  const timer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(timer);
}
