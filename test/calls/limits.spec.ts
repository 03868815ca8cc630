import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpToolsService } from '../../src';
import { ApprovalGate } from '../../src/calls/approvals/approval-gate';
import { MINUTE } from '../../src/core/common/duration';
import { Database } from '../../src/core/database/database';
import { Catalogs } from '../../src/remote/catalog/catalogs';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { POSTGRES_URL } from '../support/database';
import { gate } from '../support/remote';

const LIMITS = {
  maxCallsInFlightPerServer: 2,
  maxQueuedCallsPerServer: 3,
  maxCallsPerMinutePerServer: 20,
  maxCallsPerMinutePerTenant: 30,
  maxServersPerTenant: 2,
  maxPendingApprovalsPerTenant: 3,
};

let app: TestApp;
beforeAll(async () => void (app = await startApp(LIMITS)));
afterAll(() => app.close());

const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

/** A server whose tool `slow` answers only once `release` is called. */
async function slowServer(fields = {}) {
  const tenant = app.tenant();
  const { opened, open } = gate();
  const release = () => open('done');
  onTestFinished(release);
  const server = await startServer({
    tools: [{ name: 'slow', handler: () => opened }, { name: 'quick' }],
  });
  await tenant.register('s', server, fields);
  /** Through the service, where the order of arrival is the order of the calls. */
  const start = (n: number, signal?: AbortSignal) =>
    app
      .get(McpToolsService)
      .call(tenant.caller('agent'), 's_slow', { n }, { signal })
      .then(
        ({ status }) => status,
        ({ code }): string => code,
      );
  return {
    tenant,
    server,
    release,
    start,
    sent: () => server.calls.map((call) => call.arguments.n),
  };
}

/** How many of these calls, made one after another, are let through. */
async function passes(tenant: TestTenant, tool: string, count: number) {
  const statuses: number[] = [];
  while (statuses.length < count) statuses.push((await tenant.call(tool)).status);
  return statuses.filter((status) => status === 200).length;
}

describe('calls to one server', () => {
  it('run two at a time, queue three, and are refused beyond that', async () => {
    const { tenant, release, start, sent } = await slowServer();
    const calls = times(5, start);
    await expect.poll(sent).toHaveLength(2);
    const { body } = await tenant.call('s_quick').expect(429).expect('retry-after', '1');
    expect(body.code).toBe('limit_exceeded');
    expect(sent()).toEqual(expect.arrayContaining([0, 1]));
    expect(sent()).toHaveLength(2);

    release();
    expect(await Promise.all(calls)).toEqual(times(5, () => 'completed'));
    await tenant.call('s_quick').expect(200);
  });

  it('give up their place when cancelled, and the longest waiting takes it', async () => {
    const { start, sent } = await slowServer();
    const [running, queued] = [new AbortController(), new AbortController()];
    const calls = times(5, (n) => start(n, [running, undefined, queued][n]?.signal));
    await expect.poll(sent).toHaveLength(2);
    queued.abort();
    running.abort();
    expect([await calls[0], await calls[2]]).toEqual(['cancelled', 'cancelled']);
    await expect.poll(() => sent().slice(2)).toEqual([3]);
  });

  it('meet a rule that was made while they queued', async () => {
    const { tenant, release, start, sent } = await slowServer();
    const calls = times(3, start);
    await expect.poll(sent).toHaveLength(2);
    await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 's' }).expect(200);
    release();
    expect(await Promise.all(calls)).toEqual(['completed', 'completed', 'call_denied']);
  });

  it('hold no place while they wait for approval', async () => {
    const { tenant } = await slowServer();
    await tenant.admin.post('/approval-rules').send({ effect: 'ask', tool: 's_slow' }).expect(200);
    const stop = new AbortController();
    const onApprovalRequired = vi.fn();
    const options = { waitForApproval: true, signal: stop.signal, onApprovalRequired };
    const waiting = times(5, () =>
      app.get(McpToolsService).call(tenant.caller(), 's_slow', {}, options),
    );
    await expect.poll(() => onApprovalRequired.mock.calls).toHaveLength(5);
    await tenant.call('s_quick').expect(200);
    stop.abort();
    await Promise.allSettled(waiting);
  });

  it('leave another server, and another tenant of the same endpoint, unhindered', async () => {
    const { tenant, server, start, sent } = await slowServer();
    const other = app.tenant();
    await Promise.all([other.register('s', server), tenant.register('second', server)]);
    const flood = times(2000, start);
    await other.call('s_quick').expect(200);
    await tenant.call('second_quick').expect(200);
    expect(new Set(await Promise.all(flood.slice(5)))).toEqual(new Set(['limit_exceeded']));
    await expect.poll(() => sent().filter((n) => n !== undefined)).toHaveLength(2);
  });
});

