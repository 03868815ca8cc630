import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpResourcesService } from '../../src';
import { DiscoveryRunner } from '../../src/remote/discovery/discovery-runner';
import { type TestApp, startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { startProtected } from '../support/oauth';
import { received } from '../support/remote';

/** One replica is told, and the other calls. On the embedded database they are the same. */
let told: TestApp;
let calling: TestApp;
let database;
beforeAll(async () => {
  database = await createDatabase();
  told = await startApp({ database: database.options });
  calling = POSTGRES_URL ? await startApp({ database: database.options }) : told;
});
afterEach(() => vi.unstubAllEnvs());
afterAll(async () => {
  for (const app of new Set([told, calling])) await app.close();
  await database.drop();
});

const SOON = { timeout: 2000 };
const CLIENT = {
  client_id: 'robot',
  client_secret: 'the-right-secret',
  grant_types: ['client_credentials'],
  response_types: [],
};

function tenantWithSecret(value) {
  const tenant = told.tenant();
  const set = (next) => vi.stubEnv(`Tracon__McpSecrets__${tenant.id}__Key`, next);
  set(value);
  return {
    tenant,
    other: calling.tenant(tenant.id),
    set,
    key: `Tracon:McpSecrets:${tenant.id}:Key`,
  };
}

async function withResolver(resolve) {
  const host = await startApp({ secretResolver: { resolve } });
  onTestFinished(host.close);
  const server = await startServer({ listChanged: true });
  const tenant = host.tenant();
  const headerConfigurationKeys = { Authorization: `Tracon:McpSecrets:${tenant.id}:Key` };
  await tenant.register('s', server, { headerConfigurationKeys });
  const call = async () => {
    await tenant.call('s_echo', { message: 'x' }).expect(200);
    const { headers } = server.calls.at(-1);
    return { session: headers['mcp-session-id'], key: headers.authorization };
  };
  const listRoutinely = async () => {
    const [{ id }] = await host.sql('SELECT id FROM mcp.server_definitions WHERE tenant_id = $1', [
      tenant.id,
    ]);
    await host
      .get(DiscoveryRunner)
      .run({ tenantId: tenant.id, serverId: id, owner: '' }, { force: true });
  };
  return { server, tenant, call, listRoutinely };
}

it('a secret that is new at each read ends sessions at a refresh only, and once', async () => {
  let reads = 0;
  const { tenant, call, listRoutinely } = await withResolver(
    async () => `Bearer minted-${reads++}`,
  );
  const first = await call();
  await listRoutinely();
  const second = await call();
  expect([second.session === first.session, second.key === first.key]).toEqual([true, false]);

  const before = reads;
  await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
  const third = await call();
  await listRoutinely();
  expect(third.session).not.toBe(first.session);
  expect([await call(), reads]).toEqual([third, before + 1]);
});

it('a refresh ends the sessions of a key that a routine listing has replaced', async () => {
  let key = 'Bearer old-account';
  const { tenant, call, listRoutinely } = await withResolver(async () => key);
  const { session } = await call();
  key = 'Bearer new-account';
  await listRoutinely();
  await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
  expect((await call()).session).not.toBe(session);
});

it('a store that fails costs no session, and is read again before the next call', async () => {
  let key = 'Bearer old-account';
  const { tenant, call } = await withResolver(async () => key ?? Promise.reject(new Error('busy')));
  const before = await call();
  key = undefined;
  await tenant.admin.patch('/mcp-servers/s').send({ description: 'New' }).expect(200);
  expect(await call()).toEqual(before);
  key = 'Bearer new-account';
  const after = await call();
  expect([after.key, after.session === before.session]).toEqual([key, false]);
});

describe.each([
  ['a refresh', ({ admin }) => admin.post('/mcp-servers/s/refresh').expect(200)],
  [
    'a save that changes nothing',
    ({ admin }) => admin.patch('/mcp-servers/s').send({}).expect(200),
  ],
])('after %s', (_, tell) => {
  async function scene() {
    const { tenant, other, set, key } = tenantWithSecret('key-of-old-account');
    const list = (_, { headers }) => ({
      resources: [{ uri: headers['x-api-key'].includes('old') ? 'a:old' : 'a:new', name: 'a' }],
    });
    const server = await startServer({ resources: [], methods: { 'resources/list': list } });
    await tenant.register('s', server, { headerConfigurationKeys: { 'X-Api-Key': key } });
    await expect.poll(other.toolNames).toContain('s_echo');
    const call = async () => {
      await other.call('s_echo', { message: 'x' }).expect(200);
      return server.calls.at(-1).headers;
    };
    return { tenant, other, set, server, call };
  }

  it('every replica uses the new key, in new sessions and with new lists', async () => {
    const { tenant, other, set, server, call } = await scene();
    const resources = () => calling.get(McpResourcesService).list(other.caller('agent'), 's');
    const before = await call();
    expect(await resources()).toMatchObject([{ uri: 'a:old' }]);
    const oldSessions = received(server, 'initialize').length;

    set('key-of-new-account');
    await tell(tenant);
    await expect.poll(() => received(server, 'DELETE'), SOON).toHaveLength(oldSessions);
    for (const { headers } of received(server, 'DELETE')) {
      expect(headers['x-api-key']).toBe('key-of-old-account');
    }
    const after = await call();
    expect(after['x-api-key']).toBe('key-of-new-account');
    expect(after['mcp-session-id']).not.toBe(before['mcp-session-id']);
    expect(await resources()).toMatchObject([{ uri: 'a:new' }]);
  });

  it('a key that is the same costs nobody their session', async () => {
    const { tenant, call } = await scene();
    const before = await call();
    await tell(tenant);
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    expect((await call())['mcp-session-id']).toBe(before['mcp-session-id']);
  });

  it('a key that was removed is sent no more', async () => {
    const { tenant, other, set, call } = await scene();
    await call();
    set('');
    await tell(tenant);
    await expect.poll(async () => (await other.call('s_echo')).status, SOON).not.toBe(200);
    await expect.poll(async () => (await tenant.status('s')).state).toBe('misconfigured');
  });

  it('a token that the old client secret got is given up', async () => {
    const { tenant, other, set, key } = tenantWithSecret('the-right-secret');
    const { server } = await startProtected([CLIENT]);
    await tenant.register('s', server, {
      oauthEnabled: true,
      oauthAuthorizationMode: 'ClientCredentials',
      oauthClientId: 'robot',
      oauthClientSecretConfigurationKey: key,
    });
    const status = async () => (await other.call('s_whoami')).status;
    await expect.poll(status).toBe(200);
    set('a-secret-that-the-issuer-refuses');
    await tell(tenant);
    await expect.poll(status, SOON).not.toBe(200);
    set('the-right-secret');
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    await expect.poll(status).toBe(200);
  });
});
