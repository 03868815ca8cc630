import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Client } from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { McpHealthIndicator } from '../../src';
import { connect } from '../../src/core/database/data-source';
import { Database } from '../../src/core/database/database';
import { EngineSocket } from '../../src/core/database/embedded/engine-socket';
import { withDatabase } from '../../src/standalone/connect';
import { ensureKeyFile, readKeyFile } from '../../src/standalone/key-file';
import { startApp, startServer } from '../support/app';
import { seedDataFolder } from '../support/embedded';
import { startStandalone } from '../support/standalone';

const MIB = 2 ** 20;

async function newFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'mcp-catalog-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

/** Skips the test where mounting is not allowed. */
async function mount(skip, ...args: string[]) {
  const folder = await newFolder();
  if (spawnSync('mount', [...args, folder]).status !== 0) skip('It needs the right to mount.');
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  return folder;
}

it('keeps its folder, its key and every acknowledged row through a power cut', async ({ skip }) => {
  const images = await newFolder();
  const image = join(images, 'disk');
  writeFileSync(image, '');
  truncateSync(image, 200 * MIB);
  if (spawnSync('mkfs.ext4', ['-q', image]).status !== 0) skip('It needs mkfs.ext4.');
  // The image holds only what has reached the disk, so a copy of it is the disk after a power cut.
  const cutPower = (name: string) => {
    execFileSync('cp', ['--sparse=always', image, join(images, name)]);
    return mount(skip, '-o', 'loop', join(images, name));
  };
  const folder = join(await mount(skip, '-o', 'loop,commit=600', image), 'new/data');

  await ensureKeyFile(folder);
  const keys = await readKeyFile(folder);
  expect(await readKeyFile(join(await cutPower('early'), 'new/data'))).toEqual(keys);

  const disk = await withDatabase({ embedded: folder }, async (database) => {
    await database.query('CREATE TABLE kept (n integer PRIMARY KEY)');
    for (let n = 0; n < 40; n++) {
      await database.query('INSERT INTO kept VALUES ($1)', [n]);
      // After this, the first half is no longer replayed from the log.
      if (n === 20) await database.query('CHECKPOINT');
    }
    return cutPower('late');
  });
  const rows = await withDatabase({ embedded: join(disk, 'new/data') }, (database) =>
    database.query('SELECT FROM kept'),
  );
  expect(rows).toHaveLength(40);
});

it('syncs during recovery, at each commit and at a checkpoint, folders included', async () => {
  const folder = await newFolder();
  await seedDataFolder(folder);
  const [log, preload] = [join(folder, 'syncs'), join(folder, 'count-syncs.cjs')];
  writeFileSync(
    preload,
    `const fs = require('node:fs'), { fsyncSync } = fs;
     fs.fsyncSync = (file) => {
       fsyncSync(file);
       fs.appendFileSync(${JSON.stringify(log)}, fs.fstatSync(file).isDirectory() ? 'd' : 'f');
     };
     require(${JSON.stringify(resolve('src/core/database/embedded/engine-thread.js'))});`,
  );
  const takeSyncs = () => {
    const syncs = readFileSync(log, 'utf8');
    writeFileSync(log, '');
    return syncs;
  };
  const start = async () => {
    const engine = new Worker(preload, { workerData: { dataDir: join(folder, 'postgres') } });
    onTestFinished(() => engine.terminate().then(() => {}));
    await once(engine, 'message');
    return engine;
  };

  const engine = await start();
  const client = new Client({ user: 'postgres', stream: () => new EngineSocket(engine) });
  await client.on('error', () => {}).connect();
  await client.query('CREATE TABLE kept (n integer)');
  takeSyncs();
  for (let n = 0; n < 20; n++) await client.query('INSERT INTO kept VALUES (1)');
  expect(takeSyncs()).toBe('f'.repeat(20));
  await client.query('CHECKPOINT');
  expect(takeSyncs()).toMatch(/d.*f{5}/);

  await engine.terminate();
  await start();
  expect(takeSyncs()).toMatch(/f{100}.*d/);
});

