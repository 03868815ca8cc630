import { CLIENT_NAMES } from '../clients/names.mjs';
import { ALL_CLIENTS, startClients } from '../harness/clients.mjs';
import { TOOLS_EACH, manyServers, tenantsOf } from '../harness/fleet.mjs';

import { formatNumber, versus } from '../harness/results.mjs';

const PEERS = ALL_CLIENTS.filter((id) => id !== 'ours');

/** A tenant's saves share transactions if they come together, and cannot if tenants take turns. */
const CASES = [
  { title: 'JSON', reply: 'json', order: () => 0 },
  { title: 'SSE', reply: 'sse', order: () => 0 },
  {
    title: 'JSON, tenants taking turns',
    reply: 'json',
    order: (a, b) => a.name.localeCompare(b.name),
  },
];

/**
 * A peer connects to each server and lists its tools. Our clock runs from the first `save`, in an
 * application that is running, until `list` gives every tenant all its tools. Both get 32 at a time.
 */
export async function* onboarding(bench) {
  const count = bench.quick ? 100 : 1000;
  const echo = await bench.echoServer();
  const host = await bench.launch('host');
  await host.start({ database: { url: (await bench.database()).url } });
  const { clients } = await startClients(bench, PEERS);
  let batches = 0;

  for (const { title, reply, order } of CASES) {
    const newServers = () =>
      manyServers(echo, {
        label: `batch${++batches}`,
        count,
        perTenant: 20,
        behaviour: () => ({ reply }),
      }).sort(order);
    const peers = clients.map((peer) => ({
      ...peer,
      round: async () => {
        const { seconds, cpu } = await peer.child.connect(newServers(), TOOLS_EACH);
        await peer.child.disconnect();
        return { value: seconds * 1000, cpu };
      },
    }));
    const round = async () => {
      const servers = newServers();
      const { seconds, cpu } = await host.onboard(servers, tenantsOf(servers), TOOLS_EACH);
      await host.removeTenants(tenantsOf(servers));
      return { value: seconds * 1000, cpu };
    };
    const ours = { name: CLIENT_NAMES.ours, ours: true, child: host, round };

    const work = `Saving and listing ${formatNumber(count)} servers, ${title}`;
    const figures = await bench.compare(work, [ours, ...peers]);
    yield versus(work, figures, { unit: 'ms', goal: 2, lowerIsBetter: true });
  }
}

/** Each tenant has one server, connected and listed, and all of them offer the same tools. */
export async function* heap(bench) {
  const count = bench.quick ? 100 : 1000;
  const echo = await bench.echoServer();
  const { clients } = await startClients(bench);
  let batches = 0;
  const contenders = clients.map(({ name, ours, child }) => ({
    name,
    ours,
    round: async () => {
      // Servers add up from round to round, and the warm-up pays for what all share.
      const size = count / 5;
      const behaviour = () => ({ list: 'shared' });
      const label = `batch${++batches}`;
      const servers = manyServers(echo, { label, count: size, perTenant: 1, behaviour });
      const before = await child.liveHeap();
      await child.connect(servers, TOOLS_EACH);
      return { value: ((await child.liveHeap()) - before) / size / 1024 };
    },
  }));
  const work = 'Heap per server, with a shared tool list';
  const figures = await bench.compare(work, contenders);
  yield versus(work, figures, { unit: 'KiB', goal: 2, lowerIsBetter: true });
}
