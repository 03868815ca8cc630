import { cp, readFile, readdir, rename, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { ScriptedMcpServer } from '../../src/testing';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { seedDataFolder } from '../support/embedded';
import { createSeededWorkspace, runCommand, startStandalone } from '../support/standalone';

// One key, entered on the embedded database and followed wherever the data goes.

vi.setConfig({ testTimeout: 240_000 });

const VALUE = 'planted "value", with \\ marks';

let workspace: Awaited<ReturnType<typeof createSeededWorkspace>>;
let remote: ScriptedMcpServer;
let adminKey: string;

const path = (name: string) => join(workspace.cwd, name);
const having = (env: object) => ({ cwd: workspace.cwd, env: { ...workspace.env, ...env } });
const run = (line: string, env = {}) => runCommand(line.split(' '), having(env));

/** Starts a server, and returns its log and the key that a call then carries, if any is sent. */
async function callThroughServer(env = {}) {
  const server = await startStandalone(having(env));
  try {
    const before = remote.requests.length;
    await server.api(adminKey).post('/mcp-servers/crm/refresh');
    await server.api(adminKey).post('/tools/crm_find/call');
    return { sent: remote.requests.slice(before).at(-1)?.headers['x-key'], log: server.output };
  } finally {
    await server.stop();
  }
}

beforeAll(async () => {
  remote = await ScriptedMcpServer.start({ tools: [{ name: 'find' }] });
  workspace = await createSeededWorkspace({
    PORT: '0',
    Tracon__Mcp__AllowedPrivateHosts: remote.host,
  });
});

afterAll(async () => {
  await remote.stop();
  await workspace.remove();
});

it('is in a backup of the running server, but not in the clear', async () => {
  const server = await startStandalone(workspace);
  onTestFinished(() => server.stop().then(() => {}));
  adminKey = server.key!;
  const crm = { endpoint: remote.url, requiresApproval: false, secretHeaders: { 'X-Key': VALUE } };
  await server.api().put('/mcp-servers/crm').send(crm).expect(200);

  const stdout = expect.stringMatching(/^secrets +1$/m);
  expect(await run('backup file')).toEqual({ code: 0, stdout, stderr: '' });
  expect(gunzipSync(await readFile(path('file'))).toString()).not.toContain('planted');
});

it('is called entered, and given no variable, by an import that keeps it', async () => {
  const file = JSON.stringify({ crm: { url: remote.url } });
  const { stdout } = await runCommand(['import', '-'], workspace, file);
  expect(stdout).toContain('Uses the key that was entered for headerConfigurationKeys.X-Key.');
});

it('makes no backup that silently lacks it', async () => {
  await rename(path('data/encryption.key'), path('away'));
  const refused = await run('backup second');
  await rename(path('away'), path('data/encryption.key'));
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('no encryption key') });

  await rename(path('data/entered-keys'), path('away'));
  const partial = await run('backup second');
  await rename(path('away'), path('data/entered-keys'));
  expect(partial.stderr).toContain('entered keys that were left out: 1');
});

it('outlasts a start without the encryption key, and works once that is back', async () => {
  const env = { DATA_DIR: 'restored' };
  await seedDataFolder(path('restored'));
  expect(await run('restore file', env)).toMatchObject({ code: 0 });
  const { sent, log } = await callThroughServer(env);
  expect(sent).toBeUndefined();
  expect(log.stdout).toContain('None of encryptionKeys opens 1 entered keys');

  await cp(path('data/encryption.key'), path('restored/encryption.key'));
  expect((await callThroughServer(env)).sent).toBe(VALUE);
  expect(await readdir(path('restored/entered-keys'))).toHaveLength(1);
});

it('stays put if the configured folder is the default one by another name', async () => {
  await symlink(path('restored/entered-keys'), path('link'));
  const env = { DATA_DIR: 'restored', Tracon__Mcp__SecretStore__Folder: 'link' };
  expect((await callThroughServer(env)).sent).toBe(VALUE);
});

it('moves to a store that is configured later', async () => {
  const env = { DATA_DIR: 'restored', Tracon__Mcp__SecretStore: 'Database' };
  expect((await callThroughServer(env)).sent).toBe(VALUE);
  expect(await readdir(path('restored/entered-keys'))).toEqual([]);
});

it.skipIf(!POSTGRES_URL)('is copied to PostgreSQL, where it needs a store', async () => {
  const database = await createDatabase();
  onTestFinished(database.drop);
  const env = { DATABASE_URL: database.options.url };
  const advice = 'Tracon__Mcp__SecretStore=database';
  expect((await run('copy', env)).stdout).toContain(advice);
  expect(await run('serve', env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(advice),
  });
  const inDatabase = { ...env, Tracon__Mcp__SecretStore: 'database' };
  expect((await callThroughServer(inDatabase)).sent).toBe(VALUE);

  const inFolder = { ...env, Tracon__Mcp__SecretStore__Folder: 'shared' };
  expect((await callThroughServer(inFolder)).sent).toBe(VALUE);
  expect((await run('tenants remove default --yes', env)).stderr).toContain('Nothing was removed');
  expect(await run('tenants remove default --yes', inFolder)).toMatchObject({ code: 0 });
  expect(await readdir(path('shared'))).toEqual([]);
  expect(await readdir(path('data/entered-keys'))).toHaveLength(1);
});
