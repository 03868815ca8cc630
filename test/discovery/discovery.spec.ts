import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { McpDiscoveryService } from '../../src';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

const codeTool = { name: 'clash_echo', handler: () => 'from code' };
const named = (...names) => names.map((name) => ({ name, handler: () => name }));
const handshakes = (server) =>
  server.requests.filter(({ message }) => message?.method === 'initialize');
const listings = (server) =>
  server.requests.filter(({ message }) => message?.method === 'tools/list');

let app: TestApp;
let tenant: TestTenant;
const discovered = async () => (await tenant.toolNames()).filter((name) => name !== codeTool.name);
const refresh = (name = 's') => tenant.admin.post(`/mcp-servers/${name}/refresh`).expect(200);
const patch = (fields) => tenant.admin.patch('/mcp-servers/s').send(fields).expect(200);

describe('discovery', () => {
  beforeAll(async () => void (app = await startApp({ maxToolsPerServer: 6, tools: [codeTool] })));
  beforeEach(() => void (tenant = app.tenant()));
  afterAll(() => app.close());

  it("lists a server's tools under its name, beside code tools, for its tenant alone", async () => {
    const server = await startServer();
    expect(await tenant.register('a', server)).toEqual({
      state: 'ready',
      toolCount: 1,
      lastListedAt: expect.any(String),
      protocolVersion: '2025-11-25',
      error: null,
      warnings: [],
    });
    await tenant.register('b', server);
    expect(await tenant.toolNames()).toEqual(['clash_echo', 'a_echo', 'b_echo']);
    expect(await app.tenant().toolNames()).toEqual(['clash_echo']);
  });

  it('stores a tool list once, however many tenants have it', async () => {
    const server = await startServer({ tools: named('stored-once') });
    for (const owner of [tenant, app.tenant()]) await owner.register('s', server);
    expect(
      await app.sql(`SELECT FROM mcp.tool_lists WHERE tools LIKE '%stored-once%'`),
    ).toHaveLength(1);
  });

  it("refreshes on demand, on the same connection, and only the caller's tenant", async () => {
    const [server, foreign] = [await startServer(), await startServer()];
    await tenant.register('s', server);
    await app.tenant().register('s', foreign);
    server.setTools(named('one', 'two'));

    await tenant.admin.post('/mcp-servers/refresh').expect(200, { toolCount: 2 });
    expect(await discovered()).toEqual(['s_one', 's_two']);
    expect(handshakes(server)).toHaveLength(1);
    expect(listings(foreign)).toHaveLength(1);
  });

  it('shows what changed to each of many refreshes at once', async () => {
    const server = await startServer();
    await tenant.register('s', server);
    server.setTools(named('one', 'two'));
    const refreshes = Array.from({ length: 20 }, () =>
      app.get(McpDiscoveryService).refresh(tenant.caller()),
    );
    expect(await Promise.all(refreshes)).toEqual(Array(20).fill({ toolCount: 2 }));
  });

  it('applies the filters, then the cap, with a warning', async () => {
    const server = await startServer({
      tools: named('a1', 'a2', 'a3', 'b1', 'b2', 'b3', 'c1', 'c2'),
    });
    const status = await tenant.register('s', server);
    expect(status).toMatchObject({
      toolCount: 6,
      warnings: [expect.stringContaining('maxToolsPerServer')],
    });
    expect(app.logs.join()).toContain(`tenant "${tenant.id}": The server offers 8 tools`);

    const { body } = await patch({ allowedTools: ['B*', 'c?'], blockedTools: ['s_b2'] });
    expect(body.status).toMatchObject({ toolCount: 4, warnings: [] });
    expect(await discovered()).toEqual(['s_b1', 's_b3', 's_c1', 's_c2']);
    await tenant.call('s_b2').expect(404);
  });

  it('lets a code tool win a clash, with a warning', async () => {
    const status = await tenant.register('clash', await startServer());
    expect(status.warnings).toEqual([expect.stringContaining('clash_echo is hidden')]);
    expect((await tenant.call('clash_echo')).body.result.content[0].text).toBe('from code');
  });

  it('reaches each oddly named tool by a name that is stable across refreshes', async () => {
    const originals = ['files.read', 'files/read', 'files_read', 'ファイルを読む', 'x'.repeat(100)];
    const server = await startServer({ tools: named(...originals) });
    await tenant.register('s', server);
    const names = await discovered();
    const results = await Promise.all(names.map((name) => tenant.call(name).expect(200)));
    expect(results.map(({ body }) => body.result.content[0].text)).toEqual(originals);

    server.setTools(named(...originals.toReversed()));
    await refresh();
    expect(await discovered()).toEqual(names.toReversed());
  });

  it('leaves out each bad tool with a warning, and keeps the rest usable', async () => {
    let deep = {};
    for (let level = 0; level < 500; level++) deep = { properties: { deep } };
    const tools = [
      { name: 5 },
      { name: 'array', inputSchema: { type: 'array' } },
      { name: 'text', inputSchema: 'object' },
      { name: 'huge', description: 'x'.repeat(2e6) },
      { name: 'deep', inputSchema: deep },
      { name: 'bare', inputSchema: undefined, description: null },
      { name: 'nul', description: 'a\0b\ud800' },
      {
        name: 'dangling',
        inputSchema: { properties: { a: { $ref: 'http://127.0.0.1:1/schema' } } },
      },
    ];
    const status = await tenant.register('s', await startServer({ tools }));
    expect(status.warnings).toHaveLength(5);
    expect(await discovered()).toEqual(['s_bare', 's_nul', 's_dangling']);
    for (const name of await discovered()) await tenant.call(name, { a: 1 }).expect(200);
  });

  it('keeps the tools of a server that fails, says why, and logs that once', async () => {
    const server = await startServer();
    await tenant.register('s', server);
    await server.stop();
    await refresh();
    await refresh();
    expect(await tenant.status('s')).toMatchObject({
      state: 'stale',
      toolCount: 1,
      error: expect.any(String),
    });
    expect(app.logs.filter((line) => line.includes(`"${tenant.id}" is stale`))).toHaveLength(1);
    await tenant.call('s_echo', { message: 'x' }).expect(502);

    await server.resume();
    await refresh();
    expect(await tenant.status('s')).toMatchObject({ state: 'ready', error: null });
  });

  it('lets no server or tenant wait for servers that hang', async () => {
    const [hanging, healthy] = [await startServer(), await startServer()];
    hanging.hang();
    for (let index = 0; index < 100; index++) {
      await tenant.admin.put(`/mcp-servers/h${index}`).send({ endpoint: hanging.url }).expect(200);
    }
    expect((await tenant.register('s', healthy)).state).toBe('ready');
    expect((await app.tenant().register('s', healthy)).state).toBe('ready');
    expect((await tenant.status('h0')).state).toBe('pending');
  });

  it('drops tools before the request returns when a server moves, is disabled or is deleted', async () => {
    const [server, silent] = [await startServer(), await startServer()];
    silent.hang();
    const changes = [
      () => patch({ endpoint: silent.url }),
      () => patch({ enabled: false }),
      () => tenant.admin.delete('/mcp-servers/s'),
    ];
    for (const change of changes) {
      await tenant.register('s', server);
      expect(await discovered()).toEqual(['s_echo']);
      await change();
      expect(await discovered()).toEqual([]);
    }
  });

  it('never connects to a disabled server', async () => {
    const server = await startServer();
    expect((await tenant.register('s', server, { enabled: false })).state).toBe('disabled');
    expect((await refresh()).body).toEqual({ toolCount: 0 });
    expect(server.requests).toEqual([]);
  });

  it('discards a listing that a change has overtaken', async () => {
    const slow = await startServer({ tools: named('old') });
    const server = await startServer({ tools: named('new') });
    await tenant.register('s', slow);
    let release;
    slow.intercept(() => new Promise((resolve) => (release = () => resolve(false))));
    const refreshing = refresh().then();
    await expect.poll(() => release).toBeDefined();

    await tenant.register('s', server);
    release();
    await refreshing;
    expect(await discovered()).toEqual(['s_new']);
  });

  it('finishes a call in flight on the old connection', async () => {
    let finish;
    const handler = () => new Promise((resolve) => (finish = resolve));
    const server = await startServer({ tools: [{ name: 'slow', handler }] });
    await tenant.register('s', server);
    const calling = tenant.call('s_slow').then();
    await expect.poll(() => finish).toBeDefined();
    await tenant.admin.delete('/mcp-servers/s').expect(204);
    finish('done');
    expect((await calling).body.result.content[0].text).toBe('done');
  });

  it('applies a change of policy at once, and keeps the connection', async () => {
    const server = await startServer();
    await tenant.register('s', server);
    await patch({ description: 'new', requiresApproval: true });
    await tenant.call('s_echo', { message: 'x' }).expect(202);
    await refresh();
    expect(handshakes(server)).toHaveLength(1);
  });

  it('follows list_changed, and lists far less often than it is told to', async () => {
    const server = await startServer({ listChanged: true });
    await tenant.register('s', server);
    await expect.poll(() => server.listeners).toBe(1);
    for (let round = 0; round <= 100; round++) server.setTools(named(`v${round}`));
    await expect.poll(discovered).toEqual(['s_v100']);
    expect(listings(server).length).toBeLessThan(6);
  });

  it('audits every change, but only so much of its text', async () => {
    const described = (text) => [
      { name: 'big', description: text.repeat(100_000) },
      { name: 'small', description: text },
    ];
    const server = await startServer({ tools: described('a') });
    await tenant.register('s', server);
    server.setTools(described('b'));
    await refresh();
    expect((await tenant.admin.get('/audit?action=tool.changed')).body.items).toMatchObject([
      { details: { tool: 'small', diff: [{ path: ['description'], before: 'a', after: 'b' }] } },
      { details: { tool: 'big', diff: [], diffOmitted: true } },
    ]);
  });

  it('tries a definition without storing it', async () => {
    const server = await startServer();
    const attempt = () =>
      tenant.admin.post('/mcp-servers/test').send({ endpoint: server.url }).expect(200);
    expect((await attempt()).body).toMatchObject({
      state: 'ready',
      toolCount: 1,
      tools: [{ name: 'echo' }],
    });
    server.failWith(401);
    expect((await attempt()).body).toMatchObject({
      state: 'needs_authorization',
      error: expect.stringContaining('oauthEnabled'),
    });
    expect((await tenant.admin.get('/mcp-servers')).body).toEqual([]);
  });
});

