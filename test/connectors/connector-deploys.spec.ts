import { expect, it, onTestFinished } from 'vitest';
import { startApp, startServer } from '../support/app';
import { MemoryStore, callAs, deployments, toolsOf, untilTools } from '../support/connectors';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { received } from '../support/remote';

const product = (server, fields = {}) => ({
  connectors: [{ name: 'product', endpoint: server.url, requiresApproval: false, ...fields }],
});
const two = { tools: [{ name: 'echo' }, { name: 'wipe' }] };

it.each([
  ['listed once', {}],
  ['listed for each tenant', { identityHeaders: { 'X-Tenant': 'tenantId' } }],
])(
  'moves and tightens a connector that is %s, and keeps what a tenant has set',
  async (_, fields) => {
    const [old, moved, deploy] = [
      await startServer(two),
      await startServer(two),
      await deployments({ refreshInterval: 100 }),
    ];
    let app = await deploy(product(old, { ...fields, installed: true }));
    await app
      .tenant('set')
      .admin.patch('/mcp-servers/product')
      .send({ blockedTools: ['wipe'] })
      .expect(200);
    for (const id of ['plain', 'idle']) await app.tenant(id).toolNames();

    app = await deploy(product(moved, { ...fields, installed: true, requiresApproval: true }));
    const before = received(old, 'tools/list').length;
    await untilTools(app.tenant('set').admin, ['product_echo']);
    await untilTools(app.tenant('plain').admin, ['product_echo', 'product_wipe']);
    await app.tenant('set').call('product_echo').expect(202);
    await expect.poll(() => received(moved, 'tools/list').length).toBeGreaterThan(9);
    expect(received(old, 'tools/list')).toHaveLength(before);
  },
);

it('switches between a shared listing and one for each tenant', async () => {
  const [server, deploy] = [await startServer(), await deployments()];
  const identityHeaders = { 'X-Tenant': 'tenantId' };
  await (await deploy(product(server))).tenant('t').admin.put('/connectors/product').expect(200);
  for (const fields of [{ identityHeaders }, {}, { identityHeaders }]) {
    const app = await deploy(product(server, fields));
    await untilTools(app.tenant('t').admin, ['product_echo']);
    await callAs(app.tenant('t').admin, 'product_echo').expect(200);
    expect(server.calls.at(-1).headers['x-tenant']).toBe(fields.identityHeaders && 't');
  }
});

it('sends entered keys only to the origin that they were entered for, and keeps them until it is back', async () => {
  const [server, moved, store] = [await startServer(), await startServer(), new MemoryStore()];
  const deploy = await deployments({ secretStore: store, refreshInterval: 100 });
  const keyed = { tenantHeaders: ['X-Key'], userHeaders: ['X-Own'] };
  const { admin } = (await deploy(product(server, keyed))).tenant('t');
  await admin
    .put('/connectors/product')
    .send({ secretHeaders: { 'X-Key': 'their-key' } })
    .expect(200);
  await admin
    .put('/mcp-servers/product/credentials')
    .send({ headers: { 'X-Own': 'my-key' } })
    .expect(200);

  expect(await (await deploy()).tenant('t').toolNames()).toEqual([]);
  await untilTools((await deploy(product({ url: `${server.url}?v=2` }, keyed))).tenant('t').admin, [
    'product_echo',
  ]);

  const app = await deploy(product(moved, keyed));
  await expect
    .poll(() => app.tenant('t').status('product'))
    .toMatchObject({
      state: 'needs_authorization',
      error: expect.stringContaining('enter the key'),
    });
  expect((await app.tenant('t').admin.get('/mcp-servers/product/credentials')).body.set).toBe(
    false,
  );
  expect(moved.requests).toEqual([]);

  const back = (await deploy(product(server, keyed))).tenant('t').admin;
  await untilTools(back, ['product_echo']);
  await back.delete('/connectors/product').expect(204);
  expect(store.held).toEqual([]);
});

it('takes a connector from those who had it only because everyone did', async () => {
  const [server, deploy] = [await startServer(), await deployments()];
  let app = await deploy(product(server, { installed: true }));
  await app.tenant('chose').admin.put('/connectors/product').expect(200);
  await app
    .tenant('set')
    .admin.patch('/mcp-servers/product')
    .send({ requiresApproval: true })
    .expect(200);

  app = await deploy(product(server));
  await untilTools(app.tenant('chose').admin, ['product_echo']);
  expect(await app.tenant('set').toolNames()).toEqual([]);
  await app.tenant('set').admin.put('/mcp-servers/product').send({ endpoint: 'no' }).expect(400);
  expect(await app.tenant('set').register('product', server)).toMatchObject({ state: 'ready' });
});

