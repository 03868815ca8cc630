import { CLIENT_NAMES } from '../clients/names.mjs';
import { verifyCallLog } from './echo.mjs';
import { versus } from './results.mjs';

export const ALL_CLIENTS = Object.keys(CLIENT_NAMES);

/** A process for each client. Ours gets a new database, and `close` checks its call log. */
export async function startClients(bench, ids = ALL_CLIENTS) {
  const database = await bench.database();
  const clients = [];
  for (const id of ids) {
    const child = await bench.launch('client', { peer: id !== 'ours' });
    await child.open(id, { database: { url: database.url } });
    clients.push({ name: CLIENT_NAMES[id], ours: id === 'ours', child });
  }
  const close = async () => {
    const ours = clients.find(({ ours }) => ours);
    await verifyCallLog(database, await ours.child.close());
  };
  return { clients, close };
}

/** Compares calls a second under each load, to a server that replies in JSON and one that streams. */
export async function* compareCalls(bench, loads, { ids, era = 'legacy' } = {}) {
  const echo = await bench.echoServer();
  const { clients, close } = await startClients(bench, ids);
  for (const reply of ['json', 'sse']) {
    const url = echo.url(reply, { era, reply, tools: 20 });
    for (const { child } of clients) {
      await child.connect([{ tenant: reply, name: 'server', url, era }], 20);
    }
    for (const { title, goal, ...load } of loads) {
      const work = `${title}, ${reply.toUpperCase()}`;
      const contenders = clients.map((client) => ({
        ...client,
        round: () => client.child.call({ seconds: bench.roundSeconds, ...load }),
      }));
      yield versus(work, await bench.compare(work, contenders), {
        unit: 'calls/s',
        goal: goal?.[reply] ?? goal,
      });
    }
  }
  await close();
}
