import { mkdtemp, readFile, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { CallLog } from '../../src/calls/log/call-log';
import { CallRepository } from '../../src/calls/log/call.repository';
import {
  checkBackup,
  restoreBackup,
  writeBackup,
} from '../../src/core/database/backup/backup-file';
import { within } from '../../src/core/common/waiting';
import { connect } from '../../src/core/database/data-source';
import { Database } from '../../src/core/database/database';
import {
  SCHEMA_VERSION,
  migrate,
  migrateTo,
  schemaVersion,
} from '../../src/core/database/migrator';
import { readContents } from '../../src/core/database/table-rows';
import { withDatabase } from '../../src/standalone/connect';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { seedDataFolder } from '../support/embedded';
import { newKey } from '../support/oauth';
import { runCommand } from '../support/standalone';

/** Format 1 at schema 6, written out so that a change to either cannot go unnoticed. */
const HEADER = { format: 'mcp-catalog-backup', formatVersion: 1, schemaVersion: 6 };
const APPROVAL = {
  table: 'approvals',
  rows: [
    '(acme,0194a000-0000-7000-8000-000000000001,ann,s_echo,s,"",,v1,{},[],f,"{""a"":1}",pending,,,,' +
      '"2027-01-02 03:04:05.678+00","2027-01-03 03:04:05+00")',
  ],
};
const END = { end: true };

let folder: string;
let files = 0;
beforeAll(async () => void (folder = await mkdtemp(join(tmpdir(), 'mcp-catalog-'))));
afterAll(() => rm(folder, { recursive: true }));

const newPath = () => join(folder, `file${files++}`);
const pack = (...lines: object[]) => gzipSync(lines.map((l) => `${JSON.stringify(l)}\n`).join(''));

async function fileOf(bytes: Uint8Array | string) {
  const path = newPath();
  await writeFile(path, bytes);
  return path;
}

async function emptyDatabase() {
  const { options, drop } = await createDatabase();
  const source = await connect(options);
  onTestFinished(() => source.destroy().then(drop));
  return new Database(source);
}

it('restores every row as it was, and only into an empty database', async () => {
  const app = await startApp({ encryptionKeys: [newKey()] });
  onTestFinished(app.close);
  const tenant = app.tenant();
  await tenant.register('s', await startServer(), { requiresApproval: true });
  await tenant.call('s_echo', { message: '"\\\n\0é😀,()' }).expect(202);
  await tenant.register('open', await startServer());
  await tenant.call('open_echo', { message: 'hi' }).expect(200);
  await app.get(CallLog).flush();
  await app.sql(
    `INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, tool, request_bytes, duration_ms)
     SELECT 't', gen_random_uuid(), now(), '', 'x', n, n / 7.0 FROM generate_series(1, 10001) n`,
  );
  const [path, again] = [newPath(), newPath()];
  const counts = await writeBackup(app.get(Database), path);
  expect(counts).toMatchObject({ server_definitions: 2, approvals: 1, calls: 10_002 });
  // A restored copy would join the original's sessions with servers, and end them.
  expect(await app.sql('SELECT FROM mcp.remote_sessions')).toHaveLength(1);
  expect(counts).not.toHaveProperty('remote_sessions');
  if (process.platform !== 'win32') expect((await stat(path)).mode & 0o777).toBe(0o600);

  const target = await emptyDatabase();
  expect(await restoreBackup(path, target)).toMatchObject(counts);
  await writeBackup(target, again);
  const rowsIn = async (file) =>
    gunzipSync(await readFile(file))
      .toString()
      .replace(/.*/, '');
  expect(await rowsIn(again)).toBe(await rowsIn(path));
  await expect(restoreBackup(path, target)).rejects.toThrow('already has rows');
});

it.each([false, true])('migrates an older backup (target migrated: %s)', async (isMigrated) => {
  const target = await emptyDatabase();
  if (isMigrated) await migrate(target);
  await restoreBackup(await fileOf(pack(HEADER, APPROVAL, END)), target);
  expect(await schemaVersion(target)).toBe(SCHEMA_VERSION);
  expect(await target.query('SELECT arguments, overrides_allow FROM mcp.approvals')).toEqual([
    { arguments: '{"a":1}', overrides_allow: true },
  ]);
});

it('refuses a file that it cannot restore, and leaves nothing behind', async () => {
  const target = await emptyDatabase();
  for (const [bytes, message] of [
    ['', 'not a backup'],
    ['plain text', 'not a backup'],
    [pack({ other: 1 }), 'no header'],
    [pack(HEADER, APPROVAL), 'no end mark'],
    [pack(HEADER, APPROVAL, END).subarray(0, -4), 'cut off'],
    [pack(HEADER, APPROVAL, { table: 'audit; --', rows: [] }, END), 'has no table'],
    [pack({ ...HEADER, formatVersion: 2 }), 'format is at version 2'],
    [pack({ ...HEADER, schemaVersion: SCHEMA_VERSION + 1 }, END), 'Upgrade the package'],
  ] as const) {
    await expect(restoreBackup(await fileOf(bytes), target)).rejects.toThrow(message);
    expect(await schemaVersion(target)).toBe(0);
  }
  await expect(writeBackup(target, join(folder, 'none'))).rejects.toThrow('no "mcp" schema');
  expect((await readdir(folder)).join()).not.toMatch(/none|partial/);
});

it('notices any cut and any changed byte', async () => {
  const whole = pack(HEADER, APPROVAL, END);
  // The first ten bytes of gzip hold a time and other fields that mean nothing here.
  const places = fc.integer({ min: 10, max: whole.length - 1 });
  const property = fc.asyncProperty(places, fc.boolean(), async (place, isCut) => {
    const changed = whole.map((byte, index) => (index === place ? ~byte : byte));
    const path = await fileOf(isCut ? whole.subarray(0, place) : changed);
    await expect(checkBackup(path)).rejects.toThrow('damaged');
  });
  await fc.assert(property, { seed: 1 });
});

it.skipIf(!POSTGRES_URL)('reads one moment of a database that is being written to', async () => {
  const database = await emptyDatabase();
  await migrate(database);
  await readContents(database, async ({ batches }) => {
    await database.query(`INSERT INTO mcp.deleted_servers VALUES ('late', 1)`);
    const read = [];
    for await (const batch of batches) read.push(batch);
    expect(read).toEqual([]);
  });
});

it('backs up an embedded database that is in use, and restores it, by command', async () => {
  const cwd = newPath();
  const embedded = join(cwd, 'data');
  await seedDataFolder(embedded);
  const target = await createDatabase({ lasting: true });
  onTestFinished(target.drop);

  const [before, written] = await withDatabase({ embedded }, async (database) => {
    await migrate(database);
    let count = 0;
    const writePair = () =>
      database.query(
        `WITH one AS (INSERT INTO mcp.deleted_servers VALUES ($1, 1))
         INSERT INTO mcp.approved_tools VALUES ($1, '', '', '')`,
        [`t${count++}`],
      );
    await writePair();
    const first = count;
    const backup = runCommand(['backup', 'file'], { cwd });
    while (!(await within(5, backup, () => false))) await writePair();
    expect(await backup).toMatchObject({ code: 0, stdout: expect.stringContaining('the key') });
    return [first, count];
  });
  expect(await readdir(embedded)).toEqual(['postgres']);

  const { url, embedded: dataDir } = target.options;
  const env = url ? { DATABASE_URL: url } : { DATA_DIR: dataDir };
  const { stdout, stderr } = await runCommand(['restore', 'file'], { cwd, env });
  const rowsOf = (table) => Number(new RegExp(`${table} +(\\d+)`).exec(stdout)?.[1]);
  expect(rowsOf('deleted_servers'), stderr).toBeGreaterThan(before);
  expect(rowsOf('deleted_servers')).toBeLessThan(written);
  expect(rowsOf('approved_tools')).toBe(rowsOf('deleted_servers'));
});

it('finds a call that an earlier version left without an outcome among the failures', async () => {
  const database = await emptyDatabase();
  await database.transaction((tx) => migrateTo(tx, 6));
  await database.query(
    `INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, tool, request_bytes, duration_ms)
     VALUES ('t', gen_random_uuid(), now(), 'ann', 'lost', 2, NULL),
       ('t', gen_random_uuid(), now(), 'ann', 'done', 2, 5)`,
  );
  await migrate(database);
  const find = async (failed) =>
    (
      await new CallRepository(database, { callRetention: Infinity }).page(
        't',
        { failed },
        { names: [], userId: '' },
      )
    ).items;
  expect(await find(true)).toMatchObject([{ tool: 'lost', outcome: 'unknown' }]);
  expect(await find(false)).toMatchObject([{ tool: 'done', outcome: 'ok' }]);
});
