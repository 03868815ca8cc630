import assert from 'node:assert/strict';
import { fillCallLog, partitionPastDays } from '../harness/call-history.mjs';
import { latency, milliseconds } from '../harness/measure.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

const TENANT = 'acme';
const DAY = 86_400_000;

const last30Days = (to) => ({
  from: new Date(to - 30 * DAY).toISOString(),
  to: new Date(to).toISOString(),
});
/** The console's days end at the user's midnight, here that of New York. */
const asTheConsole = (now) => ({
  ...last30Days(Math.ceil(now / DAY) * DAY + 5 * 3_600_000),
  interval: '1d',
});

const REPORTS = [
  { title: 'up to now', query: last30Days, goal: 2 },
  {
    title: 'in whole days, by tool too',
    query: (now) => ({ ...asTheConsole(now), byTool: true }),
    goal: 2,
  },
  {
    title: 'of one server',
    query: (now) => ({ ...asTheConsole(now), server: 'server3' }),
    goal: 2,
  },
  { title: 'of one user', query: (now) => ({ ...asTheConsole(now), userId: 'user7' }), times: 1 },
];

export async function* usage(bench) {
  const logs = [];
  for (const count of bench.quick ? [10_000, 100_000] : [100_000, 10_000_000]) {
    const [database, host] = [await bench.database(), await bench.launch('host')];
    const options = { database: { url: database.url } };
    await host.seed(options, []);
    await partitionPastDays(database.query, 'calls', 30);
    await fillCallLog(database.query, TENANT, count, (30 * DAY) / count);
    const url = await host.start(options);
    const name = `${formatNumber(count)} calls`;
    yield figure(
      `Summing up ${name} for the first time`,
      (await milliseconds(host.sumUpUsage)) / 1000,
      's',
    );
    await database.query('VACUUM ANALYZE mcp.usage_rollups, mcp.usage_pending');
    logs.push({ name, url, database });
  }

  for (const { title, query: queryAt, goal, times = 9 } of REPORTS) {
    const query = queryAt(Date.now());
    const contenders = [];
    for (const { name, url, database } of logs) {
      const expected = await countCalls(database, query);
      const get = async () => {
        const response = await fetch(`${url}/api/usage?${new URLSearchParams(query)}`, {
          headers: { 'x-tenant': TENANT },
        });
        const { calls, errors } = (await response.json()).total;
        assert.deepEqual({ calls, errors }, expected);
      };
      contenders.push({ name, round: async () => ({ value: await latency(times, get) }) });
    }
    const [short, long] = await bench.compare(title, contenders);
    yield {
      ...figure(
        `Usage over 30 days, ${title}: ${long.name} over ${short.name}`,
        long.value / short.value,
        'x',
        goal,
      ),
      note: `${formatNumber(long.value)} ms, against ${formatNumber(short.value)}`,
    };
  }
}

async function countCalls(database, { from, to, server, userId }) {
  const [counts] = await database.query(
    `SELECT count(*)::int AS calls, count(failure)::int AS errors FROM mcp.calls
     WHERE tenant_id = $1 AND started_at >= $2 AND started_at < $3
       AND ($4::text IS NULL OR server = $4) AND ($5::text IS NULL OR user_id = $5)`,
    [TENANT, from, to, server, userId],
  );
  return counts;
}
