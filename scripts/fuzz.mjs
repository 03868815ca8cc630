// Runs the properties in test/fuzz for longer than `npm test` does, and with a new seed.
// Usage: npm run fuzz -- [--seconds 10] [--seed 123] [part of a file's name]
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '10' },
    seed: { type: 'string', default: String(randomInt(2 ** 31)) },
  },
});
if (!(Number(values.seconds) > 0) || !Number.isInteger(Number(values.seed))) {
  console.error('--seconds must be a positive number, and --seed a whole number.');
  process.exit(2);
}

console.log(`Fuzzing each property for ${values.seconds} s, with --seed ${values.seed}.`);
const root = join(import.meta.dirname, '..');
const vitest = join(root, 'node_modules/vitest/vitest.mjs');
const { status } = spawnSync(
  process.execPath,
  [vitest, 'run', `test/fuzz/${positionals[0] ?? ''}`],
  {
    cwd: root,
    stdio: 'inherit',
    env: { ...process.env, FUZZ_SECONDS: values.seconds, FUZZ_SEED: values.seed },
  },
);
process.exit(status ?? 1);