describe('a rate', () => {
  it('holds per server and per tenant, says when to come back, and lets go then', async () => {
    const [tenant, other] = [app.tenant(), app.tenant()];
    const server = await startServer({ tools: [{ name: 'ping' }] });
    await Promise.all([
      tenant.register('a', server),
      tenant.register('b', server),
      other.register('a', server),
    ]);
    expect(await passes(tenant, 'a_ping', 25)).toBe(20);
    expect(await passes(tenant, 'b_ping', 15)).toBe(10);
    expect(server.calls).toHaveLength(30);
    await other.call('a_ping').expect(200);

    const refused = await tenant.call('b_ping').expect(429);
    expect(refused.body.detail).toContain('maxCallsPerMinutePerTenant');
    const wait = Number(refused.get('retry-after')) * 1000;
    expect(wait).toBeLessThanOrEqual(MINUTE);
    vi.setSystemTime(Date.now() + wait);
    onTestFinished(() => void vi.useRealTimers());
    await tenant.call('a_ping').expect(200);
  });

  it('counts reads and prompts too, and a read through the tool once', async () => {
    const tenant = app.tenant();
    const script = { resources: [{ uri: 'doc://a', text: 'A' }], prompts: [{ name: 'greet' }] };
    await tenant.register('s', await startServer(script));
    const agent = tenant.as('agent');
    const requests = [
      () => agent.get('/mcp-servers/s/resources/read?uri=doc://a'),
      () => agent.post('/mcp-servers/s/prompts/greet').send({}),
      () => tenant.call('s_read_resource', { uri: 'doc://a' }),
    ];
    const context = async () =>
      (await agent.post('/context').send({ mcpResourceUris: ['s:doc://a'] })).body.resources[0];
    for (let round = 0; round < 5; round++) {
      for (const request of requests) await request().expect(200);
      expect(await context()).toMatchObject({ skipped: false });
    }
    for (const request of requests) await request().expect(429);
    expect((await context()).error.code).toBe('limit_exceeded');
  });
});

describe("a tenant's", () => {
  it('servers are capped, even when saved at once', async () => {
    const { admin } = app.tenant();
    const { url: endpoint } = await startServer();
    const save = (name: string) => admin.put(`/mcp-servers/${name}`).send({ endpoint });
    const answers = await Promise.all(times(6, (n) => save(`s${n}`)));
    const saved = answers.filter(({ status }) => status === 200);
    expect(saved).toHaveLength(2);
    await save('more').expect(429).expect('retry-after', '60');
    await save(saved[0]?.body.name).expect(200);
    await admin.delete(`/mcp-servers/${saved[0]?.body.name}`).expect(204);
    await save('more').expect(200);
  });

  it('pending approvals are capped, until one is decided or expires', async () => {
    const { tenant } = await slowServer({ requiresApproval: true });
    const ask = (n: number) => tenant.call('s_quick', { n });
    const answers = await Promise.all(times(5, ask));
    const pending = answers.filter(({ status }) => status === 202).map(({ body }) => body.approval);
    expect(pending).toHaveLength(3);
    await ask(5).expect(429).expect('retry-after', '60');
    await ask(pending[0].arguments.n).expect(202);

    await tenant.admin.post(`/approvals/${pending[0].id}/decide`).send({ approved: false });
    await ask(5).expect(202);
    await app.sql('UPDATE mcp.approvals SET expires_at = now() WHERE id = $1', [pending[1].id]);
    await ask(6).expect(202);
    await ask(7).expect(429);
  });

  it.skipIf(!POSTGRES_URL)('flood of approvals leaves the database to other tenants', async () => {
    const [{ tenant }, other] = await Promise.all([
      slowServer({ requiresApproval: true }),
      slowServer(),
    ]);
    const caller = tenant.caller('agent');
    const tool = (await app.get(Catalogs).of(caller)).require('s_quick');
    const waitingForLock = () =>
      app.sql(
        `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`,
      );

    const { flood } = await app.get(Database).transaction(async (tx) => {
      await tx.lock(`approvals:${tenant.id}`);
      const requests = times(50, (n) =>
        app.get(ApprovalGate).permit({ caller, tool, args: { n }, context: {} }),
      );
      const settled = Promise.allSettled(requests);
      await expect.poll(waitingForLock).toHaveLength(1);
      await other.tenant.call('s_quick').expect(200);
      expect(await waitingForLock()).toHaveLength(1);
      return { flood: settled };
    });
    expect((await flood).filter(({ status }) => status === 'fulfilled')).toHaveLength(3);
  });
});
