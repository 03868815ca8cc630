import { randomUUID } from 'node:crypto';
import { Client } from 'pg';
import { V7Generator } from 'uuidv7';
import { expect, it, onTestFinished } from 'vitest';
import { McpTenantsService } from '../../src';
import { CallRepository } from '../../src/calls/log/call.repository';
import { PartitionRepository } from '../../src/calls/log/partitions/partition.repository';
import { DAY, HOUR } from '../../src/core/common/duration';
import { migrate } from '../../src/core/database/migrator';
import { Retention } from '../../src/interfaces/operations/retention';
import { withDatabase } from '../../src/standalone/connect';
import { type TestApp, startApp, startServer } from '../support/app';
import { callRow } from '../support/call-rows';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { HAS_PGBOUNCER, startPgBouncer } from '../support/pgbouncer';

const TABLES = ['calls', 'call_payloads'] as const;

/** Partitions as a process would have made them: one past the retention, one that it ends in, and none for the rest. */
async function withPast(app: TestApp, retention: number, span: number) {
  const start = Math.floor((Date.now() - retention) / 1000) * 1000 - 1.5 * span;
  for (const table of TABLES) {
    await app.sql('SELECT mcp.drop_partition($1, $2)', [table, `${table}_first`]);
    for (const from of [start, start + span])
      await app.sql('SELECT mcp.add_partition($1, $2, $3)', [table, from, from + span]);
  }
  const times = { stray: start - span, old: start, soon: start + span, kept: Date.now() - span };
  const rows = Object.entries(times).map(([tool, time]) => callRow('t', time, { tool }));
  const payloads = rows.map(({ tenantId, id }) => ({ tenantId, id, sealed: Buffer.from('x') }));
  await app.get(CallRepository).end(rows, payloads);
  return start;
}

const toolsIn = async (app: TestApp) =>
  (await app.sql(`SELECT tool FROM mcp.calls WHERE tenant_id = 't' ORDER BY id`)).map(
    (row) => row.tool,
  );

async function expectRetention(app: TestApp, retention: number, span: number) {
  const start = await withPast(app, retention, span);
  const tenant = app.tenant();
  await tenant.register('s', await startServer());
  // There is no partition for this moment.
  await tenant.call('s_echo', { message: 'hi' }).expect(200);

  await Promise.all([app.get(Retention).sweep(), app.get(Retention).sweep()]);
  expect(await toolsIn(app)).toEqual(['soon', 'kept']);
  expect(await app.sql('SELECT FROM mcp.call_payloads')).toHaveLength(2);
  for (const table of TABLES) {
    const partitions = await app.get(PartitionRepository).list(table);
    expect(partitions[0].from).toBe(start + span);
    expect(partitions.at(-1).to).toBeGreaterThan(Date.now() + span);
    expect(partitions.at(-1).to - partitions.at(-1).from).toBe(span);
  }
  expect((await tenant.admin.get('/calls')).body.items).toMatchObject([{ outcome: 'ok' }]);

  // The first row of one partition has the same place in it as the first row of another.
  await app.get(McpTenantsService).remove(app.tenant('t').caller());
  expect(await app.sql('SELECT tenant_id FROM mcp.calls')).toEqual([{ tenant_id: tenant.id }]);
}

it.each([
  [90 * DAY, DAY],
  [6 * HOUR, HOUR],
])(
  'drops the partitions that are past a retention of %d ms, and adds new ones',
  async (retention, span) => {
    const app = await startApp({ callRetention: retention, payloadRetention: retention });
    onTestFinished(app.close);
    await expectRetention(app, retention, span);
  },
);

