// Builds the last release, and runs test/upgrade with it against the build in dist.
// Arguments go to vitest.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';

const COMMIT = 'd0206c027856a6faec300f881265257c35182440';
// Both are inside the checkout, where they find its node_modules.
const RELEASE = resolve('.test-build', `release-${COMMIT}`);
const HOST = resolve('.test-build/released-host');

/** @param {string} cwd @param {string} program @param {string[]} args */
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: 'inherit' });
const hasCommit = () => spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`]).status === 0;

function requireCommit() {
  if (hasCommit()) return;
  console.log(`Fetching the released commit ${COMMIT}.`);
  const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
  // Some servers give out no commit by its id.
  for (const wanted of [COMMIT, '--unshallow']) {
    spawnSync('git', ['fetch', '--quiet', 'origin', wanted], { stdio: 'inherit', env });
    if (hasCommit()) return;
  }
  console.error(
    `The upgrade test builds the released commit ${COMMIT}. This clone lacks it, and it could ` +
      'not be fetched from "origin". Run `git fetch --unshallow`, or clone with the whole history.',
  );
  process.exit(1);
}

/** Whether the checkout has each package that the release runs on, in the release's version. */
function canSharePackages(/** @type {string} */ folder) {
  const [released, current] = [folder, '.'].map(
    (root) => JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages,
  );
  return Object.entries(released).every(
    ([path, { version, dev }]) => path === '' || dev || current[path]?.version === version,
  );
}

/** Leaves out the type check and the console, which change nothing that is stored. */
function buildRelease() {
  const draft = `${RELEASE}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  run('.', 'git', 'archive', '--output', join(draft, 'source.tar'), COMMIT);
  run(draft, 'tar', '-xf', 'source.tar');
  const tsc = resolve('node_modules/typescript/bin/tsc');
  run(draft, 'node', tsc, '-p', 'tsconfig.build.json', '--noCheck', '--declaration', 'false');
  renameSync(draft, RELEASE);
}

/** An app made of the release's examples, with the current build installed in it. */
function makeHost() {
  rmSync(HOST, { recursive: true, force: true });
  cpSync(join(RELEASE, 'examples'), join(HOST, 'examples'), { recursive: true });
  for (const path of ['package.json', 'dist'])
    cpSync(path, join(HOST, 'node_modules/nestjs-mcp-catalog', path), { recursive: true });
  const tsconfig = {
    extends: join(RELEASE, 'tsconfig.json'),
    compilerOptions: { noEmit: true, rootDir: '.' },
    include: ['examples/nest-app'],
    exclude: ['**/*.spec.ts'],
  };
  writeFileSync(join(HOST, 'tsconfig.json'), JSON.stringify(tsconfig));
  writeFileSync(join(HOST, 'package.json'), '{ "private": true }');
}

requireCommit();
if (!existsSync(RELEASE)) buildRelease();
if (!canSharePackages(RELEASE) && !existsSync(join(RELEASE, 'node_modules')))
  run(RELEASE, 'npm', 'ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund');
makeHost();

const vitest = ['vitest', 'run', '--config', 'test/upgrade/vitest.config.mts'];
const env = { ...process.env, RELEASE_FOLDER: RELEASE, RELEASED_HOST_FOLDER: HOST };
const { status } = spawnSync('npx', [...vitest, ...process.argv.slice(2)], {
  stdio: 'inherit',
  env,
});
process.exit(status ?? 1);