it('answers 503 on a full disk, recovers once there is room, and stops when told', async ({
  skip,
}) => {
  const cwd = await mount(skip, '-t', 'tmpfs', '-o', 'size=128m', 'tmpfs');
  await seedDataFolder(join(cwd, 'data'));
  const server = await startStandalone({ cwd });
  onTestFinished(() => server.stop('SIGKILL').then(() => {}));
  const ready = async () => (await fetch(`${server.url}/readyz`)).status;
  const saved: string[] = [];
  const save = async () => {
    const name = `set${saved.length}`;
    const { status } = await server
      .api()
      .put(`/toolsets/${name}`)
      .send({ tools: ['a_*'] });
    if (status === 200) saved.push(name);
    return status;
  };
  const fill = async () => {
    expect(() => writeFileSync(join(cwd, 'filler'), Buffer.alloc(128 * MIB))).toThrow('ENOSPC');
    await expect.poll(save, { interval: 1 }).toBe(503);
  };

  expect(await save()).toBe(200);
  await fill();
  expect(await ready()).toBe(503);
  await expect.poll(() => server.output.stderr).toContain('the disk is full');

  rmSync(join(cwd, 'filler'));
  await expect.poll(ready).toBe(200);
  expect(await save()).toBe(200);
  const stored = (await server.api().get('/toolsets')).body.map(({ name }) => name);
  expect(new Set(stored)).toEqual(new Set(saved));

  await fill();
  expect((await server.stop()).code).toBe(0);
});

it('answers 503 when its thread dies, and recovers with what it had', async () => {
  const folder = await newFolder();
  await seedDataFolder(folder);
  const app = await startApp({ database: { embedded: folder } });
  onTestFinished(app.close);
  const tenant = app.tenant();
  await tenant.register('s', await startServer());
  const call = async () => (await tenant.call('s_echo', { message: 'x' })).status;
  const health = async () => (await app.get(McpHealthIndicator).isHealthy()).mcp.status;
  expect(await call()).toBe(200);

  // A change of which the app has not heard, as when the reply to its commit is lost.
  await app.sql(
    `UPDATE mcp.server_definitions SET definition = definition || '{"requiresApproval":true}'`,
  );
  const underWay = app.sql('SELECT count(*) FROM generate_series(1, 1e5) a, pg_class b');
  void app.get(Database).dataSource.engine.terminate();
  await expect(underWay).rejects.toMatchObject({ code: 'unavailable' });
  expect([await call(), await health()]).toEqual([503, 'down']);
  await expect.poll(health).toBe('up');
  expect(await call()).toBe(202);

  // PostgreSQL itself gives up if it cannot write its control file.
  const control = join(folder, 'postgres/global/pg_control');
  renameSync(control, `${control}.away`);
  await expect(app.sql('CHECKPOINT')).rejects.toMatchObject({ code: 'unavailable' });
  renameSync(`${control}.away`, control);
  await expect.poll(health).toBe('up');
  expect(app.logs.join('\n')).toMatch(/has stopped: could not open file .*pg_control/);

  const deep = app.sql(`SELECT repeat('[', 50000)::json`);
  await expect(deep).rejects.toThrow(/invalid input syntax|stack depth limit/);
});

it('stays level in size while rows come and go, and keeps its statistics', async () => {
  const folder = await newFolder();
  await seedDataFolder(folder);
  const app = await startApp({ database: { embedded: folder }, callRetention: '1s' });
  onTestFinished(app.close);
  const sizes: number[] = [];
  for (let round = 0; round < 3; round++) {
    await app.sql(
      `INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, tool, request_bytes, warning)
       SELECT 't', lpad(to_hex($1 * 10000 + n), 32, '0')::uuid, now(), 'u', 'x', 1, repeat('x', 1500)
       FROM generate_series(1, 1900) n`,
      [round],
    );
    const size = async () =>
      (await app.sql(`SELECT pg_total_relation_size('mcp.calls_first')::integer AS n`))[0].n;
    sizes.push(await size());
    await expect.poll(size).toBeLessThan(MIB);
  }
  expect(sizes[2]).toBeLessThan(sizes[0] * 1.2);
  const kept = `SELECT FROM pg_stat_user_tables, pg_control_checkpoint()
    WHERE relname = 'calls_first' AND last_analyze IS NOT NULL AND checkpoint_time > pg_postmaster_start_time()`;
  await expect.poll(() => app.sql(kept)).toHaveLength(1);
});

it.each([
  ['16\n', /made by PostgreSQL 16.*mcp-catalog backup.*mcp-catalog restore/],
  ['', /PG_VERSION is missing or damaged/],
])('names the way out of a folder whose version is %j', async (version, message) => {
  const folder = await newFolder();
  mkdirSync(join(folder, 'postgres'));
  writeFileSync(join(folder, 'postgres/PG_VERSION'), version);
  await expect(connect({ embedded: folder })).rejects.toThrow(message);
});
