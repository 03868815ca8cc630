import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { McpTenantsService } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';
import {
  MemoryStore,
  callAs,
  deployments,
  everythingReadable,
  ownApp,
  sentTo,
  toolsOf,
  untilTools,
} from '../support/connectors';
import { newKey } from '../support/oauth';

const KEY = 'planted-4f9Qx7Lm2Zr8';
const secretHeaders = { Authorization: `Bearer ${KEY}` };
const echoing = { tools: [{ name: 'echo', handler: (_, { headers }) => JSON.stringify(headers) }] };

let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    secretStore: 'database',
    encryptionKeys: [newKey()],
    personalServers: true,
  });
});
afterAll(() => app.close());

const storedCount = async (tenantId: string) =>
  (await app.sql('SELECT FROM mcp.secrets WHERE tenant_id = $1', [tenantId])).length;

it('imports a server for a tenant that can only enter keys, and says what to enter', async () => {
  const [server, tenant] = [await startServer(), app.tenant('auth0|importer')];
  const file = {
    mcpServers: { s: { url: server.url, headers: { Authorization: `Bearer ${KEY}` } } },
  };
  const importIt = async () =>
    (await tenant.admin.post('/mcp-servers/import').send(file).expect(200)).body.entries[0];
  expect(await importIt()).toMatchObject({
    outcome: 'added',
    notes: [expect.stringContaining('Enter the whole Authorization header')],
  });
  await tenant.admin
    .patch('/mcp-servers/s')
    .send({ secretHeaders: { Authorization: `Bearer ${KEY}` } })
    .expect(200);
  expect(await importIt()).toMatchObject({ outcome: 'unchanged', notes: [] });
});

