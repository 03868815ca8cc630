import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpTenantsService } from '../../src';
import { CallRepository } from '../../src/calls/log/call.repository';
import { RollupRepository } from '../../src/calls/log/usage/rollup.repository';
import { Rollups } from '../../src/calls/log/usage/rollups';
import { UsageRepository } from '../../src/calls/log/usage/usage.repository';
import { DAY, HOUR, MINUTE } from '../../src/core/common/duration';
import { Database } from '../../src/core/database/database';
import { type TestApp, startApp } from '../support/app';
import { callRow } from '../support/call-rows';

const START = Math.floor(Date.now() / DAY) * DAY - 4 * DAY;

let app: TestApp;
beforeAll(async () => void (app = await startApp({ callRetention: '6d' })));
afterAll(() => app.close());

/** Often on the edge of a rollup, or just beside it. */
const time = fc
  .tuple(
    fc.constantFrom(1, MINUTE, 15 * MINUTE, HOUR, DAY),
    fc.noBias(fc.nat(4 * DAY)),
    fc.constantFrom(-1, 0, 0, 1),
  )
  .map(([step, offset, slip]) => START + Math.floor(offset / step) * step + slip);
const call = fc.record({
  userId: fc.constantFrom('ann', 'bob'),
  server: fc.constantFrom('crm', 'docs', null),
  tool: fc.constantFrom('crm_find', 'docs_read'),
  isPersonal: fc.constantFrom(undefined, undefined, true),
  outcome: fc.constantFrom('ok', 'ok', 'failed', 'denied', 'refused', 'cancelled'),
  durationMs: fc.integer({ min: 0, max: 4_000_000 }).map((quarters) => quarters / 4),
});
const question = fc.record({
  ends: fc.uniqueArray(time, { minLength: 2, maxLength: 2 }),
  interval: fc.constantFrom(17 * MINUTE + 1, HOUR, 7 * HOUR, DAY, 30 * DAY),
  server: fc.constantFrom(undefined, undefined, 'crm', ''),
  tool: fc.constantFrom(undefined, undefined, 'docs_read'),
  userId: fc.constantFrom(undefined, undefined, undefined, 'bob'),
  names: fc.constantFrom([], [], ['crm'], ['crm', 'docs']),
});

const rowsOf = (tenantId: string, count: number, seed: number) =>
  fc
    .sample(fc.tuple(time, call), { numRuns: count, seed })
    .map(([at, fields]) => callRow(tenantId, at, fields));

async function expectSameAsTheLog(tenantId: string, seed: number) {
  const logOnly = new UsageRepository(app.get(Database), { current: async () => [] });
  const whole = { ends: [START - DAY, START + 5 * DAY], interval: DAY, names: [] };
  for (const { ends, interval, names, ...filter } of [
    whole,
    ...fc.sample(question, { numRuns: 15, seed }),
  ]) {
    const [from, to] = ends.toSorted((a, b) => a - b);
    const range = { from, to, interval, points: Math.ceil((to - from) / interval) };
    const filters = { ...filter, byTool: true, hidden: { names, userId: 'ann' } };
    expect(await app.get(UsageRepository).read(tenantId, range, filters)).toEqual(
      await logOnly.read(tenantId, range, filters),
    );
  }
}

const totalOf = async (tenant) =>
  (
    await tenant.admin
      .get('/usage')
      .query({ from: new Date(START - DAY).toISOString() })
      .expect(200)
  ).body.total;

it('answers as the log does, before and after late writes are summed up', async () => {
  const [tenant, calls] = [app.tenant(), app.get(CallRepository)];
  const start = (rows) => calls.start({ rows, payloads: [], writerId: rows[0].id, counters: [] });
  const [running, lost] = [rowsOf(tenant.id, 30, 1), rowsOf(tenant.id, 10, 2)];
  await calls.end([...rowsOf(tenant.id, 400, 3), ...rowsOf('other', 50, 3)]);
  await start([...running, ...lost]);
  await calls.end(lost.map((row) => ({ ...row, outcome: 'unknown', durationMs: undefined })));
  // As for calls that were written in time, or before there were rollups.
  await app.sql('DELETE FROM mcp.usage_pending');
  await app.get(Rollups).catchUp();
  await expectSameAsTheLog(tenant.id, 1);

  await calls.end([...running, ...lost].map((row) => ({ ...row, isStored: true })));
  await calls.end(rowsOf(tenant.id, 10, 4));
  await start(rowsOf(tenant.id, 10, 5));
  await expectSameAsTheLog(tenant.id, 2);
  await app.get(Rollups).catchUp();
  await expectSameAsTheLog(tenant.id, 3);
  expect((await totalOf(tenant)).calls).toBe(460);
});

it('reads the rollups and not the calls, until retention takes their time', async () => {
  const tenant = app.tenant();
  await app
    .get(CallRepository)
    .end([callRow(tenant.id, START + HOUR), callRow(tenant.id, START + DAY)]);
  await app.get(Rollups).catchUp();
  await app.sql('DELETE FROM mcp.calls WHERE tenant_id = $1', [tenant.id]);
  expect(await totalOf(tenant)).toEqual({ calls: 2, errors: 0, p50Ms: 99.5, p95Ms: 99.5 });
  await app.get(RollupRepository).uncoverBefore(START + 2 * HOUR);
  expect((await totalOf(tenant)).calls).toBe(1);
});

it('keeps no sums of a removed tenant, even if an old call ends afterwards', async () => {
  const [tenant, calls] = [app.tenant(), app.get(CallRepository)];
  const rows = rowsOf(tenant.id, 20, 6);
  await calls.start({ rows, payloads: [], writerId: rows[0].id, counters: [] });
  await app.get(Rollups).catchUp();
  await app.get(McpTenantsService).remove(tenant.caller());
  await calls.end(rows.map((row) => ({ ...row, isStored: true })));
  for (const table of ['calls', 'usage_rollups', 'usage_pending'])
    expect(await app.sql(`SELECT FROM mcp.${table} WHERE tenant_id = $1`, [tenant.id])).toEqual([]);
});
