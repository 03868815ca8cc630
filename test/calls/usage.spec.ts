import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { CallRepository } from '../../src/calls/log/call.repository';
import { HOUR } from '../../src/core/common/duration';

import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { callRow } from '../support/call-rows';

const START = Date.now() - 3 * HOUR;
const at = (offset: number) => new Date(START + offset).toISOString();
const RANGE = { from: at(0), to: at(3 * HOUR), interval: '1h' };

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

function record(tenant: TestTenant, calls) {
  const rows = calls.map(({ offset, ...fields }) => callRow(tenant.id, START + offset, fields));
  return app.get(CallRepository).end(rows);
}

const usage = async (tenant: TestTenant, query: object = RANGE) =>
  (await tenant.as('operator').get('/usage').query(query).expect(200)).body;

it('counts a call that has just returned, in the last 24 hours by default', async () => {
  const tenant = app.tenant();
  await tenant.register('notes', await startServer());
  await tenant.call('notes_echo', { message: 'hi' }).expect(200);

  const body = await usage(tenant, {});
  expect(body.total).toMatchObject({ calls: 1, errors: 0, p50Ms: expect.any(Number) });
  expect(body.series).toHaveLength(96);
  expect(body.series.at(-1).calls).toBe(1);
  expect(body.servers).toMatchObject([{ server: 'notes', calls: 1 }]);
});

it('sums up by interval and by server, with empty intervals and without the end', async () => {
  const tenant = app.tenant();
  await record(app.tenant(), [{ offset: 0 }]);
  await record(tenant, [
    { offset: -1 },
    { offset: 0 },
    { offset: HOUR - 1, outcome: 'timeout', durationMs: 300 },
    { offset: 2 * HOUR, server: null, outcome: 'tool_error' },
    { offset: 3 * HOUR },
  ]);
  const body = await usage(tenant);
  expect(body).toMatchObject({ from: RANGE.from, to: RANGE.to, intervalMs: HOUR });
  expect(body.total).toMatchObject({ calls: 3, errors: 2 });
  expect(body.series).toMatchObject([
    { at: at(0), calls: 2, errors: 1 },
    { at: at(HOUR), calls: 0, errors: 0, p50Ms: null, p95Ms: null },
    { at: at(2 * HOUR), calls: 1, errors: 1 },
  ]);
  expect(body.servers).toEqual([
    { server: 'crm', calls: 2, errors: 1, meanMs: 200 },
    { server: null, calls: 1, errors: 1, meanMs: 100 },
  ]);
});

it('counts denied and running calls, but neither as errors nor in the latency', async () => {
  const tenant = app.tenant();
  await record(tenant, [
    { offset: 0, outcome: 'denied', durationMs: 0 },
    { offset: 1, outcome: undefined, durationMs: undefined },
  ]);
  const { total, servers } = await usage(tenant);
  expect(total).toEqual({ calls: 2, errors: 0, p50Ms: null, p95Ms: null });
  expect(servers[0].meanMs).toBeNull();
});

it('gives percentiles within 3% of the exact ones', async () => {
  const durations = fc.array(fc.integer({ min: 20, max: 600_000 }), {
    minLength: 1,
    maxLength: 200,
    size: 'max',
  });
  const property = fc.asyncProperty(durations, async (values) => {
    const tenant = app.tenant();
    await record(
      tenant,
      values.map((durationMs, index) => ({ offset: index, durationMs })),
    );
    const { total } = await usage(tenant);
    const sorted = values.toSorted((a, b) => a - b);
    const exact = (percent: number) => sorted[Math.ceil((sorted.length * percent) / 100) - 1]!;
    expect(Math.abs(total.p50Ms / exact(50) - 1)).toBeLessThan(0.03);
    expect(Math.abs(total.p95Ms / exact(95) - 1)).toBeLessThan(0.03);
  });
  await fc.assert(property, { seed: 7, numRuns: 20 });
});

it.each([{ server: 'docs' }, { tool: 'docs_read' }, { userId: 'bob' }])(
  'filters by %o',
  async (filter) => {
    const tenant = app.tenant();
    await record(tenant, [
      { offset: 0 },
      { offset: 1, server: 'docs', tool: 'docs_read', userId: 'bob' },
    ]);
    expect(await usage(tenant, { ...RANGE, ...filter })).toMatchObject({
      total: { calls: 1 },
      servers: [{ server: 'docs' }],
    });
  },
);

it('answers for the longest range that can be written', async () => {
  const { series } = await usage(app.tenant(), { from: '0001-01-01', to: '9999-12-31' });
  expect(series).toHaveLength(100);
});

it.each([
  ['from', { from: at(HOUR), to: at(0) }],
  ['to', { from: '2026-02-01', to: '2026-02-31' }],
  ['to', { to: 'yesterday' }],
  ['interval', { interval: 'often' }],
  ['interval', { interval: '1s' }],
  ['interval', { interval: '200000y' }],
])('refuses a bad %s: %o', async (field, query) => {
  const { body } = await app.tenant().admin.get('/usage').query(query).expect(400);
  expect(body.errors).toMatchObject([{ field }]);
});

it('is for operators', async () => {
  await app.tenant().as('agent').get('/usage').expect(403);
});

it('sums up by tool on request, and counts as errors the calls that error=true lists', async () => {
  const tenant = app.tenant();
  await record(tenant, [
    { offset: 0 },
    { offset: 1, outcome: 'timeout', durationMs: 300 },
    { offset: 2, tool: 'crm_drop', outcome: 'denied' },
  ]);
  expect(await usage(tenant)).not.toHaveProperty('tools');
  expect((await usage(tenant, { ...RANGE, byTool: true })).tools).toEqual([
    { tool: 'crm_find', server: 'crm', calls: 2, errors: 1, meanMs: 200 },
    { tool: 'crm_drop', server: 'crm', calls: 1, errors: 0, meanMs: null },
  ]);
  const outcomes = async (error: boolean) =>
    (await tenant.admin.get('/calls').query({ error })).body.items.map(({ outcome }) => outcome);
  expect(await outcomes(true)).toEqual(['timeout']);
  expect(await outcomes(false)).toEqual(['denied', 'ok']);
});