it('shows nothing of a call past its retention while its partition is still there', async () => {
  const app = await startApp({ callRetention: '6d' });
  onTestFinished(app.close);
  const { id, admin } = app.tenant();
  const ago = (time: number) => Date.now() - time;
  const rows = [1, 2, 3, 25, 26, 100, 6 * 24 + 1].map((hours) => {
    const time = ago(hours * HOUR);
    return callRow(id, time, { id: new V7Generator().generateOrAbortWithTs(time).toString() });
  });
  await app.get(CallRepository).end(rows);
  const kept = rows.map((row) => row.id);
  const expired = kept.pop();

  for (const limit of [1, 3, 4, 6, 7]) {
    const found = [];
    let cursor: string | undefined;
    do {
      const { body } = await admin.get('/calls').query({ limit, cursor }).expect(200);
      expect(body.items).toHaveLength(Math.min(limit, kept.length - found.length));
      found.push(...body.items.map((item) => item.id));
      cursor = body.nextCursor;
    } while (cursor);
    expect(found).toEqual(kept);
  }

  await admin.get(`/calls/${kept.at(-1)}`).expect(200);
  await admin.get(`/calls/${expired}`).expect(404);
  for (const [days, calls] of [
    [0, kept.length],
    [6, 0],
  ]) {
    const [from, to] = [7, days].map((count) => new Date(ago(count * DAY)).toISOString());
    const { body } = await admin.get('/usage').query({ from, to, byTool: true }).expect(200);
    expect([body.total.calls, body.servers[0]?.calls ?? 0]).toEqual([calls, calls]);
  }
  const feed = async () => (await admin.get('/feed').expect(200)).body.items;
  await expect.poll(feed).toHaveLength(rows.length);
  const shown = (await feed()).flatMap(({ data }) => (data ? [data.id] : []));
  expect(shown.toSorted()).toEqual(kept.toSorted());
});

it.skipIf(!POSTGRES_URL || !HAS_PGBOUNCER)(
  'does so through PgBouncer, as a role that may only read and write rows',
  async () => {
    const { options, drop } = await createDatabase();
    const role = `role_${randomUUID().slice(0, 8)}`;
    await withDatabase(options, async (database) => {
      await migrate(database);
      await database.query(`CREATE ROLE ${role} LOGIN PASSWORD 'secret'; GRANT USAGE ON SCHEMA mcp TO ${role};
      GRANT SELECT ON ALL TABLES IN SCHEMA mcp TO ${role}`);
    });
    const url = Object.assign(new URL(options.url), { username: role, password: 'secret' }).href;
    const pooler = await startPgBouncer(url);
    let app: TestApp;
    onTestFinished(async () => {
      await app?.close();
      await pooler.stop();
      await drop();
      await withDatabase({ url: POSTGRES_URL }, (database) => database.query(`DROP ROLE ${role}`));
    });
    await expect(
      withDatabase({ url }, (reader) =>
        reader.query(`SELECT mcp.drop_partition('calls', 'calls_first')`),
      ),
    ).rejects.toThrow('insufficient_privilege');

    await withDatabase(options, (database) =>
      database.query(`GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA mcp TO ${role};
      GRANT USAGE ON ALL SEQUENCES IN SCHEMA mcp TO ${role}`),
    );
    app = await startApp({
      database: { url: pooler.url },
      migrations: 'verify',
      callRetention: '7d',
    });
    await expectRetention(app, 7 * DAY, DAY);
  },
);

it.skipIf(!POSTGRES_URL)(
  'leaves a partition for later while a long query has the table, and never waits for its lock',
  async () => {
    const { options, drop } = await createDatabase();
    const app = await startApp({ database: options, callRetention: '7d' });
    const reader = new Client(options.url);
    onTestFinished(() => reader.end().then(app.close).then(drop));
    await reader.connect();
    const start = await withPast(app, 7 * DAY, DAY);
    const oldest = async () => (await app.get(PartitionRepository).list('calls'))[0].from;

    await reader.query('BEGIN; SELECT FROM mcp.calls');
    let isSwept = false;
    const sweep = app
      .get(Retention)
      .sweep()
      .finally(() => (isSwept = true));
    const waiting = `SELECT FROM pg_locks WHERE relation = 'mcp.calls'::regclass AND mode = 'AccessExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
    for (const isDone = () => isSwept; !isDone();) {
      expect(await app.sql(waiting)).toEqual([]);
      await app.get(CallRepository).end([callRow('other', Date.now())]);
    }
    await sweep;
    expect(await oldest()).toBe(start);

    await reader.query('COMMIT');
    await app.get(Retention).sweep();
    expect(await oldest()).toBe(start + DAY);
  },
);
