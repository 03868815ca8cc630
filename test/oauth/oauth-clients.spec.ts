import { type KeyObject, generateKeyPairSync } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { type TestApp, startApp } from '../support/app';
import {
  accountOf,
  newKey,
  signIn,
  type OAuthApp,
  startOAuthApp,
  startIssuer,
  startProtected,
  untilReady,
} from '../support/oauth';
import { METADATA_PATH } from '../support/oauth-server';

const SECRET = 'p+ss w%rd:=/&';
const secrets = new Map<string, string>();
const secretResolver = { resolve: (key: string) => secrets.get(key) };

function keyWith(tenant: { id: string }, value?: string) {
  const key = `Tracon:McpSecrets:${tenant.id}:Client`;
  if (value) secrets.set(key, value);
  return key;
}

describe('clients for a sign-in', () => {
  let app: OAuthApp;

  beforeAll(async () => void (app = await startOAuthApp({ secretResolver })));
  afterAll(() => app.close());

  async function setUp(fields: object = {}) {
    const redirect_uris = [`${app.publicUrl}/mcp/api/mcp-servers/crm/oauth/callback`];
    const grant_types = ['authorization_code', 'refresh_token'];
    const client = { client_id: 'ours', client_secret: SECRET, redirect_uris, grant_types };
    const scene = await startProtected([client]);
    const tenant = app.tenant();
    await tenant.register('crm', scene.server, { oauthEnabled: true, ...fields });
    const start = () => tenant.admin.post('/mcp-servers/crm/oauth/start');
    return { ...scene, tenant, start };
  }

  it('uses a pre-registered client, with its scopes and its current secret', async () => {
    const { issuer, tenant, start } = await setUp({
      oauthClientId: 'ours',
      oauthScopes: 'write read',
    });
    const oauthClientSecretConfigurationKey = keyWith(tenant);
    await tenant.admin.patch('/mcp-servers/crm').send({ oauthClientSecretConfigurationKey });
    expect((await start()).body.detail).toContain(
      `Tracon:McpSecrets:${tenant.id}:Client has no value`,
    );

    keyWith(tenant, SECRET);
    expect((await signIn(tenant.admin, 'crm')).get('scope')).toBe('write read offline_access');
    expect(issuer.registrations).toBe(0);

    keyWith(tenant, 'outdated');
    await issuer.revoke(issuer.accessTokens);
    expect(accountOf(await tenant.call('crm_whoami'))).toBe('server_misconfigured');
    keyWith(tenant, SECRET);
    await expect.poll(async () => accountOf(await tenant.call('crm_whoami'))).toBe('alice');
  });

  it.each(['client_secret_basic', 'client_secret_post'])(
    'registers for %s where no public client is allowed, and encrypts the secret',
    async (method) => {
      const { issuer, tenant } = await setUp();
      issuer.metadata = { token_endpoint_auth_methods_supported: [method] };
      await signIn(tenant.admin, 'crm');
      const exchange = issuer.requests.find(({ url }) => url === '/token');
      expect(exchange && 'authorization' in exchange.headers).toBe(
        method === 'client_secret_basic',
      );
      expect(issuer.secrets).toHaveLength(3);
      const dump = await app.dump();
      for (const secret of issuer.secrets) expect(dump).not.toContain(secret);
    },
  );

  it('keeps a configured client from another issuer until an admin accepts that', async () => {
    const { server, tenant, start } = await setUp({ oauthClientId: 'ours' });
    await start().expect(200);
    server.issuer = await startIssuer();
    expect((await start()).body.detail).toContain('its OAuth client belongs to');
    await tenant.admin.delete('/mcp-servers/crm/oauth?all=true').expect(204);
    expect((await start()).body.authorizationUri).toContain(server.issuer.url);
  });

  it("sends the server's own headers to its endpoint and nowhere else", async () => {
    const { issuer, server, tenant } = await setUp({ headers: { 'X-Team': 'blue' } });
    await signIn(tenant.admin, 'crm');
    await tenant.admin.delete('/mcp-servers/crm/oauth').expect(204);
    const metadata = server.mcp.requests.filter(({ path }) => path === METADATA_PATH);
    expect(metadata).not.toEqual([]);
    for (const { headers } of [...issuer.requests, ...metadata]) {
      expect(headers).not.toHaveProperty('x-team');
    }
  });

  it('revokes at an issuer that has only OpenID metadata', async () => {
    const { issuer, tenant } = await setUp();
    issuer.fail('/.well-known/oauth-authorization-server', 404);
    await signIn(tenant.admin, 'crm');
    await tenant.admin.delete('/mcp-servers/crm/oauth').expect(204);
    expect(await issuer.valid(issuer.secrets)).toEqual([]);
  });

  it.each<[object, string]>([
    [{ authorization_endpoint: 'javascript:alert(1)' }, 'neither an https URL'],
    [{ authorization_endpoint: 'ms-word://open' }, 'neither an https URL'],
    [{ token_endpoint: 'not a URL' }, 'neither an https URL'],
    [{ code_challenge_methods_supported: undefined }, 'PKCE'],
    [{ code_challenge_methods_supported: ['plain'] }, 'PKCE'],
    [{ issuer: 'urn:someone:else' }, 'names another issuer'],
    [{ token_endpoint: undefined }, 'publishes no OAuth metadata'],
    [
      { registration_endpoint: undefined },
      '/mcp-servers/crm/oauth/callback, and set oauthClientId',
    ],
  ])('refuses an issuer with %o', async (metadata, detail) => {
    const { issuer, start } = await setUp();
    issuer.metadata = { ...metadata };
    const { body } = await start();
    expect(body.code).toBe('server_misconfigured');
    expect(body.detail).toContain(detail);
  });

  it("refuses metadata that is another resource's", async () => {
    const { issuer, server, start } = await setUp();
    server.metadata = { resource: `${issuer.url}/mcp` };
    expect((await start()).body.detail).toContain('for another resource');
    expect(issuer.requests).toEqual([]);
  });

  it('limits how often a user starts', async () => {
    const { start } = await setUp();
    for (let count = 0; count < 30; count++) await start().expect(200);
    expect((await start().expect(429)).get('Retry-After')).toMatch(/^\d+$/);
  });
});

