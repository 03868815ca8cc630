import { once } from 'node:events';
import { mkdir, readFile, readdir, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { Client } from 'pg';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { seedDataFolder } from '../support/embedded';
import { buildCommand, createWorkspace, runCommand, startStandalone } from '../support/standalone';

beforeAll(buildCommand);

async function workspaceWith(env: Record<string, string> = {}) {
  const workspace = await createWorkspace({ PORT: '0', ...env });
  onTestFinished(workspace.remove);
  return { ...workspace, run: (line: string) => runCommand(line.split(' '), workspace) };
}

it('has --help and --version', async () => {
  const { run } = await workspaceWith();
  const { version } = JSON.parse(await readFile('package.json', 'utf8'));
  expect(await run('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  expect(await run('--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('keys') });
});

it.each([
  ['kyes', {}, 2, "unknown command 'kyes'"],
  ['--prot 1', {}, 2, 'Did you mean --port'],
  ['keys create --role boss', {}, 2, 'reader, agent, operator, admin'],
  ['tenants remove acme', {}, 2, '--yes'],
  ['serve', { PORT: '70000' }, 2, "from env 'PORT'"],
  ['serve', { OIDC_ISSUER: 'https://id.example.com' }, 2, 'OIDC_AUDIENCE'],
  ['serve', { OIDC_ISSUER: 'http://id.example.com' }, 2, 'https URL'],
  ['serve', { Tracon__Mcp__RefreshInterval: 'often' }, 1, 'refreshInterval must be a duration'],
  ['serve', { Tracon__Mcp__Refresh: '1m' }, 1, 'Refresh is not a known option'],
  ['serve', { SECRETS_DIR: 'absent' }, 1, 'absent does not exist'],
  ['--connectors absent.json', {}, 1, 'Cannot read absent.json'],
  ['serve', { DATABASE_URL: 'mysql://me:planted@db/x' }, 1, 'DATABASE_URL must look like'],
  ['serve', { Tracon__Mcp__Database: 'postgres://me:planted@db/x' }, 1, 'Set DATABASE_URL'],
  ['copy --to postgres://127.0.0.1/unused', {}, 1, 'no embedded database'],
  ['keys create', {}, 1, 'no embedded database'],
  ['export', { DATA_DIR: 'mistyped' }, 1, 'no embedded database'],
  ['tenants remove acme --yes', {}, 1, 'no embedded database'],
])('`%s` with %j names the cause and creates nothing', async (line, env, code, cause) => {
  const { cwd, run } = await workspaceWith(env);
  const result = await run(line);
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(cause) });
  expect(result.stderr).not.toMatch(/planted|^\s+at /m);
  expect(await readdir(cwd)).toEqual([]);
});

it.each([
  ['in UTF-16', (path: string) => writeFile(path, '\uFEFFDATA_DIR=elsewhere', 'utf16le')],
  ['a folder', (path: string) => mkdir(path)],
])('does not run without the settings of a .env that is %s', async (_, create) => {
  const { cwd, run } = await workspaceWith();
  await create(join(cwd, '.env'));
  const stderr = expect.stringMatching(/^error: Cannot read \.env: .*UTF-8 file\.\n$/);
  expect(await run('migrate')).toEqual({ code: 1, stdout: '', stderr });
});

it('says that the database cannot be reached, without its password', async () => {
  const hangsUp = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void hangsUp.close());
  await once(hangsUp, 'listening');
  const { port } = hangsUp.address() as AddressInfo;
  const { run } = await workspaceWith({
    DATABASE_URL: `postgres://me:planted@127.0.0.1:${port}/x`,
  });
  const { code, stderr } = await run('serve');
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: Cannot connect to PostgreSQL: .*\n$/);
  expect(stderr).not.toContain('planted');
});

it('leaves a damaged key file as it is', async () => {
  const { cwd, run } = await workspaceWith();
  await mkdir(join(cwd, 'data'));
  await writeFile(join(cwd, 'data/encryption.key'), 'short');
  expect((await run('serve')).stderr).toContain('encryption.key must hold one key a line');
  expect(await readFile(join(cwd, 'data/encryption.key'), 'utf8')).toBe('short');
});