it.each(['product', 'product_old'])(
  "leaves a tenant's own server %s working, and says so in the gallery",
  async (name) => {
    const [own, offered, deploy] = [
      await startServer(),
      await startServer(two),
      await deployments(),
    ];
    await (await deploy()).tenant('t').register(name, own);

    const tenant = (await deploy(product(offered, { installed: true }))).tenant('t');
    expect(await tenant.toolNames()).toEqual([`${name}_echo`]);
    expect((await tenant.admin.get('/connectors')).body).toMatchObject([
      { installed: false, conflict: name },
    ]);
    await tenant.admin.put('/connectors/product').expect(409);
    await tenant.admin.delete('/connectors/product').expect(404);
    await tenant.admin
      .put(`/mcp-servers/${name}`)
      .send({ endpoint: own.url, description: 'still ours' })
      .expect(200);

    await tenant.admin.delete(`/mcp-servers/${name}`).expect(204);
    await untilTools(tenant.admin, ['product_echo', 'product_wipe']);
  },
);

it('stops reaching the servers that the options no longer allow, and lets them be deleted', async () => {
  const [server, clock, deploy] = [
    await startServer(),
    await startServer(),
    await deployments({ refreshInterval: 50 }),
  ];
  let tenant = (await deploy({ personalServers: true })).tenant('t');
  await tenant.register('own', server);
  const { id } = (await tenant.admin.put('/my/mcp-servers/mine').send({ endpoint: server.url }))
    .body;
  await untilTools(tenant.admin, ['mine_echo', 'own_echo']);

  tenant = (await deploy({ ...product(clock), customServers: false })).tenant('t');
  const before = received(server, 'tools/list').length;
  expect(await tenant.toolNames()).toEqual([]);
  expect(await tenant.status('own')).toMatchObject({
    state: 'disabled',
    error: expect.stringContaining('only the connectors'),
  });
  await expect.poll(() => received(clock, 'tools/list').length).toBeGreaterThan(5);
  expect(received(server, 'tools/list')).toHaveLength(before);
  await tenant.admin.delete('/mcp-servers/own').expect(204);
  await tenant.admin.delete(`/personal-servers/${id}`).expect(204);
});

it.runIf(POSTGRES_URL).each([[{}], [{ identityHeaders: { 'X-Tenant': 'tenantId' } }]])(
  'serves from old and new replicas during a deploy, which do not undo each other: %j',
  async (fields) => {
    const [old, moved, database] = [
      await startServer(),
      await startServer(),
      await createDatabase(),
    ];
    const start = (server) => startApp({ database: database.options, ...product(server, fields) });
    const before = await start(old);
    await before.tenant('t').admin.put('/connectors/product').expect(200);
    const after = await start(moved);
    onTestFinished(() => Promise.all([before.close(), after.close()]).then(database.drop));

    for (let round = 0; round < 3; round++) {
      for (const app of [after, before]) {
        await untilTools(app.tenant('t').admin, ['product_echo']);
        await callAs(app.tenant('t').admin, 'product_echo').expect(200);
      }
    }
    expect(moved.calls.length).toBeGreaterThanOrEqual(3);
    expect(
      (await after.sql(`SELECT FROM mcp.audit WHERE action = 'server.updated'`)).length,
    ).toBeLessThanOrEqual(1);
  },
);

it('accepts only the tools that an admin names, once the host has pinned a shared connector', async () => {
  const [server, deploy] = [await startServer(two), await deployments()];
  const before = (await deploy(product(server))).tenant('t').admin;
  await before.put('/connectors/product').expect(200);
  await untilTools(before, ['product_echo', 'product_wipe']);

  const { admin } = (await deploy(product(server, { pinTools: true }))).tenant('t');
  const held = (await admin.get('/mcp-servers/product/held-tools').expect(200)).body;
  expect(held.map(({ name }) => name)).toEqual(['product_echo', 'product_wipe']);
  await admin
    .post('/mcp-servers/product/held-tools/accept')
    .send({ versions: [held[0].version] })
    .expect(200);
  expect(await toolsOf(admin)).toEqual(['product_echo']);
});

it('stops reaching a shared connector that the host has switched off', async () => {
  const [server, clock] = [await startServer(), await startServer()];
  const deploy = await deployments({ refreshInterval: 50 });
  await untilTools((await deploy(product(server, { installed: true }))).tenant('t').admin, [
    'product_echo',
  ]);

  const tenant = (await deploy(product(server, { installed: true, enabled: false }))).tenant('t');
  const before = received(server, 'tools/list').length;
  await tenant.register('clock', clock);
  await tenant.admin.post('/mcp-servers/product/refresh').expect(200);
  await expect.poll(() => received(clock, 'tools/list').length).toBeGreaterThan(5);
  expect(received(server, 'tools/list')).toHaveLength(before);

  await untilTools((await deploy(product(server, { installed: true }))).tenant('t').admin, [
    'clock_echo',
    'product_echo',
  ]);
});

