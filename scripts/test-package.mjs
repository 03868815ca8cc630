// Installs the last commit into each app of test/package, outside the checkout, and runs that app's
// tests. The apps share the PostgreSQL in TEST_DATABASE_URL. Name checks to run only those.
import { execFile } from 'node:child_process';
import { cp, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const ROOT = join(import.meta.dirname, '..');
const APPS = join(ROOT, 'test/package');
const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

const folder = await mkdtemp(join(tmpdir(), 'mcp-package-'));
const clone = join(folder, 'clone');

const run = (cwd, program, ...args) =>
  promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 });

let packed;
/** Builds with the checkout's tools. The install from git fetches its own. */
function tarball() {
  return (packed ??= (async () => {
    await symlink(join(ROOT, 'node_modules'), join(clone, 'node_modules'));
    await run(clone, 'npm', 'pack', '--pack-destination', folder);
    return join(
      folder,
      (await readdir(folder)).find((name) => name.endsWith('.tgz')),
    );
  })());
}

async function testApp(name, source, examples = []) {
  const app = join(folder, name);
  await cp(join(APPS, name), app, { recursive: true });
  await cp(join(APPS, 'main-job.cjs'), join(app, 'main-job.cjs'));
  for (const example of examples)
    await cp(join(ROOT, 'examples', example), join(app, example), { recursive: true });
  // The app's own packages come first, as they do for a user.
  const [specifier] = await Promise.all([source, run(app, 'npm', ...INSTALL)]);
  await run(app, 'npm', ...INSTALL, specifier);
  await run(app, 'npm', 'test');
}

const CHECKS = {
  command: (name) => testApp(name, `git+${pathToFileURL(clone).href}`),
  'nest12-fastify': (name) => testApp(name, tarball()),
  'nest11-jest': (name) => testApp(name, tarball()),
  'nest11-no-peers': (name) => testApp(name, tarball()),
  // AI SDK 7 needs Node 22 or later.
  ...(parseInt(process.versions.node) >= 22 && {
    'ai-7': (name) => testApp(name, tarball(), ['agents']),
  }),
  publint: async () => run(ROOT, 'npx', 'publint', 'run', '--strict', await tarball()),
  types: async () => run(ROOT, 'npx', 'attw', await tarball()),
  dependencies: async () => {
    await run(ROOT, 'npx', 'knip', '--dependencies');
    await run(ROOT, 'npx', 'knip', '--dependencies', '--production');
  },
};

async function check(name) {
  const seconds = () => `${Math.round(process.uptime())} s`;
  try {
    await CHECKS[name](name);
    console.log(`ok      ${name} (${seconds()})`);
  } catch (error) {
    console.error(`FAILED  ${name} (${seconds()})\n${error.stdout ?? ''}${error.message}`);
    process.exitCode = 1;
  }
}

await run(folder, 'git', 'clone', ROOT, clone);
const named = process.argv.slice(2);
await Promise.all((named.length > 0 ? named : Object.keys(CHECKS)).map(check));

if (process.exitCode) console.error(`The apps are kept in ${folder}`);
else await rm(folder, { recursive: true });
