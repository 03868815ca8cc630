import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { figure, formatNumber } from '../harness/results.mjs';

/** What a small tenant and a large one hold. `bytes` is the size of an argument and of a resource. */
const SIZES = {
  servers: [2, 500],
  personalServers: [2, 100],
  tools: [5, 99],
  webhooks: [1, 15],
  resources: [2, 1000],
  rules: [2, 1000],
  toolsets: [2, 400],
  toolsetTools: [5, 1000],
  approvals: [2, 900],
  calls: [100, 200_000],
  headers: [1, 30],
  bytes: [100, 200_000],
};
const QUICK_SHARE = 0.02;

function sizesFor({ quick }) {
  const sized = (pick) =>
    Object.fromEntries(Object.entries(SIZES).map(([name, sizes]) => [name, pick(...sizes)]));
  return {
    small: sized((small) => small),
    large: sized((small, large) => (quick ? small + Math.ceil(large * QUICK_SHARE) : large)),
  };
}

export async function* sweep(bench) {
  const { url } = await bench.database();
  yield* timeAll(bench, 'PostgreSQL', { url });
}

export async function* sweepEmbedded(bench) {
  const embedded = mkdtempSync(join(tmpdir(), 'mcp-bench-'));
  bench.onCleanUp(() => rmSync(embedded, { recursive: true }));
  yield* timeAll(bench, 'embedded', { embedded });
}

/** The slowest first, by the time for the large tenant: the route's, if there is one. */
async function* timeAll(bench, label, database) {
  const echo = await bench.echoServer();
  const child = await bench.launch('sweep');
  const names = await child.start({ database }, new URL(echo.url('')).origin, sizesFor(bench));
  const times = bench.quick ? 1 : 9;

  const results = [];
  await bench.profiled(`sweep ${label}`, child, async () => {
    for (const name of names) {
      const small = await child.time('small', name, times);
      const large = await child.time('large', name, times);
      const note = [large.route ? `small ${formatNumber(small.route)}` : 'no route'];
      if (large.service) {
        note.push(`service ${formatNumber(large.service)}, small ${formatNumber(small.service)}`);
      }
      const result = figure(`${name}, ${label}`, large.route || large.service, 'ms');
      results.push({ ...result, note: note.join('; '), small, large });
    }
  });
  await child.stop();
  yield* results.sort((a, b) => b.value - a.value);
}