it('keeps what a tenant has tightened when it sends back an answer in which the host is as strict', async () => {
  const [server, deploy] = [await startServer(two), await deployments()];
  const strict = { requiresApproval: true, blockedTools: ['wipe'] };
  const first = (await deploy(product(server))).tenant('t').admin;
  await first.put('/connectors/product').send(strict).expect(200);

  const { admin } = (await deploy(product(server, strict))).tenant('t');
  const answer = (await admin.get('/mcp-servers/product')).body;
  await admin.put('/mcp-servers/product').send(answer).expect(200);
  await admin
    .patch('/mcp-servers/product')
    .send({ blockedTools: ['wipe', 'echo'] })
    .expect(200);

  const last = (await deploy(product(server))).tenant('t').admin;
  expect((await last.get('/mcp-servers/product')).body).toMatchObject({
    requiresApproval: true,
    blockedTools: ['wipe', 'echo'],
  });
});

it("keeps a withdrawn connector's keys until a server of its name is really saved", async () => {
  const [server, store] = [await startServer(), new MemoryStore()];
  const deploy = await deployments({ secretStore: store, maxServersPerTenant: 1 });
  const before = (await deploy(product(server, { tenantHeaders: ['X-Key'] }))).tenant('t').admin;
  const installed = await before
    .put('/connectors/product')
    .send({ secretHeaders: { 'X-Key': 'their-key' } })
    .expect(200);

  const tenant = (await deploy()).tenant('t');
  const own = { endpoint: server.url, secretHeaders: { 'X-Key': 'new-key' } };
  const save = () => tenant.admin.put('/mcp-servers/product').send(own);
  await save().set('If-Match', installed.headers.etag).expect(412);
  await tenant.register('other', server);
  await save().expect(429);
  expect(store.held).toEqual(['their-key']);

  await tenant.admin.delete('/mcp-servers/other').expect(204);
  await save().expect(200);
  await untilTools(tenant.admin, ['product_echo']);
  expect(store.held).toEqual(['new-key']);
});

it("gives users their tools back when the host asks for each one's key again", async () => {
  const [server, deploy] = [
    await startServer(),
    await deployments({ secretStore: new MemoryStore() }),
  ];
  const perTenant = { installed: true, identityHeaders: { 'X-Tenant': 'tenantId' } };
  const perUser = product(server, { ...perTenant, userHeaders: ['X-Own'] });
  await (
    await deploy(perUser)
  )
    .tenant('t')
    .admin.put('/mcp-servers/product/credentials')
    .send({ headers: { 'X-Own': 'my-key' } })
    .expect(200);

  await untilTools((await deploy(product(server, perTenant))).tenant('t').admin, ['product_echo']);
  await untilTools((await deploy(perUser)).tenant('t').admin, ['product_echo']);
});

it("keeps a withdrawn connector's history from operators who could not use it", async () => {
  const [server, deploy] = [await startServer(), await deployments()];
  const before = (await deploy(product(server))).tenant('t').admin;
  await before
    .put('/connectors/product')
    .send({ access: { users: ['admin'] } })
    .expect(200);
  await untilTools(before, ['product_echo']);
  await callAs(before, 'product_echo').expect(200);

  const tenant = (await deploy()).tenant('t');
  expect((await tenant.admin.get('/calls')).body.items).toHaveLength(1);
  expect((await tenant.as('operator').get('/calls')).body.items).toEqual([]);
});

it('ends allow rules once the host says who must approve', async () => {
  const [server, deploy] = [await startServer(), await deployments()];
  const fields = { installed: true, requiresApproval: true };
  const tenant = (await deploy(product(server, fields))).tenant();
  await untilTools(tenant.admin, ['product_echo']);
  await tenant.admin.patch('/mcp-servers/product').send({ approvers: 'Other' }).expect(200);
  await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'allow', server: 'product' })
    .expect(200);
  await callAs(tenant.as('agent'), 'product_echo').expect(200);

  const app = await deploy(product(server, { ...fields, approvers: 'Other' }));
  const later = app.tenant(tenant.id);
  await untilTools(later.admin, ['product_echo']);
  await callAs(later.as('agent'), 'product_echo').expect(202);
  expect((await later.admin.get('/approvals')).body).toHaveLength(1);
  expect((await later.admin.get('/approval-rules')).body).toMatchObject([{ state: 'outdated' }]);
});