it('refreshes by itself, and drops tools at the first failure after the retention', async () => {
  app = await startApp({ refreshInterval: 100, staleToolRetention: 0 });
  onTestFinished(app.close);
  tenant = app.tenant();
  const server = await startServer();
  await tenant.register('s', server);
  server.setTools(named('later'));
  await expect.poll(discovered).toEqual(['s_later']);

  await server.stop();
  await expect.poll(discovered).toEqual([]);
  expect((await tenant.call('s_later').expect(404)).body.detail).toContain('unreachable');
  await server.resume();
  await expect.poll(discovered).toEqual(['s_later']);
});

it('connects to nothing while off, starts without waiting, and checks the rules again', async () => {
  const database = await createDatabase({ lasting: true });
  const restart = async (options) => {
    await app?.close();
    app = await startApp({ database: database.options, tools: [codeTool], ...options });
    tenant = app.tenant('acme');
  };
  app = undefined;
  onTestFinished(() => app.close().then(database.drop));
  const [server, hanging] = [await startServer(), await startServer()];
  hanging.hang();

  await restart({ enabled: false });
  expect((await tenant.register('s', server)).state).toBe('disabled');
  await tenant.register('hanging', hanging);
  await refresh();
  await tenant.admin.post('/mcp-servers/test').send({ endpoint: server.url }).expect(409);
  expect(await tenant.toolNames()).toEqual(['clash_echo']);
  expect(server.requests).toEqual([]);

  // The longest time-out there is, which would overflow one of Node's timers.
  await restart({ connectionTimeout: '49d' });
  await expect.poll(discovered).toEqual(['s_echo']);
  expect((await tenant.status('hanging')).state).toBe('pending');

  await restart({ allowedPrivateHosts: [] });
  const requestsBefore = listings(server).length;
  await tenant.call('s_echo', { message: 'x' }).expect(502);
  await refresh();
  expect(await tenant.status('s')).toMatchObject({
    state: 'misconfigured',
    error: expect.stringContaining('allowedPrivateHosts'),
  });
  expect([listings(server).length, server.calls.length]).toEqual([requestsBefore, 0]);
  await patch({ enabled: false });
});

it.skipIf(!POSTGRES_URL)('leaves no lease behind, at whatever moment it stops', async () => {
  const database = await createDatabase();
  const observer = await startApp({ database: database.options, enabled: false });
  onTestFinished(() => observer.close().then(database.drop));
  const server = await startServer();
  for (let index = 0; index < 20; index++)
    await observer.tenant('acme').register(`s${index}`, server);

  for (const milliseconds of [0, 1, 2, 3, 5, 8, 13, 21, 34, 55]) {
    await observer.sql('UPDATE mcp.listings SET due_at = now()');
    const replica = await startApp({ database: database.options });
    await sleep(milliseconds);
    await replica.close();
    const leased = await observer.sql(
      'SELECT FROM mcp.listings WHERE attempt > recorded_attempt AND due_at > now()',
    );
    expect(leased.length, `after ${milliseconds} ms`).toBe(0);
  }
});
