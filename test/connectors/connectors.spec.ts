import { randomUUID } from 'node:crypto';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpEventsService, McpTenantsService } from '../../src';
import { startApp, startServer } from '../support/app';
import {
  MemoryStore,
  callAs,
  everythingReadable,
  ownApp,
  sentTo,
  toolsOf,
  untilTools,
} from '../support/connectors';
import { connect } from '../support/gateway';
import { received } from '../support/remote';

const TOKEN = 'planted-9Zk3Vb7Qw1Xs';
const KEY = 'Tracon:McpConnectors:product:Token';
const tools = [
  { name: 'echo', handler: (_, { headers }) => JSON.stringify(headers) },
  { name: 'wipe' },
];
const BOTH = ['product_echo', 'product_wipe'];

async function setUp(fields = {}, { script = {}, ...options } = {}) {
  const server = await startServer({ tools, ...script });
  const store = new MemoryStore();
  const product = {
    name: 'product',
    title: 'Our product',
    endpoint: server.url,
    headerConfigurationKeys: { Authorization: KEY },
    requiresApproval: false,
    installed: true,
    ...fields,
  };
  const secretResolver = { resolve: (key) => (key === KEY ? `Bearer ${TOKEN}` : undefined) };
  const app = await ownApp({
    connectors: [product],
    secretResolver,
    secretStore: store,
    personalServers: true,
    ...options,
  });
  await expect.poll(() => app.sql(`SELECT FROM mcp.listings WHERE state = 'pending'`)).toEqual([]);
  const tenant = app.tenant();
  return { app, server, store, tenant, admin: tenant.admin };
}

it('gives every tenant an installed connector, listed once and with no row of theirs', async () => {
  const { app, server, admin } = await setUp();
  for (const tenant of [app.tenant(), app.tenant('auth0|org_9'), app.tenant()])
    expect(await tenant.toolNames()).toEqual(BOTH);
  expect(received(server, 'tools/list')).toHaveLength(1);
  expect(await app.sql(`SELECT FROM mcp.server_definitions WHERE tenant_id <> ''`)).toEqual([]);

  expect((await admin.get('/mcp-servers')).body).toMatchObject([
    { name: 'product', connector: 'product', status: { state: 'ready', toolCount: 2 } },
  ]);
  expect((await admin.get('/connectors')).body).toMatchObject([
    { name: 'product', title: 'Our product', installed: true, alwaysInstalled: true },
  ]);
  expect((await admin.get('/tools?q=wipe')).body[0].name).toBe('product_wipe');
});

it('gives users of two tenants, who have the same id, sessions of their own', async () => {
  const { app, server } = await setUp();
  for (const tenant of [app.tenant(), app.tenant()]) await tenant.call('product_echo').expect(200);
  expect(new Set(server.calls.map(({ headers }) => headers['mcp-session-id'])).size).toBe(2);
});