describe('behind a public https address', () => {
  it('serves a client ID metadata document, and keeps to the address guard', async () => {
    const { issuer, server } = await startProtected();
    const unlisted = await startIssuer();
    const app = await startApp(
      {
        // Only ever written into answers: nothing here connects to it.
        oauthCallbackBaseUri: 'https://app.example.com/base/',
        encryptionKeys: [newKey()],
        allowedPrivateHosts: [server.mcp.host, new URL(issuer.url).host],
      },
      { configure: (nest) => nest.setGlobalPrefix('v') },
    );
    onTestFinished(() => app.close());
    const route = `${app.url}/v/mcp/api/mcp-servers/crm`;
    const send = async (method: string, path: string, body?: object) => {
      const headers = callerHeaders({ tenantId: 'acme', userId: 'ann', role: 'admin' });
      return fetch(route + path, { method, headers, body: JSON.stringify(body) });
    };
    const start = async () =>
      (await (await send('POST', '/oauth/start')).json()) as Record<string, string>;
    await send('PUT', '', { endpoint: server.url, oauthEnabled: true });

    issuer.metadata = { client_id_metadata_document_supported: true };
    const asked = new URL((await start()).authorizationUri ?? '').searchParams;
    const published = 'https://app.example.com/base/v/mcp/api/mcp-servers/crm/oauth';
    expect(asked.get('client_id')).toBe(`${published}/client-metadata.json`);
    expect(issuer.registrations).toBe(0);
    expect(await (await fetch(`${route}/oauth/client-metadata.json`)).json()).toEqual({
      client_id: asked.get('client_id'),
      client_name: 'MCP catalog at app.example.com',
      redirect_uris: [`${published}/callback`],
      application_type: 'web',
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    });
    const { headers } = await send('POST', '/oauth/start');
    expect(headers.get('set-cookie')).toMatch(/^__Host-mcp_oauth_crm=.*; Secure/);

    for (const address of [unlisted.url, unlisted.url.replace('http', 'https')]) {
      server.metadata = { authorization_servers: [address] };
      expect((await start()).detail).toContain('allowedPrivateHosts');
    }
    expect(unlisted.requests).toEqual([]);
  });
});

