import { SECOND } from '../../common/duration';
import { USER_AGENT } from '../../common/product';
import { Exchange, type OutboundRequest, type Sender } from '../exchange';
import type { HttpSocket } from './http-socket';

const PROBE_TIMEOUT = 5 * SECOND;
const MAX_PROBE_BYTES = 64 * 1024;

/**
 * Sends `OPTIONS /`, which asks for nothing and names no tenant, and says whether it was answered.
 * It restarts the idle timers of the server and of everything on the way, which an HTTP/2 ping or
 * a TCP keep-alive does not. A socket that fails is destroyed.
 */
export function probe(origin: URL, socket: HttpSocket): Promise<boolean> {
  const request: OutboundRequest = {
    origin: origin.origin,
    path: '/',
    method: 'OPTIONS',
    headers: ['user-agent', USER_AGENT],
    body: undefined,
    maxBytes: MAX_PROBE_BYTES,
    refusesRedirects: true,
  };
  return new Promise((resolve) => {
    let isWelcome = false;
    const end = (isAnswered: boolean) => {
      clearTimeout(timer);
      if (!isAnswered) socket.destroy();
      resolve(isAnswered);
    };
    const timer = setTimeout(end, PROBE_TIMEOUT, false).unref();
    const sender: Sender = {
      send: (...what) => (socket.isOpen ? socket.send(...what) : end(false)),
    };
    new Exchange(sender, request, {
      onHead: (status) => (isWelcome = status !== 429),
      onData() {},
      onEnd: () => end(isWelcome),
      onError: () => end(false),
    }).start();
  });
}
