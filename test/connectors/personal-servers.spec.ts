import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../support/app';
import {
  MemoryStore,
  callAs,
  everythingReadable,
  ownApp,
  toolsOf,
  untilTools,
} from '../support/connectors';
import { Browser, type OAuthApp, startOAuthApp, startProtected } from '../support/oauth';

const store = new MemoryStore();
let app: OAuthApp;
beforeAll(
  async () =>
    void (app = await startOAuthApp({
      personalServers: true,
      secretStore: store,
      maxServersPerTenant: 3,
    })),
);
afterAll(() => app.close());

async function add(api, name: string, fields = {}, script = {}) {
  const server = await startServer(script);
  const saved = await api
    .put(`/my/mcp-servers/${name}`)
    .send({ endpoint: server.url, requiresApproval: false, ...fields });
  expect(saved.status, saved.text).toBe(200);
  await api.post(`/my/mcp-servers/${name}/refresh`).expect(200);
  return { server, id: saved.body.id };
}

it('is off by default, and never for a reader or a confined caller', async () => {
  const definition = { endpoint: (await startServer()).url };
  await (await ownApp({})).tenant().admin.put('/my/mcp-servers/notes').send(definition).expect(403);
  await app.api({ role: 'reader' }).put('/my/mcp-servers/notes').send(definition).expect(403);
  await app.api({ toolset: 'some' }).put('/my/mcp-servers/notes').send(definition).expect(403);
});

it('lets two users each have a server of one name, with their own keys and approvals', async () => {
  const tenant = app.tenant();
  const [ann, bob] = [tenant.as('agent', 'ann'), tenant.as('agent', 'bob')];
  const fields = (key) => ({ secretHeaders: { Authorization: key }, requiresApproval: true });
  const anns = await add(ann, 'notes', fields('anns-own-key'), {
    tools: [{ name: 'echo', description: 'private' }],
  });
  const bobs = await add(bob, 'notes', fields('bobs-own-key'));

  const asked = (await callAs(ann, 'notes_echo').expect(202)).body.approval;
  await tenant.admin
    .post(`/approvals/${asked.id}/decide`)
    .send({ approved: true, remember: { everyUser: true } })
    .expect(200);
  await callAs(ann, 'notes_echo').expect(200);
  expect((await callAs(bob, 'notes_echo').expect(202)).body.approval.toolChanges).toEqual([]);
  expect([anns.server.calls[0].headers.authorization, bobs.server.calls]).toEqual([
    'anns-own-key',
    [],
  ]);

  await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 'notes' }).expect(200);
  await callAs(ann, 'notes_echo').expect(403);
  await ann.delete('/my/mcp-servers/notes').expect(204);
  expect(store.held).toEqual(expect.arrayContaining(['bobs-own-key']));
  expect(store.held).not.toContain('anns-own-key');
});

it.each([
  [
    { headerConfigurationKeys: { Authorization: 'Tracon:McpSecrets:Shared' } },
    'headerConfigurationKeys.Authorization',
  ],
  [{ queryConfigurationKeys: { key: 'Tracon:McpSecrets:Shared' } }, 'queryConfigurationKeys.key'],
  [
    { oauthPrivateKeyConfigurationKey: 'Tracon:McpSecrets:Shared' },
    'oauthPrivateKeyConfigurationKey',
  ],
  [{ access: { users: ['bob'] } }, 'access'],
  [{ userHeaders: ['X-Key'] }, 'userHeaders'],
])('refuses %j in a save, an update and a test', async (fields, field) => {
  const ann = app.tenant('default').as('agent', 'ann');
  const { server } = await add(ann, 'notes');
  for (const request of [
    ann.put('/my/mcp-servers/notes'),
    ann.patch('/my/mcp-servers/notes'),
    ann.post('/my/mcp-servers/test'),
  ]) {
    expect(
      (await request.send({ endpoint: server.url, ...fields }).expect(400)).body.errors,
    ).toMatchObject([{ field }]);
  }
});

