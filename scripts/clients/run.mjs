// Runs the scenarios, inside the namespace. Its arguments are the clients' node_modules, and
// perhaps the names of scenarios.
import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkApprovedCall } from './approved-call.mjs';
import { codexExec, codexInIde, codexNeverAsking } from './codex.mjs';
import { startGateway } from './gateway.mjs';
import { assertIsolated } from './isolation.mjs';
import { opencodeRun } from './opencode.mjs';

const SCENARIOS = {
  'codex-exec-operator': { start: codexExec, approvers: 'Operator' },
  'codex-exec-requester': { start: codexExec, approvers: 'Requester' },
  'codex-never-requester': { start: codexNeverAsking, approvers: 'Requester' },
  'codex-ide-requester': { start: codexInIde, approvers: 'Requester', showsForm: true },
  'opencode-operator': { start: opencodeRun, approvers: 'Operator' },
  'opencode-requester': { start: opencodeRun, approvers: 'Requester' },
};

assertIsolated();
const [packages, ...named] = process.argv.slice(2);
const all = Object.keys(SCENARIOS);
for (const name of named) assert(all.includes(name), `${name} is not one of ${all.join(', ')}.`);

const folder = await mkdtemp(join(tmpdir(), 'mcp-clients-'));
const gateway = await startGateway(folder);
for (const name of named.length > 0 ? named : all) {
  const seconds = () => `${Math.round(process.uptime())} s`;
  try {
    const setup = { packages, user: name, home: join(folder, name) };
    await checkApprovedCall(SCENARIOS[name], gateway, setup);
    console.log(`ok      ${name} (${seconds()})`);
  } catch (error) {
    console.error(`FAILED  ${name} (${seconds()})\n${error.message}`);
    process.exitCode = 1;
  }
}
await gateway.stop();

if (process.exitCode) console.error(`The clients' homes are kept in ${folder}`);
else await rm(folder, { recursive: true });
