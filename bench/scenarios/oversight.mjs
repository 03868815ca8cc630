import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { verifyCallLog } from '../harness/echo.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

/** A difference of a few percent shows only over many short rounds. */
const SLICES = 5;
const QUOTAS = [{ calls: 1e9, per: 'month', scope: 'tenant' }];

/** Each feature in a process and a database of its own, beside one that has it off. */
export async function* oversight(bench) {
  const echo = await bench.echoServer();
  const encryptionKeys = [randomBytes(32).toString('base64')];
  const features = [
    {
      title: 'a pass-through interceptor and a quota',
      goal: 10,
      options: { passThrough: true, quotas: QUOTAS },
      table: 'quota_use',
    },
    {
      title: 'capturing 1 kB each way',
      goal: 30,
      padding: 'x'.repeat(1000),
      fields: { capturePayloads: true },
      table: 'call_payloads',
    },
  ];
  for (const { title, goal, padding, table, ...on } of features) {
    const contenders = [];
    for (const [name, { options, fields }] of Object.entries({ off: {}, on })) {
      const [database, child] = [await bench.database(), await bench.launch('agent')];
      const server = { tenant: 'acme', name: 'server', url: echo.url('server'), ...fields };
      await child.start({ database: { url: database.url }, encryptionKeys, ...options }, [server]);
      const contender = { name, ours: true, child, database, calls: 0 };
      contender.round = async () => {
        const run = await child.call(server, {
          seconds: bench.roundSeconds / SLICES,
          inFlight: 32,
          padding,
        });
        contender.calls += run.count;
        return run;
      };
      contenders.push(contender);
    }
    const [without, withIt] = await bench.compare(title, contenders, bench.rounds * SLICES);
    const [before, after] = [without, withIt].map(({ value }) => formatNumber(value));
    yield {
      ...figure(`Cost to a call of ${title}`, 100 * (without.value / withIt.value - 1), '%', goal),
      note: `${after} calls/s, against ${before}`,
    };

    for (const { name, child, database, calls } of contenders) {
      await child.stop();
      await verifyCallLog(database, calls);
      assert.equal(
        (await database.query(`SELECT FROM mcp.${table} LIMIT 1`)).length,
        name === 'on' ? 1 : 0,
      );
    }
  }
}
