import assert from 'node:assert/strict';
import { fillCallLog, partitionPastDays } from '../harness/call-history.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

const TENANT = 'acme';
const PAGE = 50;
const DAY = 86_400_000;
/** At this pace the long log fills the default retention, with a partition for each day. */
const SPACING = (89 * DAY) / 5_000_000;
const PAGES = {
  'of the newest': () => ({}),
  'from the middle': (middle) => ({ to: middle }),
  'of one tool': () => ({ tool: 'server3_tool7' }),
  'of one user on one server': () => ({ userId: 'user7', server: 'server3' }),
  'of failures': () => ({ outcome: 'failed' }),
};

export async function* history(bench) {
  const logs = [];
  for (const count of [50_000, bench.quick ? 100_000 : 5_000_000]) {
    const database = await bench.database();
    const host = await bench.launch('host');
    await host.start({ database: { url: database.url } });
    await partitionPastDays(database.query, 'calls', Math.ceil((count * SPACING) / DAY));
    const middle = await fillCallLog(database.query, TENANT, count, SPACING);
    logs.push({ name: `among ${formatNumber(count)} calls`, host, middle });
  }

  for (const [page, queryFor] of Object.entries(PAGES)) {
    const contenders = logs.map(({ name, host, middle }) => ({
      name,
      round: async () => {
        const { value, rows } = await host.timeHistory(TENANT, queryFor(middle), 50);
        assert.equal(rows, PAGE);
        return { value };
      },
    }));
    const [short, long] = await bench.compare(page, contenders);
    for (const { name, value } of [short, long]) yield figure(`Page ${page}, ${name}`, value, 'ms');
    const work = `History page ${page}, ${long.name} over ${short.name.replace('among ', '')}`;
    yield figure(work, long.value / short.value, 'x', 2);
  }
}
