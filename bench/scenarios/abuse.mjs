import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, milliseconds, range } from '../harness/measure.mjs';
import { figure } from '../harness/results.mjs';
import { startStandalone } from '../harness/standalone.mjs';

const MIB = 2 ** 20;
const QUIET_CALLS_PER_SECOND = 20;

/** One tenant does all that is costly at once, in a heap of 512 MiB, while another makes ordinary calls. */
export async function* abuse(bench) {
  yield* abuseOn(bench, 'the embedded database');
  await bench.cleanUp();
  yield* abuseOn(bench, 'PostgreSQL', (await bench.database()).url);
}

async function* abuseOn(bench, database, databaseUrl) {
  const seconds = bench.quick ? 15 : 60;
  const echo = await bench.echoServer();
  const remote = await (await bench.launch('abusive-server')).listen();
  const agents = await bench.launch('abusive-client');
  const server = await startStandalone(bench, { heap: 512, databaseUrl });
  const [quiet, loud] = [await server.tenant('quiet'), await server.tenant('loud')];
  await quiet.register('echo', { endpoint: echo.url('quiet') });
  await loud.register('schemas', { endpoint: `${remote}/schemas`, requiresApproval: true });
  for (const name of ['results', 'unread'])
    await loud.register(name, { endpoint: `${remote}/results` });
  await loud.register('checked', { endpoint: `${remote}/checked` });
  const alone = await quietCalls(quiet, 3);

  const [{ times, failures }, statuses] = await Promise.all([
    quietCalls(quiet, seconds),
    agents.run({ url: server.url, key: loud.key, seconds }),
    ...range(8).map((n) => loud.save(`meta${n}`, { endpoint: `${remote}/meta/${n}` })),
    ...range(4).map((n) => loud.save(`flood${n}`, { endpoint: `${remote}/flood/${n}` })),
  ]).finally(() => server.assertAlive());
  for (const [name, counts] of Object.entries(statuses))
    console.log(`    ${name}: ${JSON.stringify(counts)}`);

  const title = `A quiet tenant beside every abuse, on ${database}`;
  yield figure(`${title}: failed calls`, failures, '', 0);
  yield figure(
    `${title}: p99`,
    times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.99)],
    'ms',
    250,
  );
  yield figure(`${title}: median`, median(times), 'ms');
  yield figure(`${title}: median with no abuse`, median(alone.times), 'ms');
  yield figure(`Every abuse at once, on ${database}: peak RSS`, server.peakRss(), 'MiB');
}

/** At a fixed pace, whether or not the last has been answered, so that a stall counts for every call in it. */
async function quietCalls(tenant, seconds) {
  let failures = 0;
  const call = async (message) => {
    const { status, text } = await tenant
      .send('POST', 'tools/echo_echo/call', { arguments: { message } })
      .catch(() => ({}));
    if (status !== 200 || !text.includes(message)) failures++;
  };
  const times = await Promise.all(
    range(seconds * QUIET_CALLS_PER_SECOND).map(async (index) => {
      await sleep((index * 1000) / QUIET_CALLS_PER_SECOND);
      return milliseconds(() => call(`quiet ${seconds} ${index}`));
    }),
  );
  return { times, failures };
}

/** One call at each stated limit, in its cheapest and its costliest shape, in a heap of 1 GiB. */
export async function* limits(bench) {
  const remote = await (await bench.launch('abusive-server')).listen();
  const server = await startStandalone(bench, { heap: 1024 });
  const tenant = await server.tenant('large');
  await tenant.register('s', { endpoint: `${remote}/results` });
  await tenant.register('asks', { endpoint: `${remote}/results`, requiresApproval: true });
  const call = async (tool, args, expected = 200) => {
    const { status, text } = await tenant.send('POST', `tools/${tool}/call`, { arguments: args });
    assert.equal(status, expected, text.slice(0, 500));
    return text;
  };
  const objects = { a: Array.from({ length: Math.floor((4 * MIB - 10) / 3) }, () => ({})) };
  const longAnswer = (tool) => async () => assert.ok((await call(tool)).length > 15.9 * MIB);
  const calls = {
    '4 MiB of text in arguments, and a result of 15 MiB': () =>
      call('s_text', { a: 'x'.repeat(4 * MIB - 10) }),
    '4 MiB of empty objects in arguments, and a result of 15 MiB': () => call('s_text', objects),
    'The same, asked, approved and repeated': async () => {
      const { id } = JSON.parse(await call('asks_text', objects, 202)).approval;
      assert.equal(
        (await tenant.send('POST', `approvals/${id}/decide`, { approved: true })).status,
        200,
      );
      await call('asks_text', objects);
    },
    'A result of 16 MiB of text': longAnswer('s_largest_text'),
    'A result of 16 MiB of empty objects': longAnswer('s_largest_objects'),
  };
  for (const [work, run] of Object.entries(calls))
    yield figure(work, await milliseconds(run).finally(() => server.assertAlive()), 'ms');
}
