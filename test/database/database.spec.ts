import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openDataSource } from '../../src/core/database/data-source';
import { lockFolder } from '../../src/core/database/embedded/folder-lock';
import { SCHEMA_VERSION } from '../../src/core/database/migrator';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

async function opener() {
  const { options, drop } = await createDatabase({ lasting: true });
  onTestFinished(drop);
  return (migrations = 'run') => openDataSource({ database: options, migrations });
}

it('migrates only when allowed to, and refuses a newer schema', async () => {
  const open = await opener();
  await expect(open('verify')).rejects.toThrow('Run `mcp-catalog migrate`');
  await (await open()).destroy();

  const verified = await open('verify');
  await verified.query('INSERT INTO mcp.migrations (version) VALUES ($1)', [SCHEMA_VERSION + 1]);
  await verified.destroy();
  await expect(open()).rejects.toThrow('Upgrade the package');
});

it.skipIf(!POSTGRES_URL)(
  'migrates once when several start together, in its own schema',
  async () => {
    const open = await opener();
    const sources = await Promise.all(Array.from({ length: 6 }, () => open()));
    const ledger = await sources[0].query('SELECT FROM mcp.migrations');
    const strays = await sources[0].query(`SELECT FROM pg_tables WHERE schemaname = 'public'`);
    await Promise.all(sources.map((source) => source.destroy()));
    expect([ledger.length, strays.length]).toEqual([SCHEMA_VERSION, 0]);
  },
);

it('stores no change without its audit entry, and loses none beside one that fails', async () => {
  const app = await startApp({ enabled: false });
  onTestFinished(app.close);
  await app.sql(`ALTER TABLE mcp.audit ADD CHECK (target NOT LIKE 'bad%')`);
  const { admin } = app.tenant();
  const names = Array.from({ length: 20 }, (_, index) => `${index % 2 ? 'bad' : 'good'}${index}`);
  await Promise.all(
    names.map((name) =>
      admin.put(`/mcp-servers/${name}`).send({ endpoint: 'https://example.com' }),
    ),
  );

  const stored = (await admin.get('/mcp-servers')).body.map(({ name }) => name);
  expect(new Set(stored)).toEqual(new Set(names.filter((name) => name.startsWith('good'))));
});

it('gives a data folder to one holder at a time, however long its path', async () => {
  const parent = await mkdtemp(join(tmpdir(), 'mcp-catalog-'));
  onTestFinished(() => rm(parent, { recursive: true }));
  const folder = join(parent, 'long'.repeat(40));

  const unlock = await lockFolder(folder);
  await expect(lockFolder(folder)).rejects.toThrow('in use by another process');
  await unlock();
  await (
    await lockFolder(folder)
  )();
});

it.skipIf(!POSTGRES_URL)(
  'applies a change whose COMMIT worked but whose reply was lost',
  async () => {
    const app = await startApp();
    onTestFinished(app.close);
    const tenant = app.tenant();
    await tenant.register('s', await startServer());
    const call = async () => (await tenant.call('s_echo', { message: 'x' })).status;
    expect(await call()).toBe(200);

    const query: (...args) => any = Reflect.get(Client.prototype, 'query');
    const spy = vi.spyOn(Client.prototype, 'query').mockImplementation(function (...args) {
      const result = query.apply(this, args);
      if (args[0] !== 'COMMIT') return result;
      return Promise.resolve(result).then(() => Promise.reject(new Error('Connection terminated')));
    });
    await tenant.admin.patch('/mcp-servers/s').send({ requiresApproval: true }).expect(503);
    spy.mockRestore();
    await expect.poll(call).toBe(202);
  },
);
