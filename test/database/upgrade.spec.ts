import { Client } from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { DAY } from '../../src/core/common/duration';
import { connect } from '../../src/core/database/data-source';
import { Database } from '../../src/core/database/database';
import { firstIdAt } from '../../src/core/database/history';
import {
  SCHEMA_VERSION,
  migrate,
  migrateTo,
  schemaVersion,
} from '../../src/core/database/migrator';
import { partitions } from '../../src/core/database/migrations/015-partitions';
import { Keyring, sealedText } from '../../src/core/encryption/keyring';
import { callRow } from '../support/call-rows';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { HAS_PGBOUNCER, startPgBouncer } from '../support/pgbouncer';

async function open(options) {
  const source = await connect(options);
  onTestFinished(() => source.destroy());
  return new Database(source);
}

async function databaseAt(version: number) {
  const { options, drop } = await createDatabase();
  onTestFinished(drop);
  const database = await open(options);
  await database.transaction((tx) => migrateTo(tx, version));
  return { database, options };
}

/** Writes a call as a replica of schema version 6 does. */
async function writeAsReleased(database: Database, time = Date.now()) {
  const rows = [JSON.stringify([callRow('t', time)])];
  await database.query('SELECT mcp.start_calls($1)', rows);
  await database.query('SELECT mcp.end_calls($1)', rows);
}

const schemaOf = (database: Database) =>
  database.query(
    `SELECT relname, relkind, indisvalid, pg_get_indexdef(indexrelid) FROM pg_class LEFT JOIN pg_index ON indexrelid = oid
     WHERE relnamespace = 'mcp'::regnamespace ORDER BY 1`,
  );

it.skipIf(!POSTGRES_URL || !HAS_PGBOUNCER)(
  'upgrades in place while a released replica writes, after being cut short',
  async () => {
    const { database, options } = await databaseAt(6);
    await writeAsReleased(database, Date.now() - 30 * DAY);
    await writeAsReleased(database, Date.now() + 400 * DAY);
    const fileOf = async (table) =>
      (await database.query(`SELECT pg_relation_filenode('mcp.${table}')`))[0];
    const file = await fileOf('calls');

    let [written, isOver] = [2, false];
    const writing = (async () => {
      for (const isDone = () => isOver; !isDone(); written++) await writeAsReleased(database);
    })();
    onTestFinished(() => ((isOver = true), writing));
    const expectWrites = async () => {
      const before = written;
      await expect.poll(() => written).toBeGreaterThan(before + 20);
    };
    const running = (text: string) =>
      database.query<{ pid: number }>(
        `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND starts_with(query, $1)`,
        [text],
      );

    // A long reader is in the way of the first step, and its snapshot is in the way of an index.
    const [reader, snapshot] = [new Client(options.url), new Client(options.url)];
    onTestFinished(() => reader.end().then(() => snapshot.end()));
    await Promise.all([reader.connect(), snapshot.connect()]);
    await reader.query('BEGIN; SELECT FROM mcp.calls');
    await snapshot.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    const first = migrate(await open({ ...options, poolSize: 1 })).catch((error) => error);
    await expect.poll(() => running('LOCK TABLE')).toHaveLength(1);
    await expectWrites();
    expect(await schemaVersion(database)).toBe(6);
    await reader.query('COMMIT');

    await expect
      .poll(() => database.query('SELECT FROM pg_index WHERE NOT indisvalid'))
      .toHaveLength(1);
    await expectWrites();
    const [{ pid }] = await running('CREATE INDEX CONCURRENTLY');
    await database.query('SELECT pg_terminate_backend($1)', [pid]);
    expect(await first).toBeInstanceOf(Error);
    await snapshot.query('COMMIT');
    await expectWrites();

    const pooler = await startPgBouncer(options.url);
    onTestFinished(() => pooler.stop());
    await Promise.all([1, 2].map(async () => migrate(await open({ url: pooler.url }))));
    await expectWrites();
    isOver = true;
    await writing;

    expect(
      await database.query('SELECT FROM mcp.calls WHERE duration_ms = 100 AND failure IS NULL'),
    ).toHaveLength(written);
    expect(await fileOf('calls_first')).toEqual(file);
    expect(await schemaOf(database)).toEqual(
      await schemaOf((await databaseAt(SCHEMA_VERSION)).database),
    );
  },
);

it.skipIf(!POSTGRES_URL)('refuses no call if a migration was cut short a week ago', async () => {
  const { database } = await databaseAt(14);
  for (const { sql } of partitions.prepare(true)) await database.query(sql);
  const limit = `SELECT FROM pg_constraint WHERE conname = 'first_ids'`;
  await writeAsReleased(database);
  expect(await database.query(limit)).toHaveLength(1);

  await database.query(`ALTER TABLE mcp.calls DROP CONSTRAINT first_ids,
    ADD CONSTRAINT first_ids CHECK (id < '${firstIdAt(Date.now() - 1000)}') NOT VALID`);
  await writeAsReleased(database);
  await migrate(database);
  await writeAsReleased(database);
  expect(await database.query('SELECT FROM mcp.calls')).toHaveLength(3);
});

it('stops a released replica from deleting rows of other partitions', async () => {
  const { database } = await databaseAt(SCHEMA_VERSION);
  const deleteOld = () =>
    database.query(
      `DELETE FROM mcp.calls WHERE ctid = ANY(ARRAY(SELECT ctid FROM mcp.calls WHERE started_at < now())) RETURNING 1`,
    );
  await writeAsReleased(database, Date.now() - DAY);
  expect(await deleteOld()).toHaveLength(1);
  await writeAsReleased(database, Date.now() + DAY);
  await expect(deleteOld()).rejects.toThrow('Upgrade it');
});

it('keeps payloads that were stored as text', async () => {
  const { database } = await databaseAt(12);
  const keyring = new Keyring({ encryptionKeys: [Buffer.alloc(32, 1).toString('base64')] });
  const values = ['a', 'ab', 'abc'].map((text) => text.padEnd(300 + text.length, '?'));
  for (const value of values)
    await database.query(`SELECT mcp.keep_payloads('t', gen_random_uuid(), $1)`, [
      keyring.seal(value, []),
    ]);
  await migrate(database);
  const rows = await database.query<any>(
    'SELECT sealed FROM mcp.call_payloads ORDER BY length(sealed)',
  );
  expect(rows.map(({ sealed }) => keyring.open(sealedText(sealed), []))).toEqual(values);
});
