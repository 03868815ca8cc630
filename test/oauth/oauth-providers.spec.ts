import { generateKeyPairSync } from 'node:crypto';
import { decodeJwt, decodeProtectedHeader } from 'jose';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Script } from '../../src/testing/script';
import { accountOf, signIn, type OAuthApp, startOAuthApp, startProtected } from '../support/oauth';

// A loopback issuer gets the quirks of the provider that it stands in for. Nothing goes there.
const standsInFor = vi.hoisted(() => new Map<string, string>());
vi.mock('../../src/registry/credentials/oauth/issuers/provider-quirks', async (load) => {
  const { quirksOf } =
    await load<typeof import('../../src/registry/credentials/oauth/issuers/provider-quirks')>();
  return { quirksOf: (issuer: string) => quirksOf(standsInFor.get(issuer) ?? issuer) };
});

const secrets = new Map<string, string>();
let app: OAuthApp;

beforeAll(
  async () =>
    void (app = await startOAuthApp({
      secretResolver: { resolve: (key: string) => secrets.get(key) },
    })),
);
afterAll(() => app.close());

async function setUp({ provider = '', clients = [] as object[] } = {}, script?: Script) {
  const { issuer, server } = await startProtected(clients, script);
  if (provider) standsInFor.set(issuer.url, provider);
  onTestFinished(() => standsInFor.clear());
  const tenant = app.tenant();
  const register = (fields = {}) =>
    tenant.register('crm', server, { oauthEnabled: true, ...fields });
  const connect = async (fields = {}) => (await register(fields), signIn(tenant.admin, 'crm'));
  const whoami = async () => accountOf(await tenant.call('crm_whoami'));
  return { issuer, server, tenant, register, connect, whoami };
}

describe('a provider', () => {
  it('like Google is asked for offline access in its own way', async () => {
    const { issuer, connect } = await setUp({ provider: 'https://accounts.google.com' });
    issuer.metadata = { scopes_supported: ['openid'] };
    const asked = Object.fromEntries(await connect());
    expect(asked).toMatchObject({ scope: 'read', access_type: 'offline', prompt: 'consent' });
  });

  it('like Entra ID lists no PKCE, has a template for an issuer, and is not made to prompt', async () => {
    const { issuer, tenant, register } = await setUp({
      provider: 'https://login.microsoftonline.com/organizations/v2.0',
    });
    issuer.metadata = {
      issuer: `${issuer.url}/{tenantid}/v2.0`,
      code_challenge_methods_supported: undefined,
    };
    await register();
    const asked = await signIn(tenant.admin, 'crm');
    expect(asked.get('code_challenge_method')).toBe('S256');
    expect(asked.get('scope')).toBe('read offline_access');
    expect(asked.has('prompt')).toBe(false);
  });

  it.each<[string, number]>([
    ['bad_refresh_token', 200],
    ['invalid_refresh_token', 200],
    ['interaction_required', 400],
  ])('that ends a sign-in with %s leads to a new one', async (error, status) => {
    const { issuer, tenant, connect, whoami } = await setUp();
    await connect();
    await issuer.revoke(issuer.accessTokens);
    issuer.fail('/token', status, { error });
    expect(await whoami()).toBe('authorization_required');
    expect((await tenant.admin.get('/mcp-servers/crm/oauth')).body.connected).toBe(false);
  });

  it('may write null or nothing for a field that it does not have', async () => {
    const { issuer, server, connect, whoami } = await setUp();
    server.metadata = { scopes_supported: null, jwks_uri: null, resource_policy_uri: '' };
    issuer.registration = { client_secret: null, client_secret_expires_at: null, client_uri: '' };
    await connect();
    expect(await whoami()).toBe('alice');
  });

  it('may name the resource with a slash that the endpoint lacks', async () => {
    const { server, connect } = await setUp();
    server.metadata = { resource: `${server.url}/` };
    expect((await connect()).get('resource')).toBe(`${server.url}/`);
  });
});

describe('a private key', () => {
  async function withJwk(provider?: string) {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const named = { kid: 'second', alg: 'PS256' };
    const client = {
      client_id: 'robot',
      grant_types: ['client_credentials'],
      response_types: [],
      token_endpoint_auth_method: 'private_key_jwt',
      jwks: { keys: [{ ...publicKey.export({ format: 'jwk' }), ...named }] },
    };
    const scene = await setUp({ provider, clients: [client] });
    const key = `Tracon:McpSecrets:${scene.tenant.id}:Key`;
    secrets.set(key, JSON.stringify({ ...privateKey.export({ format: 'jwk' }), ...named }));
    const register = () =>
      scene.register({
        oauthAuthorizationMode: 'ClientCredentials',
        oauthClientId: 'robot',
        oauthPrivateKeyConfigurationKey: key,
      });
    return { ...scene, register };
  }

  it('given as a JWK signs with its kid and alg, for the issuer alone', async () => {
    const { issuer, register, whoami } = await withJwk();
    await register();
    expect(await whoami()).toBe('robot');
    const [assertion = ''] = issuer.assertions;
    expect(decodeProtectedHeader(assertion)).toMatchObject({ kid: 'second', alg: 'PS256' });
    expect(decodeJwt(assertion).aud).toBe(issuer.url);
  });

  it('signs for the endpoint at a provider like Okta', async () => {
    const { issuer, register } = await withJwk('https://acme.okta.com');
    await register();
    expect(issuer.assertions.map((one) => decodeJwt(one).aud)).toEqual([`${issuer.url}/token`]);
  });

  it('is reported as refused after a 401 without an OAuth error', async () => {
    const { issuer, register } = await withJwk();
    issuer.fail('/token', 401, { message: 'Unauthorized' });
    const { state, error } = await register();
    expect([state, error]).toEqual(['misconfigured', expect.stringContaining('HTTP 401')]);
  });
});

describe('a server', () => {
  const tools = [{ name: 'whoami', handler: () => 'someone' }];

  it.each<[string, Script, number?]>([
    ['2026-07-28', { era: 'modern' }],
    ['legacy SSE', { transport: 'sse' }],
    ['legacy SSE, and has no route for a POST', { transport: 'sse' }, 404],
    ['legacy SSE, behind a gateway that forbids a POST', { transport: 'sse' }, 403],
  ])('that speaks %s is signed in to, and gets a refreshed token', async (_, script, status) => {
    const { issuer, server, connect, whoami } = await setUp({}, { ...script, tools });
    server.postStatus = status;
    await connect();
    expect(await whoami()).toBe('someone');
    await issuer.revoke(issuer.accessTokens);
    expect(await whoami()).toBe('someone');
    expect(issuer.refreshes).toBe(1);
    expect(server.mcp.calls).toHaveLength(2);
  });

  it('that forbids one call has its reason passed on, and keeps its sign-in', async () => {
    const { issuer, server, tenant, connect, whoami } = await setUp({}, { tools });
    await connect();
    const undo = server.mcp.failWith(403, { on: 'tools/call', body: 'The API is not enabled' });
    expect((await tenant.call('crm_whoami')).body.detail).toContain('The API is not enabled');
    const sent = server.mcp.requests.filter(({ message }) => message?.method === 'tools/call');
    expect(sent).toHaveLength(1);
    undo();
    expect(await whoami()).toBe('someone');
    expect(issuer.refreshes).toBe(0);
  });
});