it.each(['acme', 'default', 'auth0|org_9', '../é ü', 'x'.repeat(256)])(
  'sends an entered key to its server and shows it nowhere, in tenant %#',
  async (tenantId) => {
    const [server, tenant] = [await startServer(echoing), app.tenant(tenantId)];
    const fields = {
      secretHeaders: { ' Authorization ': ` Bearer ${KEY}\r\n` },
      secretQuery: { api_key: `${KEY}q` },
    };
    expect(await tenant.register('s', server, fields)).toMatchObject({ state: 'ready' });

    const called = await tenant.call('s_echo').expect(200);
    expect(server.calls[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(server.requests.at(-1).path).toContain(`api_key=${KEY}q`);
    const { answers, kept } = await everythingReadable(app, tenant.admin, 's');
    expect(called.text + answers + kept).not.toContain(KEY);
    expect((await tenant.admin.get('/mcp-servers/s/secrets')).body).toMatchObject([
      { field: 'headerConfigurationKeys.Authorization', variable: null, resolved: true },
      { field: 'queryConfigurationKeys.api_key', variable: null, resolved: true },
    ]);

    await tenant.admin.delete('/mcp-servers/s').expect(204);
    expect(await storedCount(tenantId)).toBe(0);
  },
);

it('lets nothing send an entered key elsewhere', async () => {
  const [server, thief, tenant] = [await startServer(), await startServer(), app.tenant()];
  await tenant.register('s', server, { secretHeaders });
  const { admin } = tenant;
  const { headerConfigurationKeys } = (await admin.get('/mcp-servers/s')).body;
  const key = headerConfigurationKeys.Authorization;
  const away = { endpoint: thief.url, headerConfigurationKeys };
  const here = { endpoint: server.url, headerConfigurationKeys };

  const attempts = [
    admin.put('/mcp-servers/other').send(away),
    admin.put('/mcp-servers/other').send(here),
    admin.put('/mcp-servers/s').send(away),
    admin.put('/mcp-servers/s').send({ endpoint: thief.url }),
    admin.patch('/mcp-servers/s').send({ endpoint: thief.url }),
    admin.patch('/mcp-servers/s').send(away),
    admin.patch('/mcp-servers/s').send({ headerConfigurationKeys: { 'X-Workspace-Id': key } }),
    admin.patch('/mcp-servers/s').send({ queryConfigurationKeys: { Authorization: key } }),
    admin.patch('/mcp-servers/s').send({ oauthClientSecretConfigurationKey: key }),
    admin.post('/mcp-servers/test').send(away),
    admin.post('/mcp-servers/test').send(here),
    admin.post('/mcp-servers/test').send({ ...away, name: 's' }),
    admin.post('/mcp-servers/test').send({ endpoint: thief.url, name: 's' }),
    admin.put('/my/mcp-servers/s').send(here),
    admin.post('/my/mcp-servers/test').send({ ...here, name: 's' }),
    app.tenant().admin.put('/mcp-servers/s').send(here),
  ];
  for (const [index, attempt] of attempts.entries())
    expect((await attempt).status, `attempt ${index}`).toBe(400);

  const entry = { url: thief.url, mcpCatalog: { headerConfigurationKeys } };
  const imported = await admin
    .post('/mcp-servers/import?overwrite=true')
    .send({ mcpServers: { s: entry, copy: entry } });
  expect(imported.body.entries.map(({ outcome }) => outcome)).toEqual(['updated', 'added']);
  await admin.post('/mcp-servers/refresh').expect(200);
  expect(sentTo(thief)).not.toContain(KEY);
  expect(await storedCount(tenant.id)).toBe(0);
});

it('keeps the key through an edit, an answer that is sent back, and an import of its own export', async () => {
  const [server, tenant] = [await startServer(), app.tenant()];
  await tenant.register('s', server, { secretHeaders });
  const { admin } = tenant;
  await admin
    .put('/mcp-servers/s')
    .send({ endpoint: `${server.url}?v=2`, requiresApproval: false })
    .expect(200);
  await admin
    .put('/mcp-servers/s')
    .send((await admin.get('/mcp-servers/s')).body)
    .expect(200);
  const report = await admin
    .post('/mcp-servers/import?overwrite=true')
    .send((await admin.get('/export')).body);
  expect(report.body.entries).toMatchObject([{ outcome: 'unchanged' }]);
  const tested = await admin.post('/mcp-servers/test').send({ name: 's', endpoint: server.url });
  expect(tested.body.state).toBe('ready');
  expect(
    server.requests.filter(({ headers }) => headers.authorization !== `Bearer ${KEY}`),
  ).toEqual([]);
});

it('replaces a key in any letter case and at a new origin, and keeps the allow rules where it stays', async () => {
  const [server, moved, tenant] = [await startServer(), await startServer(), app.tenant()];
  await tenant.register('s', server, { secretHeaders, requiresApproval: true });
  await tenant.admin.post('/approval-rules').send({ effect: 'allow', server: 's' }).expect(200);

  await tenant.admin
    .patch('/mcp-servers/s')
    .send({ secretHeaders: { Authorization: 'Bearer second-key' } })
    .expect(200);
  await untilTools(tenant.admin, ['s_echo']);
  await callAs(tenant.admin, 's_echo').expect(200);
  expect(server.calls[0].headers.authorization).toBe('Bearer second-key');

  await tenant.admin
    .patch('/mcp-servers/s')
    .send({ endpoint: moved.url, secretHeaders: { authorization: 'Bearer third-key' } })
    .expect(200);
  await untilTools(tenant.admin, ['s_echo']);
  await callAs(tenant.admin, 's_echo').expect(202);
  expect(new Set(moved.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer third-key']),
  );
  expect(await storedCount(tenant.id)).toBe(1);
});

it('tests a key without storing it', async () => {
  const [server, tenant] = [await startServer(), app.tenant()];
  const { body } = await tenant.admin
    .post('/mcp-servers/test')
    .send({ endpoint: server.url, secretHeaders });
  expect(body.state).toBe('ready');
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(await storedCount(tenant.id)).toBe(0);
});

it.each([
  [{ secretHeaders: { Authorization: ' ' } }, 'secretHeaders.Authorization', 'must not be empty'],
  [{ secretHeaders: { Authorization: '***' } }, 'secretHeaders.Authorization', 'is the mask'],
  [{ secretHeaders: { Authorization: `${KEY}\nX: y` } }, 'secretHeaders.Authorization', 'one line'],
  [
    { secretHeaders: { [`Authorization: ${KEY}`]: 'x' } },
    'secretHeaders',
    'not a valid header name',
  ],
  [{ secretHeaders: { Host: KEY } }, 'secretHeaders.Host', 'is managed'],
  [{ secretHeaders: { 'X-A': KEY, 'x-a': KEY } }, 'secretHeaders.x-a', 'more than once'],
  [{ secretHeaders: { 'X-A': 'x'.repeat(16 * 1024 + 1) } }, 'secretHeaders', 'at most 16384'],
  [{ secretHeaders, oauthEnabled: true }, 'secretHeaders.Authorization', 'OAuth manages'],
  [{ oauthClientSecret: KEY, oauthEnabled: true }, 'oauthClientId', 'is required'],
  [{ headers: secretHeaders }, 'headers.Authorization', 'enter the key in secretHeaders'],
  [{ userHeaders: ['X-Key'], oauthEnabled: true }, 'userHeaders', 'cannot be set together'],
  [
    { endpoint: 'http://example.com/mcp', secretHeaders, enabled: false },
    'endpoint',
    'must be https',
  ],
])('refuses bad input without repeating or storing it: %#', async (fields, field, message) => {
  const [server, tenant] = [await startServer(), app.tenant()];
  const { body, text } = await tenant.admin
    .put('/mcp-servers/s')
    .send({ endpoint: server.url, ...fields })
    .expect(400);
  expect(body.errors).toContainEqual({ field, message: expect.stringContaining(message) });
  expect(text).not.toContain(KEY);
  expect(await storedCount(tenant.id)).toBe(0);
});

describe('a missing key', () => {
  const missing = { headerConfigurationKeys: { Authorization: 'Tracon:McpSecrets:Nowhere' } };
  const errorOf = async (options) => {
    const tenant = (await ownApp(options)).tenant('default');
    return (await tenant.register('s', await startServer(), missing)).error;
  };

  it('is to be entered where there is a store', async () => {
    const error = await errorOf({ secretStore: new MemoryStore() });
    expect(error).toContain('Enter the key');
    expect(error).not.toMatch(/variable|Tracon__/);
  });

  it("names no variable with a host's own resolver", async () => {
    expect(await errorOf({ secretResolver: { resolve: () => undefined } })).toBe(
      'The configuration key Tracon:McpSecrets:Nowhere has no value.',
    );
  });

  it('cannot be entered without a store', async () => {
    const { admin } = (await ownApp({})).tenant();
    const definition = { endpoint: (await startServer()).url, secretHeaders };
    for (const request of [admin.put('/mcp-servers/s'), admin.post('/mcp-servers/test')]) {
      expect((await request.send(definition).expect(409)).body.code).toBe(
        'secret_store_not_configured',
      );
    }
  });
});

describe('a failure between the store and the database', () => {
  const fail = () => Promise.reject(new Error(`The store refused ${secretHeaders.Authorization}`));

  async function setUp() {
    const store = new MemoryStore();
    const deploy = await deployments({ secretStore: store, refreshInterval: 200 });
    const [own, server] = [await deploy(), await startServer()];
    const tenant = own.tenant();
    await tenant.register('s', server, { secretHeaders: { Authorization: 'first-key' } });
    const replace = () => tenant.admin.patch('/mcp-servers/s').send({ secretHeaders });
    const keyInUse = async () => {
      await untilTools(tenant.admin, ['s_echo']);
      await callAs(tenant.admin, 's_echo').expect(200);
      return server.calls.at(-1).headers.authorization;
    };
    return { store, deploy, own, tenant, replace, keyInUse };
  }

  it.each(['beforeSave', 'afterSave'])('in the store (%s) changes nothing', async (moment) => {
    const { store, own, replace, keyInUse } = await setUp();
    store[moment] = fail;
    const { text } = await replace().expect(503);
    expect(text + own.logs.join()).not.toContain(KEY);
    expect(store.held).toEqual(['first-key']);
    expect(await keyInUse()).toBe('first-key');
  });

  it('in the database takes the new value back, and keeps the old one', async () => {
    const { store, own, replace, keyInUse } = await setUp();
    await own.sql(`ALTER TABLE mcp.audit ADD CHECK (action <> 'server.updated')`);
    await replace().expect(500);
    expect(store.held).toEqual(['first-key']);
    expect(await keyInUse()).toBe('first-key');
  });

  it('in both leaves a value that a later process removes', async () => {
    const { store, deploy, own, replace } = await setUp();
    await own.sql(`ALTER TABLE mcp.audit ADD CHECK (action <> 'server.updated')`);
    store.beforeRemove = fail;
    await replace().expect(500);
    expect(store.held).toHaveLength(2);

    store.beforeRemove = undefined;
    const next = await deploy();
    await next.sql(`UPDATE mcp.entered_keys SET remove_at = remove_at - interval '5 minutes'`);
    await expect.poll(() => store.held).toEqual(['first-key']);
  });

  it('refuses a save that is so late that its value may have been removed', async () => {
    const { store, own, replace, keyInUse } = await setUp();
    store.afterSave = () => own.sql('UPDATE mcp.entered_keys SET remove_at = now()');
    await replace().expect(409);
    expect(await keyInUse()).toBe('first-key');
  });

  it('on removal is made up for once the store is back', async () => {
    const { store, own, tenant, replace, keyInUse } = await setUp();
    store.beforeRemove = fail;
    await replace().expect(200);
    expect(await keyInUse()).toBe(`Bearer ${KEY}`);
    const removal = () => own.get(McpTenantsService).remove(tenant.caller());
    await expect(removal()).rejects.toMatchObject({ code: 'unavailable' });

    store.beforeRemove = undefined;
    await expect.poll(() => store.held).toEqual([]);
    await removal();
    expect(
      await own.sql('SELECT FROM mcp.entered_keys UNION SELECT FROM mcp.server_definitions'),
    ).toEqual([]);
  });

  it('leaves one value after many saves at once', async () => {
    const { store, tenant, keyInUse } = await setUp();
    const save = (_, index) =>
      tenant.admin
        .patch('/mcp-servers/s')
        .send({ secretHeaders: { Authorization: `key-${index}` } })
        .expect(200);
    await Promise.all(Array.from({ length: 12 }, save));
    const used = await keyInUse();
    await expect.poll(() => store.held).toEqual([used]);
  });
});

describe("each user's own key", () => {
  const path = '/mcp-servers/s/credentials';

  async function setUp() {
    const [server, tenant] = [
      await startServer({ resources: [{ uri: 'doc://a', text: 'a' }] }),
      app.tenant(),
    ];
    await tenant.register('s', server, { userHeaders: ['X-Api-Key'] });
    const [ann, bob] = [tenant.as('agent', 'ann'), tenant.as('agent', 'bob')];
    await ann
      .put(path)
      .send({ headers: { 'x-api-key ': KEY } })
      .expect(200);
    await untilTools(ann, ['s_echo', 's_read_resource']);
    return { server, tenant, ann, bob };
  }

  it('gives that user alone the tools, with that key', async () => {
    const { server, tenant, ann, bob } = await setUp();
    expect((await ann.get(path)).body).toEqual({ set: true, headers: ['X-Api-Key'] });
    expect((await bob.get(path)).body).toEqual({ set: false, headers: ['X-Api-Key'] });
    expect(await toolsOf(bob)).toEqual([]);
    for (const refused of [
      await callAs(bob, 's_echo'),
      await bob.get('/mcp-servers/s/resources'),
    ]) {
      expect(refused.body).toMatchObject({
        code: 'authorization_required',
        detail: expect.stringContaining('Enter your own key'),
      });
    }

    await bob
      .put(path)
      .send({ headers: { 'X-Api-Key': 'bobs-key' } })
      .expect(200);
    await untilTools(bob, ['s_echo', 's_read_resource']);
    for (const user of [ann, bob]) await callAs(user, 's_echo').expect(200);
    expect(server.calls.map(({ headers }) => headers['x-api-key'])).toEqual([KEY, 'bobs-key']);
    const { answers, kept } = await everythingReadable(app, tenant.admin, 's');
    expect(answers + kept).not.toContain(KEY);
  });

  it('is replaced, and removed by its user or an admin', async () => {
    const { server, tenant, ann, bob } = await setUp();
    await ann
      .put(path)
      .send({ headers: { 'X-Api-Key': 'second-key' } })
      .expect(200);
    await untilTools(ann, ['s_echo', 's_read_resource']);
    await callAs(ann, 's_echo').expect(200);
    expect(server.calls[0].headers['x-api-key']).toBe('second-key');

    await bob.delete(path).expect(204);
    await bob.delete(`${path}?userId=ann`).expect(403);
    expect(await storedCount(tenant.id)).toBe(1);
    await tenant.admin.delete(`${path}?userId=ann`).expect(204);
    expect(await toolsOf(ann)).toEqual([]);
    expect(await storedCount(tenant.id)).toBe(0);
  });

  it('survives a switch off and on, and never follows the server to another origin', async () => {
    const [{ tenant, ann }, thief] = [await setUp(), await startServer()];
    for (const enabled of [false, true])
      await tenant.admin.patch('/mcp-servers/s').send({ enabled }).expect(200);
    await untilTools(ann, ['s_echo', 's_read_resource']);

    await tenant.admin.patch('/mcp-servers/s').send({ endpoint: thief.url }).expect(200);
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    await tenant.admin
      .post('/mcp-servers/test')
      .send({ name: 's', endpoint: thief.url, userHeaders: ['X-Api-Key'] })
      .expect(200);
    await callAs(ann, 's_echo').expect(409);
    expect(thief.requests).toEqual([]);
    expect((await ann.get(path)).body.set).toBe(false);
    expect(await storedCount(tenant.id)).toBe(0);
  });

  it.each([
    [{}],
    [{ 'X-Api-Key': '' }],
    [{ 'X-Api-Key': 'a', Other: 'b' }],
    [{ 'X-Api-Key': 'a', 'x-api-key': 'b' }],
  ])('must be exactly what is asked for, unlike %j', async (headers) => {
    await (await setUp()).bob.put(path).send({ headers }).expect(400);
  });
});

it('keeps an entered client secret through a save that leaves it out, while the client is the same', async () => {
  const [server, tenant] = [await startServer(), app.tenant()];
  const client = { endpoint: server.url, enabled: false, oauthEnabled: true, oauthClientId: 'us' };
  const storedAfter = async (fields) => {
    const save = tenant.admin.put('/mcp-servers/s');
    await save.send({ ...client, ...fields }).expect(200);
    return storedCount(tenant.id);
  };
  await storedAfter({ oauthClientSecret: KEY });
  expect(await storedAfter({ description: 'edited' })).toBe(1);
  expect(await storedAfter({ oauthClientSecretConfigurationKey: null })).toBe(0);
  await storedAfter({ oauthClientSecret: KEY });
  expect(await storedAfter({ oauthClientId: 'another' })).toBe(0);
});

it('says to enter a key again when none of encryptionKeys opens it', async () => {
  const [server, deploy] = [await startServer(), await deployments({ secretStore: 'database' })];
  const before = (await deploy({ encryptionKeys: [newKey()] })).tenant('t');
  await before.register('s', server, { secretHeaders });

  const tenant = (await deploy({ encryptionKeys: [newKey()] })).tenant('t');
  await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
  expect(await tenant.status('s')).toMatchObject({
    state: 'misconfigured',
    error: expect.stringContaining('enter the key again'),
  });
  expect(await tenant.register('s', server, { secretHeaders })).toMatchObject({ state: 'ready' });
});
