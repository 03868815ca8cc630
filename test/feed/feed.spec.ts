import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { McpFeedService, McpTenantsService } from '../../src';
import { CallRepository } from '../../src/calls/log/call.repository';
import { AuditRepository } from '../../src/core/audit/audit.repository';
import { restoreBackup, writeBackup } from '../../src/core/database/backup/backup-file';
import { connect } from '../../src/core/database/data-source';
import { Database } from '../../src/core/database/database';
import { type TestApp, startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { endedCalls, readToEnd } from '../support/feed';
import { newKey } from '../support/oauth';
import { gate } from '../support/remote';

let app: TestApp;
beforeAll(
  async () =>
    void (app = await startApp({
      encryptionKeys: [newKey()],
      approvalUrl: ({ id }) => `https://app.example/${id}`,
    })),
);
afterAll(() => app.close());

const pageOf = async (tenant, query = {}) =>
  (await tenant.admin.get('/feed').query(query).expect(200)).body;
const feedOf = (tenant, from?: string, limit?: number) =>
  readToEnd((after) => pageOf(tenant, { after, limit }), from);
const feedOfAll = (of: TestApp, from?: string) =>
  readToEnd((after) => of.get(McpFeedService).readAll({ after }), from);
const recordIds = ({ items }) => items.map(({ data }) => data.id);

async function endCalls(of: TestApp, tenantId: string, count: number) {
  const rows = endedCalls(tenantId, count);
  await of.get(CallRepository).end(rows);
  return rows.map(({ id }) => id);
}

const entry = (tenantId: string, target: string, details = {}) => ({
  tenantId,
  userId: null,
  action: 'rule.created',
  target,
  details,
});

it('tells the story of an approved call, oldest first, without its captured result', async () => {
  const tenant = app.tenant();
  const { nextCursor: start } = await pageOf(tenant);
  const server = await startServer({ tools: [{ name: 'pay', handler: () => 'private result' }] });
  await tenant.register('s', server, { requiresApproval: true, capturePayloads: true });
  const { approval } = (await tenant.call('s_pay', { amount: 5 }).expect(202)).body;
  await tenant.admin
    .post(`/approvals/${approval.id}/decide`)
    .send({ approved: true, reason: 'fine' })
    .expect(200);
  const { callId } = (await tenant.call('s_pay', { amount: 5 }).expect(200)).body;

  const { items, cursor } = await feedOf(tenant, start, 2);
  expect(items.map(({ type }) => type)).toEqual([
    'audit.server.created',
    'audit.tools.discovered',
    'approval.requested',
    'approval.approved',
    'audit.approval.approved',
    'approval.used',
    'call.finished',
  ]);
  expect(items[2].data).toMatchObject({
    id: approval.id,
    status: 'pending',
    url: `https://app.example/${approval.id}`,
    approvers: ['Operator'],
    tool: 's_pay',
    arguments: { amount: 5 },
    decidedBy: null,
    reason: null,
  });
  expect(items[3].data).toMatchObject({ status: 'approved', decidedBy: 'admin', reason: 'fine' });
  expect(items[6]).toMatchObject({
    id: `call_${callId}`,
    tenantId: tenant.id,
    data: { outcome: 'ok', approvalId: approval.id },
  });
  expect(new Set(items.map(({ id }) => id)).size).toBe(7);
  expect(JSON.stringify(items)).not.toContain('private result');
  expect((await feedOf(tenant)).items).toEqual(items);
  expect(await pageOf(tenant, { after: ` ${cursor}\n` })).toEqual({
    items: [],
    nextCursor: cursor,
  });
});

it('stores one row for each tenant and batch, and resumes inside one', async () => {
  const [tenant, other] = [app.tenant(), app.tenant()];
  const { cursor } = await feedOfAll(app);
  const rows = [...endedCalls(tenant.id, 25), ...endedCalls(other.id, 3)];
  await app.get(CallRepository).end(rows);
  const later = await endCalls(app, tenant.id, 4);
  const own = [...rows.slice(0, 25).map(({ id }) => id), ...later];

  for (const limit of [1, 7, 25, 1000])
    expect(recordIds(await feedOf(tenant, undefined, limit))).toEqual(own);
  expect((await feedOfAll(app, cursor)).items).toHaveLength(32);
  expect(
    await app.sql('SELECT FROM mcp.feed_entries WHERE tenant_id = $1', [tenant.id]),
  ).toHaveLength(2);
});

it('has a call once, however often and in whatever order its outcomes arrive', async () => {
  const tenant = app.tenant();
  const calls = app.get(CallRepository);
  const rows = endedCalls(tenant.id, 2);
  const lost = rows.map((row) => ({ ...row, durationMs: undefined, outcome: 'unknown' as const }));
  await calls.start({ rows, payloads: [], writerId: rows[0].id, counters: [] });
  expect((await feedOf(tenant)).items).toEqual([]);

  await calls.end([lost[0]]);
  await Promise.all([calls.end(rows), calls.end(rows)]);
  await calls.end(lost);
  const { items } = await feedOf(tenant);
  expect(items.map(({ data }) => [data.id, data.outcome])).toEqual(
    rows.map(({ id }) => [id, 'ok']),
  );
});

it.runIf(POSTGRES_URL)('neither waits for a slow transaction nor misses it', async () => {
  const tenant = app.tenant();
  const [written, finish] = [gate<void>(), gate<void>()];
  const slow = app.get(Database).transaction(async (tx) => {
    await app.get(AuditRepository).record(tx, entry(tenant.id, 'slow'));
    written.open();
    await finish.opened;
  });
  await written.opened;
  const quick = await endCalls(app, tenant.id, 1);
  const first = await feedOf(tenant);
  finish.open();
  await slow;

  expect(recordIds(first)).toEqual(quick);
  expect((await feedOf(tenant, first.cursor)).items).toMatchObject([{ data: { target: 'slow' } }]);
});

it('bounds an item and a page in bytes', async () => {
  const tenant = app.tenant();
  await tenant.register('s', await startServer(), { requiresApproval: true });
  const { cursor } = await feedOf(tenant);
  await tenant.call('s_echo', { message: 'x'.repeat(300_000) }).expect(202);
  const entries = [300_000, ...Array(25).fill(200_000)].map((size) =>
    entry(tenant.id, 'big', { text: 'x'.repeat(size) }),
  );
  await app.get(Database).transaction((tx) => app.get(AuditRepository).record(tx, ...entries));

  const page = await pageOf(tenant, { after: cursor });
  expect(JSON.stringify(page).length).toBeLessThan(4 * 2 ** 20);
  expect(page.items[0]).toMatchObject({ truncated: true, data: { tool: 's_echo' } });
  expect(page.items[0].data).not.toHaveProperty('arguments');
  expect([page.items[1].truncated, page.items[1].data.details]).toEqual([true, {}]);
  expect((await feedOf(tenant, cursor)).items).toHaveLength(27);
});

it('refuses a cursor that it did not give out', async () => {
  const tenant = app.tenant();
  const { cursor } = await feedOf(tenant);
  const foreign = [(await feedOf(app.tenant())).cursor, (await feedOfAll(app)).cursor];
  for (const after of [
    'null',
    '12',
    `${cursor}x`,
    cursor.replace(/0$/, '9000000000000000'),
    ...foreign,
  ]) {
    const { body } = await tenant.admin.get('/feed').query({ after }).expect(400);
    expect(body.detail).toBe('after must be a nextCursor of this same feed.');
  }
});

it('forgets a removed tenant, and the reader of all tenants goes on', async () => {
  const [removed, kept] = [app.tenant(), app.tenant()];
  await endCalls(app, removed.id, 2);
  const { cursor } = await feedOfAll(app);
  await endCalls(app, removed.id, 2);
  await app.get(McpTenantsService).remove(removed.caller());
  const ids = await endCalls(app, kept.id, 2);

  // The news of the removal names the tenant.
  await app.sql('DELETE FROM mcp.changes');
  expect(await app.dump()).not.toContain(removed.id);
  expect(recordIds(await feedOfAll(app, cursor))).toEqual(ids);
});

it('tells a reader whom retention has overtaken, and no other', async () => {
  const brief = await startApp({ callRetention: '1s' });
  onTestFinished(brief.close);
  const [tenant, idle] = [brief.tenant(), brief.tenant()];
  const [idleCursor, allCursor] = [(await feedOf(idle)).cursor, (await feedOfAll(brief)).cursor];
  await endCalls(brief, tenant.id, 3);
  const behind = (await pageOf(tenant, { limit: 2 })).nextCursor;
  const { cursor } = await feedOf(tenant);
  await expect.poll(() => brief.sql('SELECT FROM mcp.feed_entries')).toEqual([]);

  const { body } = await tenant.admin.get('/feed').query({ after: behind }).expect(410);
  expect(body.code).toBe('cursor_expired');
  await expect(feedOfAll(brief, allCursor)).rejects.toMatchObject({ code: 'cursor_expired' });
  expect(await feedOf(tenant, cursor)).toEqual({ items: [], cursor });
  expect(await feedOf(tenant)).toEqual({ items: [], cursor });
  expect((await feedOf(idle, idleCursor)).items).toEqual([]);
});

it('notes an approval that has run out, and keeps the item of a deleted record', async () => {
  const brief = await startApp({ auditRetention: '1s' });
  onTestFinished(brief.close);
  const tenant = brief.tenant();
  await tenant.register('s', await startServer(), { requiresApproval: true });
  await tenant.call('s_echo', { message: 'x' }).expect(202);
  await brief.sql('UPDATE mcp.approvals SET expires_at = now()');

  await expect
    .poll(async () => (await feedOf(tenant)).items)
    .toMatchObject([
      { type: 'audit.server.created', data: null },
      { type: 'audit.tools.discovered', data: null },
      { type: 'approval.requested', data: { status: 'pending' } },
      { type: 'approval.expired', data: { status: 'expired' } },
    ]);
});

it('keeps cursors good in a database that is restored from an earlier backup', async () => {
  const source = await startApp();
  const folder = await mkdtemp(join(tmpdir(), 'mcp-feed-'));
  onTestFinished(() => source.close().then(() => rm(folder, { recursive: true })));
  const tenant = source.tenant();
  await tenant.register('s', await startServer(), { requiresApproval: true });
  await tenant.call('s_echo', { message: 'x' }).expect(202);
  const early = await feedOf(tenant);
  // These are still in the backlog when the backup is made.
  const unplaced = await endCalls(source, tenant.id, 3);
  await writeBackup(source.get(Database), join(folder, 'backup'));
  await endCalls(source, tenant.id, 50);
  const late = await feedOf(tenant, early.cursor);

  const { options, drop } = await createDatabase({ lasting: true });
  const target = await connect(options);
  await restoreBackup(join(folder, 'backup'), new Database(target));
  await target.destroy();
  const restored = await startApp({ database: options });
  onTestFinished(() => restored.close().then(drop));
  const fresh = await endCalls(restored, tenant.id, 2);

  const same = restored.tenant(tenant.id);
  expect(recordIds(await feedOf(same, early.cursor))).toEqual([...unplaced, ...fresh]);
  expect(recordIds(await feedOf(same, late.cursor))).toEqual(fresh);
  expect((await feedOf(same)).items.slice(0, -5)).toEqual(early.items);
});
