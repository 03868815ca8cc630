import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { context, metrics, propagation, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpHealthIndicator, McpTenantsService, McpToolsService } from '../../src';
import { copyDatabase } from '../../src/core/database/copy-database';
import { openDataSource } from '../../src/core/database/data-source';
import { Database } from '../../src/core/database/database';
import { type TestApp, startApp, startServer } from '../support/app';
import { createDatabase } from '../support/database';

/** A tenant with a row of every common kind. */
async function busyTenant(app: TestApp, id?: string) {
  const tenant = app.tenant(id);
  const server = await startServer({ tools: [{ name: 'echo', description: `Of ${tenant.id}.` }] });
  await tenant.register('s', server, { requiresApproval: true });
  const args = { text: 'a "quoted", \\ (odd)\0 😀' };
  const { approval } = (await tenant.call('s_echo', args).expect(202)).body;
  await tenant.admin.post(`/approvals/${approval.id}/decide`).send({ approved: true });
  await tenant.call('s_echo', args).expect(200);
  await tenant.call('s_echo', args).expect(202);
  await tenant.admin
    .put('/toolsets/all')
    .send({ tools: ['*'] })
    .expect(200);
  await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 'other' });
  return tenant;
}

const PATHS = [
  '/mcp-servers',
  '/tools',
  '/approvals?status=all',
  '/approval-rules',
  '/toolsets',
  '/calls',
  '/audit',
];
const everythingOf = (tenant) =>
  Promise.all(PATHS.map(async (path) => (await tenant.admin.get(path).expect(200)).body));

describe('in operation', () => {
  let app: TestApp;
  beforeAll(async () => {
    const tools = [{ name: 'local', handler: () => ({ isError: true, content: [] }) }];
    app = await startApp({ tools }, { imports: [TerminusModule] });
  });
  afterAll(() => app.close());

  it("is healthy although a tenant's server is dead", async () => {
    const server = await startServer();
    await server.stop();
    expect((await app.tenant().register('s', server)).state).toBe('unreachable');
    const health = await app
      .get(HealthCheckService)
      .check([() => app.get(McpHealthIndicator).isHealthy()]);
    expect(health).toMatchObject({ status: 'ok', details: { mcp: { status: 'up' } } });
  });

  it("removes all of one tenant's data, and none of another's", async () => {
    const [leaving, staying] = [await busyTenant(app), await busyTenant(app)];
    const before = await everythingOf(staying);
    await app.get(McpTenantsService).remove(leaving.caller());

    expect(await leaving.toolNames()).toEqual(['local']);
    // What is left belongs to no tenant, and goes with the next clean-up.
    await app.sql('DELETE FROM mcp.changes');
    expect((await app.dump()).replace(`Of ${leaving.id}.`, '')).not.toContain(leaving.id);
    expect(await everythingOf(staying)).toEqual(before);
  });

  it('records spans and durations, and passes on trace context but no baggage', async () => {
    const exporter = new InMemorySpanExporter();
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
    const reader = new (class extends MetricReader {
      async onForceFlush() {}
      async onShutdown() {}
    })();
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
    onTestFinished(() => [trace, metrics, propagation, context].forEach((api) => api.disable()));

    const tenant = app.tenant();
    const server = await startServer({
      tools: [{ name: 'meta', handler: (_, { meta }) => JSON.stringify(meta) }],
    });
    await tenant.register('s', server);
    const parent = trace.getTracer('host').startSpan('agent');
    const baggage = propagation.createBaggage({ customer: { value: 'private' } });
    const active = propagation.setBaggage(trace.setSpan(context.active(), parent), baggage);
    const call = (name) =>
      context.with(active, () => app.get(McpToolsService).call(tenant.caller(), name));
    const { result } = await call('s_meta');
    await call('local');

    const span = (name) => exporter.getFinishedSpans().find((finished) => finished.name === name);
    const { traceId, spanId } = span('tools/call meta').spanContext();
    expect(traceId).toBe(parent.spanContext().traceId);
    expect(JSON.parse(result.content[0].text)).toMatchObject({
      traceparent: `00-${traceId}-${spanId}-01`,
    });
    expect(JSON.stringify(server.requests)).not.toContain('private');
    expect(span('tools/call meta').attributes).toMatchObject({
      'mcp.method.name': 'tools/call',
      'gen_ai.tool.name': 'meta',
      'server.address': '127.0.0.1',
    });
    expect(span('execute_tool local').attributes['error.type']).toBe('tool_error');
    expect(span('tools/list')).toBeDefined();

    const recorded = (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
    const durations = recorded.find(
      ({ descriptor }) => descriptor.name === 'mcp.client.operation.duration',
    );
    expect(durations.dataPoints).toContainEqual(
      expect.objectContaining({
        attributes: expect.objectContaining({ 'gen_ai.tool.name': 'meta' }),
      }),
    );
  });
});

it.each([undefined, '1s'])(
  'deletes old calls, closed approvals and unused lists; auditRetention %s',
  async (auditRetention) => {
    const app = await startApp({ callRetention: '1s', auditRetention });
    onTestFinished(app.close);
    const [kept, deleted] = [await busyTenant(app), await busyTenant(app)];
    await deleted.admin.delete('/mcp-servers/s');
    await app.sql(`UPDATE mcp.tool_lists SET stored_at = now() - interval '1 hour'`);
    const count = async (table) => (await app.sql(`SELECT FROM mcp.${table}`)).length;
    const left = async () => ({
      calls: await count('calls'),
      approvals: await count('approvals'),
      lists: await count('tool_lists'),
      hasAudit: (await count('audit')) > 0,
    });

    // The deleted server's request has closed, and so goes too.
    await expect
      .poll(left)
      .toEqual({ calls: 0, approvals: 1, lists: 1, hasAudit: !auditRetention });
    expect((await kept.admin.get('/approvals')).body).toHaveLength(1);
    expect(await kept.toolNames()).toEqual(['s_echo']);
  },
);

it('moves everything from the embedded database to another, and only into an empty one', async () => {
  const old = await startApp({ database: { embedded: ':memory:' } });
  const database = await createDatabase({ lasting: true });
  let moved: TestApp;
  onTestFinished(() => Promise.all([old.close(), moved?.close()]).then(database.drop));
  const before = await everythingOf(await busyTenant(old, 'acme'));

  const target = await openDataSource({ database: database.options, migrations: 'run' });
  const copy = () => copyDatabase(old.get(Database), new Database(target));
  expect(await copy()).toMatchObject({ server_definitions: 1, calls: 1, approvals: 2 });
  await expect(copy()).rejects.toThrow('Copy into an empty database');
  await target.destroy();

  moved = await startApp({ database: database.options });
  const tenant = moved.tenant('acme');
  expect(await everythingOf(tenant)).toEqual(before);
  await tenant.admin.post('/mcp-servers/refresh').expect(200, { toolCount: 1 });
  expect((await tenant.status('s')).lastListedAt).not.toBe(before[0][0].status.lastListedAt);
});
