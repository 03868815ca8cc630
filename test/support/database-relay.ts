import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/**
 * A relay to the database that can go silent, as a host does when it loses its network: for all
 * connections with `isSilent`, or for each one whose next query `silences` picks.
 */
export async function startRelay(databaseUrl) {
  const target = new URL(databaseUrl);
  const relay = { url: '', isSilent: false, silences: (_query: string) => false };
  const sockets = new Set();
  const server = createServer((client) => {
    const upstream = connect(Number(target.port || 5432), target.hostname);
    let isDead = false;
    client.on('data', (chunk) => (isDead ||= relay.silences(chunk.toString('latin1'))));
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.on('error', () => {}).on('close', () => to.destroy()));
      from.on('data', (chunk) => relay.isSilent || isDead || to.write(chunk));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => (sockets.forEach((socket) => socket.destroy()), void server.close());
  onTestFinished(stop);
  relay.url = Object.assign(new URL(target), { host: `127.0.0.1:${server.address().port}` }).href;
  return Object.assign(relay, { stop });
}
