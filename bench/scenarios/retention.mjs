import assert from 'node:assert/strict';
import { fillCallLog, partitionPastDays } from '../harness/call-history.mjs';
import { verifyCallLog } from '../harness/echo.mjs';
import { median, range, sum } from '../harness/measure.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

const DAY = 86_400_000;
const CALLS_PER_BUNDLE = 20;

/** In each round a day of calls and of captured payloads is past its retention, and a sweep runs while calls go on. */
export async function* retention(bench) {
  const count = bench.quick ? 10_000 : 333_333;
  const [echo, database, child] = [
    await bench.echoServer(),
    await bench.database(),
    await bench.launch('agent'),
  ];
  const server = { tenant: 'acme', name: 'server', url: echo.url('server') };
  await child.start({ database: { url: database.url } }, [server]);
  await partitionPastDays(database.query, 'call_payloads', 7);
  const oldest = await partitionPastDays(database.query, 'calls', 90);
  const size = async () =>
    (await database.query('SELECT pg_database_size(current_database())::float8 AS bytes'))[0].bytes;

  const runs = [];
  const call = async (during) => {
    runs.push(await child.call(server, { seconds: bench.roundSeconds, inFlight: 32, during }));
    return runs.at(-1).value;
  };
  const rounds = [];
  for (const _ of range(bench.warmUps)) await call();
  for (const _ of range(bench.rounds)) {
    const empty = await size();
    await fillDay(database.query, oldest - DAY, count);
    const added = (await size()) - empty;
    // The rounds before and after the sweep's make up for the growth of the log.
    const [before, full, during] = [await call(), await size(), await call('retention')];
    const left = await database.query(
      `SELECT FROM mcp.calls WHERE tenant_id = 'old' UNION ALL SELECT FROM mcp.call_payloads LIMIT 1`,
    );
    assert.equal(left.length, 0, 'retention has left rows behind');
    const [swept, after] = [await size(), await call()];
    const growth = (await size()) - swept;
    rounds.push({ during, without: (before + after) / 2, added, freed: full + growth - swept });
  }
  await child.stop();
  await verifyCallLog(database, sum(runs.map((run) => run.count)));

  const of = (field) => median(rounds.map((round) => round[field]));
  const loss = median(rounds.map(({ during, without }) => 100 * (1 - during / without)));
  yield {
    ...figure(
      `Calls lost in the ${bench.roundSeconds} s in which a day of ${formatNumber(count)} is deleted`,
      loss,
      '%',
      10,
    ),
    note: `${formatNumber(of('during'))} calls/s, against ${formatNumber(of('without'))}`,
  };
  yield {
    ...figure(
      'Space of that day that is not given back',
      Math.max(0, 100 * (1 - of('freed') / of('added'))),
      '%',
      10,
    ),
    note: `of ${formatNumber(of('added') / 2 ** 20)} MiB`,
  };
}

/** A tenth of the calls have 2 kB of payloads. */
async function fillDay(query, start, count) {
  for (const table of ['calls', 'call_payloads'])
    await query('SELECT mcp.add_partition($1, $2, $3)', [table, start, start + DAY]);
  await fillCallLog(query, 'old', count, (DAY - 2) / count, start + DAY - 1);
  await query(
    `INSERT INTO mcp.call_payloads SELECT 'old', mcp.first_id_at($1::bigint + n), repeat('x', $3)::bytea FROM generate_series(1, $2::int) n`,
    [start, Math.ceil(count / 10 / CALLS_PER_BUNDLE), CALLS_PER_BUNDLE * 2000],
  );
  await query('CHECKPOINT');
}
