import assert from 'node:assert/strict';
import { IDLE_ENDINGS } from '../../scripts/distant-server.mjs';
import { startClients } from '../harness/clients.mjs';
import { median, range, sum } from '../harness/measure.mjs';
import { figure, versus } from '../harness/results.mjs';

const PACES = [
  { title: 'One call every 8 s', pause: 8, times: 15 },
  { title: '8 calls at once every 8 s', pause: 8, times: 15, inFlight: 8 },
  { title: 'One call every 45 s', pause: 45, times: 2, servers: 3 },
  { title: 'The call after a 2-minute wait for approval', wait: 120, servers: 5 },
];
const VERSIONS = [
  { version: 'HTTP/1.1', http2: false },
  { version: 'HTTP/2 offered', http2: true },
];

/** In milliseconds between the starts of two series, so that few of their calls meet. */
const STAGGER = 43;
const APPROVALS_TO_WARM_UP = 30;

/**
 * Calls at an agent's pace to TLS servers 40 ms away, which close a socket after 60 idle seconds.
 * All series run side by side, each against a server of its own, since they mostly wait.
 */
export async function* distant(bench) {
  const echo = await bench.echoServer();
  const { clients, close } = await startClients(bench);
  await warmUp(echo, clients);
  const scale = bench.quick ? 0.1 : 1;
  let started = 0;

  const measure = async ({ title, servers = 1, pause, wait, ...load }, { version, http2 }) => {
    const seconds = { pause: pause * scale, wait: wait * scale };
    const series = async (child) => {
      const index = started++;
      const server = { tenant: `t${index}`, name: 'far', url: await echo.farUrl({ http2 }) };
      return child.callAtPace(server, { ...load, ...seconds, delay: index * STAGGER });
    };
    const figures = clients.map(async ({ name, ours, child }) => {
      const times = (await Promise.all(range(servers).map(() => series(child)))).flat();
      assert.ok(times.every(Number.isFinite), `a call of ${name} failed: ${times.join(', ')}`);
      return { name, ours, value: median(times), rounds: times };
    });
    const goal = { unit: 'ms', goal: 2.5, lowerIsBetter: true };
    return versus(`${title}, ${version}`, await Promise.all(figures), goal);
  };
  yield* await Promise.all(PACES.flatMap((pace) => VERSIONS.map((each) => measure(pace, each))));
  await close();
}

/**
 * Calls to servers that drop idle sockets after 2, 5 and 60 s, in each way and on both HTTP
 * versions. The pauses lie around the server's limit, where a call could meet the close.
 */
export async function* idleSockets(bench) {
  const echo = await bench.echoServer();
  const { clients, close } = await startClients(bench, ['ours']);
  await warmUp(echo, clients);
  const duration = bench.quick ? 12 : 125;
  let started = 0;

  const series = async (limit, pause, ending, { http2 }) => {
    const index = started++;
    const url = await echo.farUrl({ http2, idleLimit: limit * 1000, ending }, { watch: 1 });
    const load = { pause, times: Math.floor(duration / pause), delay: index * STAGGER };
    return clients[0].child.callAtPace({ tenant: `t${index}`, name: 'far', url }, load);
  };
  const measure = async (limit) => {
    const pauses = [limit - 0.04, limit - 0.02, limit + 1, 8];
    const all = pauses.flatMap((pause) =>
      IDLE_ENDINGS.flatMap((ending) => VERSIONS.map((each) => series(limit, pause, ending, each))),
    );
    return { limit, times: (await Promise.all(all)).flat() };
  };
  const results = await Promise.all([2, 5, 60].map(measure));
  for (const { limit, times } of results) {
    const work = `To servers that drop idle sockets after ${limit} s`;
    const failed = sum(times.map((time) => (Number.isFinite(time) ? 0 : 1)));
    yield figure(`${work}: failed calls, of ${times.length}`, failed, '', 0);
    yield figure(`${work}: median`, median(times.filter(Number.isFinite)), 'ms');
  }
  assert.equal((await echo.deliveries()).duplicates, 0, 'a call was delivered twice');
  await close();
}

/** So that no contender is timed while its code is still being compiled. */
async function warmUp(echo, clients) {
  for (const { child } of clients) {
    const url = await echo.farUrl({ roundTrip: 0, http2: true });
    await child.connect([{ tenant: 'warm-up', name: 'near', url }], 1);
    await child.call({ seconds: 0.5, inFlight: 4 });
    for (const index of range(APPROVALS_TO_WARM_UP)) {
      const server = { tenant: 'warm-up', name: `approved${index}`, url };
      await child.callAtPace(server, { delay: 0, wait: 0.02 });
    }
  }
}