describe('without a callback address or keys', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp({ secretResolver })));
  afterAll(() => app.close());

  it('does not connect to a server that needs a sign-in, and says why', async () => {
    const { server } = await startProtected();
    const tenant = app.tenant();
    const status = await tenant.register('crm', server, { oauthEnabled: true });
    expect(status.error).toContain('oauthCallbackBaseUri');
    const { body } = await tenant.admin.post('/mcp-servers/crm/oauth/start').expect(409);
    expect(body.code).toBe('oauth_not_configured');
    expect(server.mcp.requests).toEqual([]);
  });

  it('suggests oauthEnabled for a server that answers 401', async () => {
    const { server } = await startProtected();
    expect((await app.tenant().register('crm', server)).error).toContain('oauthEnabled');
  });

  async function machine(client: object, field: string, value: string) {
    const scene = await startProtected([
      { client_id: 'robot', grant_types: ['client_credentials'], response_types: [], ...client },
    ]);
    const tenant = app.tenant();
    const status = await tenant.register('crm', scene.server, {
      oauthEnabled: true,
      oauthAuthorizationMode: 'ClientCredentials',
      oauthClientId: 'robot',
      [field]: keyWith(tenant, value),
    });
    const whoami = async () => accountOf(await tenant.call('crm_whoami'));
    return { ...scene, tenant, status, whoami };
  }
  const withSecret = (secret = SECRET, client = {}) =>
    machine({ client_secret: SECRET, ...client }, 'oauthClientSecretConfigurationKey', secret);

  it('uses client credentials, and renews once for many calls', async () => {
    const { issuer, whoami } = await withSecret();
    expect(await whoami()).toBe('robot');
    await issuer.revoke(issuer.accessTokens);
    expect(await Promise.all(Array.from({ length: 20 }, whoami))).toEqual(Array(20).fill('robot'));
    expect(issuer.tokenRequests).toEqual(['client_credentials', 'client_credentials']);
  });

  it('reports a wrong secret, and picks up the right one', async () => {
    const { tenant, status } = await withSecret('mistyped');
    expect(status.state).toBe('misconfigured');
    expect(status.error).toContain('invalid_client');
    keyWith(tenant, SECRET);
    await tenant.admin.post('/mcp-servers/crm/refresh').expect(200);
    await untilReady(tenant.admin, 'crm');
  });

  it('asks once for each scope that is demanded, and survives a no', async () => {
    const { issuer, server, whoami } = await withSecret(SECRET, { scope: 'read write' });
    server.callScope = 'write';
    expect(await whoami()).toBe('robot');
    server.callScope = 'admin';
    expect([await whoami(), await whoami()]).toEqual(Array(2).fill('server_misconfigured'));
    expect(issuer.tokenRequests).toHaveLength(3);

    server.callScope = 'write';
    await issuer.revoke(issuer.accessTokens);
    expect(await whoami()).toBe('robot');
  });

  it('never sends the secret to an issuer that the server names later', async () => {
    const { issuer, server, tenant, whoami } = await withSecret();
    server.issuer = await startIssuer();
    await issuer.revoke(issuer.accessTokens);
    expect(await whoami()).toBe('server_misconfigured');
    const { body: stored } = await tenant.admin.get('/mcp-servers/crm');
    const tried = await tenant.admin.post('/mcp-servers/test').send(stored).expect(200);
    expect(tried.text).toContain('its OAuth client belongs to');
    expect(server.issuer.requests.filter(({ method }) => method === 'POST')).toEqual([]);
  });

  const pem = (key: KeyObject, type: 'pkcs1' | 'pkcs8' | 'sec1') =>
    key.export({ type, format: 'pem' }).toString();
  it.each([
    ['RSA', generateKeyPairSync('rsa', { modulusLength: 2048 }), 'pkcs1'],
    ['P-256', generateKeyPairSync('ec', { namedCurve: 'P-256' }), 'sec1'],
    ['Ed25519', generateKeyPairSync('ed25519'), 'pkcs8'],
  ] as const)('signs with an %s key, given on one line', async (_, keys, type) => {
    const jwks = { keys: [keys.publicKey.export({ format: 'jwk' })] };
    const { whoami } = await machine(
      { token_endpoint_auth_method: 'private_key_jwt', jwks },
      'oauthPrivateKeyConfigurationKey',
      pem(keys.privateKey, type).replaceAll('\n', '\\n'),
    );
    expect(await whoami()).toBe('robot');
  });

  it('names the key whose value is not a private key', async () => {
    const { status } = await machine(
      { client_secret: SECRET },
      'oauthPrivateKeyConfigurationKey',
      'oops',
    );
    expect(status.error).toMatch(/:Client must be a PEM private key/);
  });
});