it.each(['notes', 'notes_team'])(
  "gives way to the tenant's server %s, unless the user may not use that",
  async (name) => {
    const tenant = app.tenant();
    const ann = tenant.as('agent', 'ann');
    await add(ann, 'notes', { requiresApproval: true }, { tools: [{ name: 'own' }] });
    await tenant.register(name, await startServer());
    expect(await toolsOf(ann)).toEqual([`${name}_echo`]);
    expect((await ann.get('/my/mcp-servers')).body[0].status).toMatchObject({
      toolCount: 0,
      warnings: [expect.stringContaining('clashes')],
    });

    await tenant.admin
      .patch(`/mcp-servers/${name}`)
      .send({ access: { groups: ['team'] } })
      .expect(200);
    expect((await ann.get('/my/mcp-servers')).body[0].status).toMatchObject({
      toolCount: 1,
      warnings: [],
    });
    const { id } = (await callAs(ann, 'notes_own').expect(202)).body.approval;
    await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
    await callAs(ann, 'notes_own').expect(200);
  },
);

it('lets an admin list, disable and delete one, without learning a token in its address', async () => {
  const tenant = app.tenant();
  const [ann, token] = [tenant.as('agent', 'ann'), 'q8Zr2Lm7Xf4Tb9Vk3Nw6Yc1D'];
  const { server, id } = await add(ann, 'notes', { secretHeaders: { 'X-Key': 'deleted-key' } });
  await ann
    .patch('/my/mcp-servers/notes')
    .send({ endpoint: `${server.url}?space=${token}` })
    .expect(200);
  expect((await ann.get('/my/mcp-servers/notes')).body.endpoint).toContain(token);
  expect((await tenant.admin.get('/personal-servers')).body).toMatchObject([
    { id, name: 'notes', userId: 'ann' },
  ]);
  expect((await everythingReadable(app, tenant.admin, 'notes')).answers).not.toContain(token);

  await tenant.admin.patch(`/personal-servers/${id}`).send({ enabled: false }).expect(200);
  expect(await toolsOf(ann)).toEqual([]);
  await ann.patch('/my/mcp-servers/notes').send({ enabled: true }).expect(403);
  for (const name of ['notes', 'again'])
    await ann.put(`/my/mcp-servers/${name}`).send({ endpoint: server.url }).expect(403);
  await ann.post('/my/mcp-servers/test').send({ endpoint: server.url }).expect(403);
  const elsewhere = { endpoint: (await startServer()).url, headerConfigurationKeys: {} };
  await ann.patch('/my/mcp-servers/notes').send(elsewhere).expect(403);
  await ann.delete('/my/mcp-servers/notes').expect(403);
  await tenant.admin.patch(`/personal-servers/${id}`).send({ endpoint: server.url }).expect(400);
  await tenant.admin.patch(`/personal-servers/${id}`).send({ enabled: true }).expect(200);
  await untilTools(ann, ['notes_echo']);

  await ann.patch('/my/mcp-servers/notes').send({ enabled: false }).expect(200);
  expect(
    (await tenant.admin.patch(`/personal-servers/${id}`).send({ enabled: true })).body.enabled,
  ).toBe(false);

  await tenant.admin.delete(`/personal-servers/${id}`).expect(204);
  expect([await toolsOf(ann), store.held.includes('deleted-key')]).toEqual([[], false]);
});

it("counts them apart from the tenant's servers", async () => {
  const tenant = app.tenant();
  for (const user of ['a', 'b', 'c']) await add(tenant.as('agent', user), 'notes');
  const server = await startServer();
  await tenant.as('agent').put('/my/mcp-servers/notes').send({ endpoint: server.url }).expect(429);
  await tenant.register('shared', server);
});

it('signs its user in, and nobody else', async () => {
  const [{ server }, tenant] = [await startProtected(), app.tenant()];
  const ann = tenant.as('agent', 'ann');
  await ann
    .put('/my/mcp-servers/crm')
    .send({ endpoint: server.url, oauthEnabled: true, requiresApproval: false })
    .expect(200);
  await tenant.admin.post('/mcp-servers/crm/oauth/start').expect(404);

  const started = await ann.post('/my/mcp-servers/crm/oauth/start').expect(200);
  const browser = new Browser();
  browser.keep(started.get('Set-Cookie'));
  expect(
    (await browser.open(await browser.authorize(started.body.authorizationUri))).text,
  ).toContain('That user only');
  await expect.poll(() => toolsOf(ann)).not.toEqual([]);
  expect((await ann.get('/mcp-servers/crm/oauth')).body.connected).toBe(true);
  await ann.delete('/my/mcp-servers/crm/oauth').expect(204);
  expect(await toolsOf(ann)).toEqual([]);
});
