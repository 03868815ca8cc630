// Drives the gateway with real clients, each set up by its snippet in the docs. The clients try to
// reach their makers, so they run only in a network namespace that has nothing but loopback.
// Name scenarios to run only those.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runIsolated, whyNoIsolation } from './clients/isolation.mjs';

const CLIENTS = { '@openai/codex': '0.177.4', 'opencode-ai': '1.19.5' };

/** The clients are large, so they are kept between runs, apart from the project's dependencies. */
function install() {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const folder = join(cache, 'nestjs-mcp-catalog/clients');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: CLIENTS }));
  // An install script would run a client here, where there is a network.
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', '--prefix', folder, ...flags], { stdio: 'inherit' });
  return join(folder, 'node_modules');
}

const obstacle = whyNoIsolation();
if (obstacle) {
  console.error(
    `No client was run, since a network namespace could not be made: ${obstacle}\n` +
      'This check needs Linux, `unshare` (util-linux), `ip` (iproute2), and permission to make user namespaces.',
  );
  process.exit(1);
}

const scenarios = join(import.meta.dirname, 'clients/run.mjs');
process.exitCode = runIsolated(process.execPath, scenarios, install(), ...process.argv.slice(2));