it('makes a key before the first start, when OAuth has no encryption key yet', async () => {
  const { cwd, run } = await workspaceWith({
    Tracon__Mcp__OAuthCallbackBaseUri: 'https://mcp.example.com',
  });
  await seedDataFolder(join(cwd, 'data'));
  const stdout = expect.stringMatching(/^mcpc_\w+\n$/);
  expect(await run('keys create')).toMatchObject({ code: 0, stdout });
  expect(await readdir(join(cwd, 'data'))).not.toContain('encryption.key');
});

it('verifies and migrates the schema', async () => {
  const database = await createDatabase({ lasting: true });
  onTestFinished(database.drop);
  const { url, embedded } = database.options;
  const { run } = await workspaceWith(url ? { DATABASE_URL: url } : { DATA_DIR: embedded! });
  expect(await run('migrate --verify')).toMatchObject({ code: 1 });
  expect((await run('migrate')).stdout).toContain('went from version 0');
  expect(await run('migrate --verify')).toMatchObject({ code: 0 });
});

describe.skipIf(!POSTGRES_URL)('on PostgreSQL', () => {
  async function onPostgres(env: Record<string, string> = {}) {
    const database = await createDatabase();
    onTestFinished(database.drop);
    return workspaceWith({ DATABASE_URL: database.options.url!, ...env });
  }

  it('prints SQL that a DBA can apply for a server that only verifies', async () => {
    const { env, run } = await onPostgres({ Tracon__Mcp__Migrations: 'verify' });
    const { stdout: sql } = await run('migrate --sql');
    expect((await run('migrate --from 0')).stdout).toBe(sql);
    expect((await run('serve')).stderr).toMatch(/^error: .*Run `mcp-catalog migrate`.\n$/);

    const client = new Client(env.DATABASE_URL);
    await client.connect();
    await client.query(sql).finally(() => client.end());
    expect((await run('migrate --sql')).stdout).toMatch(/^-- The schema is up to date/);
  });

  it('deletes nothing by retention while a slow command runs', async () => {
    const { env, run } = await onPostgres({ Tracon__Mcp__AuditRetention: '1s' });
    await run('keys create');
    const client = new Client(env.DATABASE_URL);
    await client.connect();
    await client.query('BEGIN; LOCK mcp.api_keys IN EXCLUSIVE MODE');
    const slow = run('keys create');
    const waiting = `SELECT FROM pg_locks WHERE relation = 'mcp.api_keys'::regclass AND NOT granted`;
    await expect.poll(async () => (await client.query(waiting)).rowCount).toBeGreaterThan(0);
    // A server would sweep twice in this time.
    await client.query('SELECT pg_sleep(2.5); COMMIT');
    expect(await slow).toMatchObject({ code: 0 });
    const entries = await client.query('SELECT FROM mcp.audit').finally(() => client.end());
    expect(entries.rowCount).toBe(2);
  });

  it('makes no key file that other replicas would lack', async () => {
    const { cwd, run } = await onPostgres({
      Tracon__Mcp__OAuthCallbackBaseUri: 'https://mcp.example.com',
    });
    expect((await run('serve')).stderr).toContain('Tracon__Mcp__EncryptionKeys');
    expect(await readdir(cwd)).toEqual([]);
  });

  it('prints one admin key among replicas, and revokes a key on all of them', async () => {
    const workspace = await onPostgres({ LOG_FORMAT: 'JSON' });
    const replicas = await Promise.all(
      [1, 2].map(() => startStandalone(workspace, ['--allow-localhost'])),
    );
    for (const { stop } of replicas) onTestFinished(() => stop().then(() => {}));
    const [key, ...others] = replicas.flatMap((replica) => replica.key ?? []);
    expect(others).toEqual([]);

    const endpoint = (await startServer()).url;
    const statuses = () =>
      Promise.all(replicas.map(async ({ api }) => (await api(key).get('/me')).status));
    await replicas[0]!.api(key).put('/mcp-servers/local').send({ endpoint }).expect(200);
    expect(await statuses()).toEqual([200, 200]);
    expect(await workspace.run(`keys revoke ${key}`)).toMatchObject({ code: 0 });
    await expect.poll(statuses).toEqual([401, 401]);

    const { stdout, stderr } = await replicas[0]!.stop();
    const lines = (stdout + stderr).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).message)).toContain(
      `Listening on ${replicas[0]!.url}`,
    );
  });
});
