import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { McpResourcesService } from '../../src';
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
