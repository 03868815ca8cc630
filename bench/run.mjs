import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { startPostgres } from '../scripts/postgres.mjs';
import { Bench } from './harness/bench.mjs';
import { RESULTS_FILE, describe, table } from './harness/results.mjs';
import { abuse, limits } from './scenarios/abuse.mjs';
import { rules, search } from './scenarios/agents.mjs';
import { calls, large, modern, sequential } from './scenarios/calls.mjs';
import { access, connectors } from './scenarios/connectors.mjs';
import { consolePages } from './scenarios/console.mjs';
import { heap, onboarding } from './scenarios/onboarding.mjs';
import { distant, idleSockets } from './scenarios/distant.mjs';
import { fleet } from './scenarios/fleet.mjs';
import { gateway } from './scenarios/gateway.mjs';
import { history } from './scenarios/history.mjs';
import { linearity } from './scenarios/linearity.mjs';
import { nginx } from './scenarios/nginx.mjs';
import { oversight } from './scenarios/oversight.mjs';
import { retention } from './scenarios/retention.mjs';
import { soak } from './scenarios/soak.mjs';
import { sweep, sweepEmbedded } from './scenarios/sweep.mjs';
import { usage } from './scenarios/usage.mjs';

const SCENARIOS = {
  distant,
  'idle-sockets': idleSockets,
  calls,
  sequential,
  modern,
  large,
  linearity,
  gateway,
  nginx,
  onboarding,
  heap,
  fleet,
  connectors,
  access,
  history,
  usage,
  retention,
  soak,
  abuse,
  limits,
  rules,
  oversight,
  search,
  console: consolePages,
  sweep,
  'sweep-embedded': sweepEmbedded,
};

const USAGE = `Usage: npm run bench -- [SCENARIO...] [--quick] [--profile]

  SCENARIO   ${Object.keys(SCENARIOS).join(', ')}; default all
  --quick    one short round on small inputs, to see that a scenario works
  --profile  also write a .cpuprofile of our process to bench/, and sum it up`;

function readArguments() {
  const flag = { type: 'boolean', default: false };
  const options = { quick: flag, profile: flag, help: flag };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(SCENARIOS, name));
    if (unknown) throw new Error(`There is no scenario named "${unknown}".`);
    return { ...values, names: positionals.length > 0 ? positionals : Object.keys(SCENARIOS) };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const { names, quick, profile, help } = readArguments();
if (help) {
  console.log(USAGE);
  process.exit();
}
// Exiting, unlike dying of the signal, runs the hook that removes the database.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
const machine = `${cpus().length} cores of ${cpus()[0].model}, ${memory}, Node ${process.version}`;
console.log(`${machine}; load average ${loadavg()[0].toFixed(1)}`);

const postgres = await startPostgres();
const bench = new Bench({ postgresUrl: postgres.url, quick, profile });
const results = [];
for (const scenario of names) {
  console.log(`\n${scenario}`);
  const began = performance.now();
  try {
    for await (const result of SCENARIOS[scenario](bench)) {
      console.log(describe(result));
      results.push({ scenario, ...result });
    }
  } catch (error) {
    console.error(`  ${scenario} failed:`, error);
    process.exitCode = 1;
  }
  await bench.cleanUp();
  console.log(`  (${Math.round((performance.now() - began) / 1000)} s)`);
}
await postgres.stop();

console.log(`\n${table(results)}`);
// Each ratio comes from one scenario's run, so those of other scenarios still hold.
const last = existsSync(RESULTS_FILE) && JSON.parse(readFileSync(RESULTS_FILE, 'utf8'));
const kept = last.machine === machine && last.quick === quick ? last.results : [];
const all = Object.keys(SCENARIOS).flatMap((name) =>
  (names.includes(name) ? results : kept).filter(({ scenario }) => scenario === name),
);
writeFileSync(RESULTS_FILE, JSON.stringify({ machine, quick, results: all }, null, 2));
