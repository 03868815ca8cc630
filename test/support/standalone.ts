import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import supertest from 'supertest';
import { BUILDS, buildOnce } from './build-once';
import { seedDataFolder } from './embedded';

/** A process lives for seconds, too short to gain from optimised WebAssembly. */
const V8_FLAGS = ['--liftoff-only'];

let built: Promise<string> | undefined;

/** The compiled `mcp-catalog` command. Spec files share one build until a source file changes. */
export function buildCommand(): Promise<string> {
  return (built ??= build());
}

async function build(): Promise<string> {
  const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((path) => /(?<!\.spec)\.([jt]s|json)$/.test(path))
    .map((path) => [path, statSync(join('src', path)).mtimeMs]);
  const version = createHash('sha1').update(JSON.stringify(sources)).digest('hex');
  const flags = ['-p', 'tsconfig.build.json', '--noCheck', '--declaration', 'false'];
  const tsc = ['node_modules/typescript/bin/tsc', ...flags, '--outDir'];
  const folder = await buildOnce('command', version, (draft) =>
    promisify(execFile)(process.execPath, [...tsc, draft]),
  );
  return join(folder, 'standalone/main.js');
}

export interface Invocation {
  /** The working folder, where `.env` and `data/` are. */
  cwd: string;
  /** The whole environment: none of the test's own is passed on. */
  env?: Record<string, string>;
  /** The path of another build's `main.js`, to run in place of the source. */
  program?: string;
}

/** A new folder to run the command in. */
export async function createWorkspace(env: Invocation['env'] = {}) {
  const cwd = await mkdtemp(join(tmpdir(), 'mcp-standalone-'));
  return { cwd, env, remove: () => rm(cwd, { recursive: true, force: true }) };
}

/** A workspace whose data folder has a cluster, for tests that are not about the first start. */
export async function createSeededWorkspace(env: Invocation['env'] = {}) {
  const workspace = await createWorkspace(env);
  await seedDataFolder(join(workspace.cwd, 'data'));
  return workspace;
}

/** Starts `mcp-catalog`, and waits for nothing. */
export async function launch(args: string[], { cwd, env = {}, program }: Invocation) {
  const child = spawn(process.execPath, [...V8_FLAGS, program ?? (await buildCommand()), ...args], {
    cwd,
    // Node 22 and later start faster with it.
    env: { NODE_COMPILE_CACHE: join(BUILDS, 'compile-cache'), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const exited = once(child, 'close').then(([code]) => ({
    code: code as number | null,
    ...output,
  }));
  return { child, output, exited };
}

/** Runs `mcp-catalog` to its end. */
export async function runCommand(args: string[], invocation: Invocation, stdin = '') {
  const { child, exited } = await launch(args, invocation);
  // A command that has already ended, as after a usage error, breaks the pipe.
  child.stdin.on('error', () => {}).end(stdin);
  return exited;
}

export type Standalone = Awaited<ReturnType<typeof startStandalone>>;

/** A server process on a free loopback port, once it is ready. Stop it after the test. */
export async function startStandalone(invocation: Invocation, args: string[] = []) {
  const env = { PORT: '0', ...invocation.env };
  const { child, output, exited } = await launch(args, { ...invocation, env });
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', () => {
      const found = /Listening on (http:[^\s"]+)/.exec(output.stdout)?.[1];
      if (found) resolve(found);
    });
    void exited.then(({ code, stderr }) => reject(new Error(`Exited with ${code}: ${stderr}`)));
  });
  /** The admin key, which only the first start on a database prints. */
  const key = /mcpc_\w+/.exec(output.stdout)?.[0];
  return {
    url,
    key,
    pid: child.pid as number,
    output,
    exited,
    /** supertest on the REST API: `api().get('/tools')`. */
    api: (credential = key) =>
      supertest.agent(`${url}/mcp/api`).set({ authorization: `Bearer ${credential}` }),
    /** Resolves with the exit code and the output. Safe to call twice. */
    stop: (signal: NodeJS.Signals = 'SIGTERM') => {
      child.kill(signal);
      return exited;
    },
  };
}
