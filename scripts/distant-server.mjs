// A server on loopback that behaves as a distant one: it speaks TLS behind a relay that delays
// every packet, and it drops idle sockets in one of the ways that servers and networks do.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';

/**
 * - `announced`: the server names its limit in `Keep-Alive`, or sends GOAWAY.
 * - `closed`: the socket is closed without a word before.
 * - `reset`: a NAT forgets it, and answers the next packet with a reset.
 * - `silent`: a NAT forgets it, and swallows whatever comes.
 */
export const IDLE_ENDINGS = ['announced', 'closed', 'reset', 'silent'];

/** A throwaway key and its certificate , as one PEM text. */
export function makeCertificate(names = 'DNS:localhost,IP:127.0.0.1') {
  const options = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1 -subj /CN=localhost -addext subjectAltName=${names}`;
  return execFileSync('openssl', options.split(' '), { encoding: 'utf8', stdio: 'pipe' });
}

/** Returns `{ origin, server, sockets, close }`. `sockets` counts those opened and still open. */
export async function listenFarAway(handler, options) {
  const { pem, http2 = false, roundTrip = 40, idleLimit = 60_000, ending = 'closed' } = options;
  const announced = ending === 'announced' ? idleLimit : 0;
  const tls = { key: pem, cert: pem };
  const server = http2
    ? createSecureServer({ ...tls, allowHTTP1: true, settings: options.serverSettings }, handler)
    : createHttpsServer(tls, handler);
  server.keepAliveTimeout = announced;
  server.on('session', (session) => {
    session.on('error', () => {}).setTimeout(announced, () => session.close());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const open = new Set();
  const sockets = { opened: 0, open };
  const relay = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    sockets.opened++;
    open.add(client.once('close', () => open.delete(client)));
    const upstream = connect({ ...server.address(), host: '127.0.0.1', noDelay: true });
    join(client, upstream, { roundTrip, idleLimit: announced ? Infinity : idleLimit, ending });
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');

  const close = () => {
    for (const socket of open) socket.destroy();
    relay.close();
    server.close();
  };
  return { origin: `https://127.0.0.1:${relay.address().port}`, server, sockets, close };
}

function join(client, upstream, { roundTrip, idleLimit, ending }) {
  let isForgotten = false;
  const toClient = delayLine(roundTrip / 2);
  // The relay accepts at once, so the first bytes also wait for TCP's handshake.
  const toServer = delayLine(roundTrip / 2, performance.now() + roundTrip);
  const forget = () => {
    isForgotten = true;
    upstream.destroy();
    if (ending === 'closed') toClient(() => client.end());
  };
  const idle = idleLimit < Infinity ? setTimeout(forget, idleLimit).unref() : undefined;

  client.on('data', (chunk) =>
    toServer(() => {
      if (!isForgotten) return (idle?.refresh(), upstream.write(chunk));
      if (ending === 'reset') toClient(() => client.destroyed || client.resetAndDestroy());
    }),
  );
  upstream.on('data', (chunk) => {
    idle?.refresh();
    toClient(() => client.write(chunk));
  });
  upstream.on('close', () => isForgotten || toClient(() => client.end()));
  client.on('end', () => toServer(() => client.destroy()));
  client.on('close', () => (clearTimeout(idle), upstream.destroy()));
  for (const socket of [client, upstream]) socket.on('error', () => {});
}

/** Runs each step `delay` after it is given, in order, and none of them before `opensAt` and that. */
function delayLine(delay, opensAt = 0) {
  const steps = [];
  const wait = (until) => setTimeout(next, Math.max(until - performance.now(), 0));
  const next = () => {
    while (steps[0]?.at <= performance.now()) steps.shift().step();
    if (steps.length > 0) wait(steps[0].at);
  };
  return (step) => {
    const at = Math.max(performance.now(), opensAt) + delay;
    if (steps.push({ at, step }) === 1) wait(at);
  };
}