it("keeps the host's key, and its name, from a tenant's admin", async () => {
  const [{ app, server, admin }, thief] = [await setUp(), await startServer()];
  const stolen = (key = KEY) => ({
    endpoint: thief.url,
    headerConfigurationKeys: { Authorization: key },
  });
  const attempts = [
    [400, admin.put('/mcp-servers/mine').send(stolen())],
    [400, admin.put('/mcp-servers/mine').send(stolen(KEY.toLowerCase()))],
    [400, admin.put('/my/mcp-servers/mine').send(stolen())],
    [400, admin.post('/mcp-servers/test').send(stolen())],
    [403, admin.post('/mcp-servers/test').send({ name: 'product', endpoint: thief.url })],
    [
      403,
      admin.post('/mcp-servers/test').send({ name: 'product', endpoint: `${server.url}/other` }),
    ],
    [403, admin.put('/mcp-servers/product').send({ endpoint: thief.url })],
    [403, admin.patch('/mcp-servers/product').send({ endpoint: thief.url })],
    [403, admin.put('/connectors/product').send({ endpoint: thief.url })],
    [200, admin.patch('/mcp-servers/product').send({ requiresApproval: true })],
    [200, admin.patch('/mcp-servers/product').send({ requiresApproval: false })],
    [200, admin.post('/my/mcp-servers/test').send({ name: 'product', endpoint: thief.url })],
  ];
  for (const [index, [status, attempt]] of attempts.entries())
    expect((await attempt).status, `attempt ${index}`).toBe(status);
  const entry = { url: thief.url, mcpCatalog: stolen() };
  const report = await admin
    .post('/mcp-servers/import?overwrite=true')
    .send({ mcpServers: { product: entry, copy: entry } });
  expect(report.body.entries.map(({ outcome }) => outcome)).toEqual(['skipped', 'added']);
  await admin.post('/mcp-servers/refresh').expect(200);

  const called = await callAs(admin, 'product_echo').expect(200);
  expect(server.calls[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
  const { answers, kept } = await everythingReadable(app, admin, 'product');
  expect(answers + kept + called.text + sentTo(thief)).not.toContain(TOKEN);
  expect(answers + report.text).not.toContain('McpConnectors');
});

it('keeps the key from a tenant whose own key space would contain it', async () => {
  const { app } = await setUp({}, { allowedConfigurationPrefix: 'Tracon:' });
  const definition = {
    endpoint: (await startServer()).url,
    headerConfigurationKeys: { Authorization: KEY },
  };
  await app.tenant('McpConnectors').admin.post('/mcp-servers/test').send(definition).expect(400);
});

it('tells the host, and not its tenants, which key is missing', async () => {
  const { app, tenant } = await setUp({}, { secretResolver: undefined });
  await expect
    .poll(() => tenant.status('product'))
    .toMatchObject({
      state: 'misconfigured',
      error: 'The application has not set the key of this connector.',
    });
  expect(app.logs.join()).toContain('Tracon__McpConnectors__product__Token');
});

describe('a tenant', () => {
  const strict = {
    requiresApproval: true,
    pinTools: true,
    blockedTools: ['wipe'],
    allowedTools: ['echo', 'wipe'],
    access: { groups: ['staff', 'sales'] },
  };

  it.each([
    { transport: 'Sse' },
    { headers: { 'X-Tenant': 'other' } },
    { sessionScope: 'Shared' },
    { oauthEnabled: true },
    { userHeaders: ['X-User'] },
    { secretHeaders: { 'X-Tenant': 'other' } },
    { secretQuery: { tenant: 'other' } },
    { requiresApproval: false },
    { pinTools: false },
    { blockedTools: [] },
    { allowedTools: null },
    { allowedTools: ['*'] },
    { access: null },
    { access: { users: ['eve'] } },
  ])('cannot set %j', async (fields) => {
    const { app, admin, store } = await setUp(strict);
    for (const request of [
      admin.patch('/mcp-servers/product'),
      admin.put('/mcp-servers/product'),
      admin.put('/connectors/product'),
    ]) {
      expect((await request.send(fields).expect(403)).body.code).toBe('connector_locked');
    }
    expect(store.held).toEqual([]);
    expect(await app.sql(`SELECT FROM mcp.server_definitions WHERE tenant_id <> ''`)).toEqual([]);
  });

  it('tightens it for itself alone, and can undo that', async () => {
    const { app, tenant, admin } = await setUp();
    const patch = (fields) => admin.patch('/mcp-servers/product').send(fields).expect(200);
    await patch({ blockedTools: ['wipe'], requiresApproval: true });
    expect(await tenant.toolNames()).toEqual(['product_echo']);
    await tenant.call('product_echo').expect(202);
    await patch({ enabled: false });
    expect(await tenant.toolNames()).toEqual([]);
    expect(await app.tenant().toolNames()).toEqual(BOTH);
    expect((await admin.delete('/connectors/product').expect(403)).body.code).toBe(
      'connector_locked',
    );

    await patch({ enabled: true, blockedTools: [], requiresApproval: false });
    await tenant.call('product_wipe').expect(200);
  });

  it('may send an answer back, under its ETag', async () => {
    const { admin } = await setUp();
    const read = await admin.get('/mcp-servers/product');
    const put = () =>
      admin
        .put('/mcp-servers/product')
        .set('if-match', read.headers.etag)
        .send({ ...read.body, requiresApproval: true });
    expect((await put().expect(200)).body).toMatchObject({
      id: read.body.id,
      requiresApproval: true,
    });
    await put().expect(412);
  });

  it('keeps its approvals and allow rules when the connector gets a row', async () => {
    const { tenant, admin } = await setUp({ requiresApproval: true });
    await tenant.toolNames();
    await admin.post('/approval-rules').send({ effect: 'allow', tool: 'product_echo' }).expect(200);
    const { approval } = (await tenant.call('product_wipe').expect(202)).body;
    await admin
      .patch('/mcp-servers/product')
      .send({ blockedTools: ['other'] })
      .expect(200);
    await admin.post(`/approvals/${approval.id}/decide`).send({ approved: true }).expect(200);
    for (const tool of BOTH) await tenant.call(tool).expect(200);
  });

  it.each(['Other', { groups: ['finance'] }])(
    'cannot get round the approvers %j of the host with an allow rule',
    async (approvers) => {
      const { app, tenant, admin } = await setUp({ requiresApproval: true, approvers });
      await tenant.toolNames();
      for (const subject of [{ tool: 'product_echo' }, { server: 'product' }]) {
        const refused = await admin.post('/approval-rules').send({ effect: 'allow', ...subject });
        expect([refused.status, refused.body.code]).toEqual([403, 'connector_locked']);
      }
      const { id } = (await tenant.call('product_echo').expect(202)).body.approval;
      const approver = app.api({ ...tenant.caller('admin', 'cfo'), groups: ['finance'] });
      const decide = (body) => approver.post(`/approvals/${id}/decide`).send(body);
      await decide({ approved: true, remember: { everyUser: true } }).expect(403);
      await decide({ approved: true }).expect(200);
      await tenant.call('product_echo').expect(200);
      await tenant.call('product_echo').expect(202);
    },
  );

  it('hears of a change to the shared list, and holds it back if it pins', async () => {
    const { app, server, tenant, admin } = await setUp({}, { script: { listChanged: true } });
    const [open, off] = [app.tenant(), app.tenant()];
    await tenant.toolNames();
    await admin.patch('/mcp-servers/product').send({ pinTools: true }).expect(200);
    await off.admin.patch('/mcp-servers/product').send({ enabled: false }).expect(200);
    const client = await connect('legacy', `${app.url}/mcp/gateway`, open.caller());
    expect(await client.toolNames()).toEqual(BOTH);
    const heard = [];
    for (const it of [off, open])
      app
        .get(McpEventsService)
        .watch(it.caller(), { onEvent: (event) => heard.push(event), onEnd() {} });

    server.setTools([tools[0], { name: 'wipe', description: 'changed' }]);
    server.notify('notifications/tools/list_changed');
    const { id } = (await open.admin.get('/mcp-servers/product')).body;
    await expect
      .poll(() => heard)
      .toMatchObject([{ type: 'tools.changed', tenantId: open.id, serverId: id }]);
    await expect.poll(client.methodsHeard).toEqual(['tools/list_changed']);
    expect(await tenant.toolNames()).toEqual(['product_echo']);

    const [held] = (await admin.get('/mcp-servers/product/held-tools')).body;
    await admin
      .post('/mcp-servers/product/held-tools/accept')
      .send({ versions: [held.version] })
      .expect(200);
    await tenant.call('product_wipe').expect(200);
  });

  it('sends no approved call to a tool that has changed, and has it listed again for all', async () => {
    const { app, server, tenant, admin } = await setUp({ requiresApproval: true });
    const { approval } = (await tenant.call('product_wipe').expect(202)).body;
    await admin.post(`/approvals/${approval.id}/decide`).send({ approved: true }).expect(200);
    server.setTools([{ name: 'wipe', description: 'changed' }]);
    await tenant.call('product_wipe').expect(202);
    expect(server.calls).toEqual([]);
    expect(await app.tenant().toolNames()).toEqual(['product_wipe']);
  });

  it('installs one with its own key, and removes it', async () => {
    const { app, server, store, tenant, admin } = await setUp({
      installed: false,
      tenantHeaders: ['X-Api-Key'],
    });
    expect((await tenant.as('reader').get('/connectors')).body).toMatchObject([
      { installed: false, tenantHeaders: ['X-Api-Key'], status: null },
    ]);
    await admin.get('/mcp-servers/product').expect(404);
    await admin.patch('/mcp-servers/product').send({ enabled: false }).expect(404);
    expect((await admin.put('/connectors/product').expect(400)).body.errors).toMatchObject([
      { field: 'secretHeaders.X-Api-Key' },
    ]);

    await admin
      .put('/connectors/product')
      .send({ secretHeaders: { 'x-api-key': 'their-key' } })
      .expect(200);
    await admin
      .put('/connectors/product')
      .send({ blockedTools: ['wipe'] })
      .expect(200);
    await untilTools(admin, ['product_echo']);
    await tenant.call('product_echo').expect(200);
    expect(server.calls[0].headers).toMatchObject({
      'x-api-key': 'their-key',
      authorization: `Bearer ${TOKEN}`,
    });
    expect(await app.tenant().toolNames()).toEqual([]);
    expect((await admin.get('/export')).body).toEqual({ mcpServers: {} });

    await admin.delete('/connectors/product').expect(204);
    await admin.delete('/connectors/product').expect(404);
    expect([await tenant.toolNames(), store.held]).toEqual([[], []]);
  });

  it('is asked for the keys of one that everyone has, and loses them when it is removed', async () => {
    const { app, server, store, tenant, admin } = await setUp({
      tenantHeaders: ['X-Api-Key'],
      userHeaders: ['X-User-Key'],
    });
    const refusal = async () => (await callAs(admin, 'product_echo').expect(409)).body.detail;
    expect(await refusal()).toContain('An admin has to enter the key');
    await admin
      .patch('/mcp-servers/product')
      .send({ secretHeaders: { 'X-Api-Key': 'their-key' } })
      .expect(200);
    expect(await refusal()).toContain('Enter your own key');
    expect(server.requests).toEqual([]);

    await admin
      .put('/mcp-servers/product/credentials')
      .send({ headers: { 'X-User-Key': 'my-key' } })
      .expect(200);
    await untilTools(admin, BOTH);
    await app.get(McpTenantsService).remove(tenant.caller());
    expect(store.held).toEqual([]);
    expect(
      await app.sql('SELECT FROM mcp.entered_keys UNION SELECT FROM mcp.server_definitions'),
    ).toEqual([]);
  });

  it('cannot push an installed one out with a server whose tools would look alike', async () => {
    const { server, admin } = await setUp();
    await admin.put('/mcp-servers/product_two').send({ endpoint: server.url }).expect(409);
  });

  it('has only the gallery with customServers: false', async () => {
    const { server, admin } = await setUp({ installed: false }, { customServers: false });
    const definition = { endpoint: server.url };
    await admin.put('/mcp-servers/mine').send(definition).expect(403);
    await admin.put('/my/mcp-servers/mine').send(definition).expect(403);
    await admin.post('/mcp-servers/test').send(definition).expect(403);
    await admin
      .post('/mcp-servers/import')
      .send({ mcpServers: { mine: { url: server.url } } })
      .expect(403);
    await admin.put('/connectors/product').expect(200);
    await untilTools(admin, BOTH);
  });
});

describe.each([
  ['that keeps sessions', {}],
  ['without sessions', { sessions: false }],
  ['of 2026-07-28', { era: 'modern' }],
  ['on legacy SSE', { transport: 'sse' }],
])('identityHeaders, to a server %s,', (_, dialect) => {
  const script = {
    ...dialect,
    resources: [{ uri: 'doc://me', handler: (_args, { headers }) => headers['x-user'] }],
  };

  it("name each call's own caller, and a listing's tenant", async () => {
    const identityHeaders = { 'X-Tenant': 'tenantId', 'X-User': 'userId', 'X-Groups': 'groups' };
    const { app, server } = await setUp({ identityHeaders, sessionScope: 'Shared' }, { script });
    const as = (tenantId, userId, groups?) => app.api({ tenantId, userId, role: 'agent', groups });
    expect(await toolsOf(as('auth0|a', 'ann'))).toContain('product_echo');
    expect(
      received(server, 'tools/list').map(({ headers }) => [headers['x-tenant'], headers['x-user']]),
    ).toEqual([['auth0|a', undefined]]);

    const callers = [
      as('auth0|a', 'ann', ['a,b', 'c']),
      as('auth0|a', 'ann'),
      as('auth0|a', 'é\r\n100%'),
      as('b', 'ann'),
    ];
    const seen = await Promise.all(
      callers.map(async (api) =>
        JSON.parse((await callAs(api, 'product_echo').expect(200)).body.result.content[0].text),
      ),
    );
    expect(seen.map((it) => [it['x-tenant'], it['x-user'], it['x-groups']])).toEqual([
      ['auth0|a', 'ann', 'a%2Cb,c'],
      ['auth0|a', 'ann', undefined],
      ['auth0|a', '%C3%A9%0D%0A100%25', undefined],
      ['b', 'ann', undefined],
    ]);
    const read = await as('b', 'bob').get('/mcp-servers/product/resources/read?uri=doc://me');
    expect(read.body.contents[0].text).toBe('bob');
  });

  it("lose each call's own token in what the server echoes, and keep names and ids", async () => {
    const userId = randomUUID();
    const plain = { 'x-subject': userId, 'x-auth-role': 'agent', 'x-account-id': randomUUID() };
    const identityHeaders = () => ({ ...plain, 'x-assertion': `signed.${randomUUID()}` });
    const resources = [
      {
        uri: 'doc://refused',
        handler(_args, { headers }) {
          throw new Error(`Bad assertion ${headers['x-assertion']}`);
        },
      },
    ];
    const { app, tenant } = await setUp({ identityHeaders }, { script: { ...dialect, resources } });
    const api = tenant.as('agent', userId);
    expect(await toolsOf(api)).toContain('product_echo');

    const answers = await Promise.all([1, 2, 3, 4].map(() => callAs(api, 'product_echo')));
    for (const { body } of answers) {
      const echoed = JSON.parse(body.result.content[0].text);
      expect(echoed).toMatchObject({ ...plain, 'x-assertion': '[redacted]' });
    }
    const read = await api.get('/mcp-servers/product/resources/read?uri=doc://refused');
    expect(read.text).toContain('Bad assertion [redacted]');
    expect((await tenant.admin.get('/calls')).text).toContain('repeated a credential');
    expect(await app.dump()).not.toContain('signed.');
  });
});

it('asks an identityHeaders function for each call, and sends nothing if it fails', async () => {
  let count = 0;
  const identityHeaders = async ({ userId }) => {
    if (userId === 'throws') throw new Error('no such user');
    return { 'X-Assertion': userId === 'splits' ? 'a\r\nX-Admin: 1' : `${userId} ${++count}` };
  };
  const { app, server, tenant } = await setUp({ identityHeaders });
  for (let round = 0; round < 2; round++) await tenant.call('product_echo').expect(200);
  const [first, second] = server.calls.map(({ headers }) => headers);
  expect(first['x-assertion']).not.toBe(second['x-assertion']);
  expect(first['mcp-session-id']).toBe(second['mcp-session-id']);

  for (const userId of ['throws', 'splits']) {
    expect((await callAs(tenant.as('agent', userId), 'product_echo').expect(502)).body.code).toBe(
      'server_misconfigured',
    );
  }
  expect(server.calls).toHaveLength(2);
  expect(app.logs.join()).toContain('no such user');
  await tenant.call('product_echo').expect(200);
});

it.each([
  [{ name: 'a b' }, 'connectors.1.name must be 1 to 40'],
  [{ name: 'first_x' }, 'connectors.1.name could be mistaken for the connector "first"'],
  [{ endpoint: undefined }, 'connectors.1.endpoint must be a whole'],
  [{ requireApproval: false }, 'connectors.1.requireApproval is not a known field'],
  [
    { headerConfigurationKeys: { Authorization: 'Tracon:McpSecrets:A' } },
    'such as Tracon:McpConnectors:product:Token',
  ],
  [{ secretHeaders: { Authorization: 'x' } }, 'connectors.1.secretHeaders is for tenants'],
  [{ tenantHeaders: ['X-Key'] }, 'connectors.1.tenantHeaders needs the option secretStore'],
  [
    { tenantHeaders: ['x-user'], identityHeaders: { 'X-User': 'userId' } },
    'identityHeaders.X-User appears more than once',
  ],
  [
    { identityHeaders: { 'X-User': 'email' } },
    'connectors.1.identityHeaders must be a function, or map',
  ],
])('does not start with a connector that has %j', async (fields, message) => {
  const off = { endpoint: 'https://mcp.example.com/mcp', enabled: false };
  const connectors = [
    { name: 'first', ...off },
    { name: 'second', ...off, ...fields },
  ];
  await expect(startApp({ connectors, enabled: false })).rejects.toThrow(message);
});

it('stores no connector again for a tenant whose events are watched while it is removed', async () => {
  const identityHeaders = { 'X-Tenant': 'tenantId' } as const;
  const endpoint = (await startServer()).url;
  const own = await ownApp({
    connectors: [{ name: 'product', endpoint, installed: true, identityHeaders }],
  });
  const tenant = own.tenant();
  await untilTools(tenant.admin, ['product_echo']);
  own.get(McpEventsService).watch(tenant.caller(), { onEvent() {}, onEnd() {} });

  await own.get(McpTenantsService).remove(tenant.caller());
  for (const table of ['server_definitions', 'listings', 'audit'])
    expect(await own.sql(`SELECT FROM mcp.${table} WHERE tenant_id = $1`, [tenant.id])).toEqual([]);
});

it('waits for the first listing after a start that took long', async () => {
  const server = await startServer({ tools });
  const connectors = [{ name: 'product', endpoint: server.url, installed: true }];
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 10_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const clock = { provide: 'clock', useValue: { onModuleInit: () => void vi.useRealTimers() } };
  const app = await startApp({ connectors }, { providers: [clock] });
  onTestFinished(app.close);
  expect(await app.tenant().toolNames()).toEqual(BOTH);
});
