import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type OAuthApp, beginSignIn, signIn, startOAuthApp } from '../support/oauth';
import { type Answer, type Form, OddProvider } from '../support/odd-provider';

const PATH = '/mcp-servers/crm';
const BY_HAND = /oauthIssuer.*oauthAuthorizationEndpoint and oauthTokenEndpoint/;

let app: OAuthApp;
beforeAll(async () => void (app = await startOAuthApp({ secretStore: 'database' })));
afterAll(() => app.close());

async function setUp() {
  const provider = await OddProvider.start();
  const { server, metadata } = await provider.protect();
  const tenant = app.tenant();
  const { admin } = tenant;
  const base = { endpoint: server.url, oauthEnabled: true, requiresApproval: false };
  const save = (fields = {}) => admin.put(PATH).send({ ...base, ...fields });
  const connect = async (fields = {}) => (await save(fields).expect(200), signIn(admin, 'crm'));
  const refusal = async (fields = {}) => {
    await save(fields).expect(200);
    const { body } = await admin.post(`${PATH}/oauth/start`);
    expect(body.code).toBe('server_misconfigured');
    return body.detail as string;
  };
  /** A call after the access token has run out, which takes a refresh. */
  const callLater = () => (
    provider.accessTokens.clear(),
    tenant.call('crm_echo', { message: 'hi' })
  );
  const endpoints = {
    oauthAuthorizationEndpoint: `${provider.url}/authorize`,
    oauthTokenEndpoint: `${provider.url}/token`,
    oauthClientId: 'ours',
  };
  return { provider, server, metadata, admin, save, connect, refusal, callLater, endpoints };
}

describe('a provider behind a firewall', () => {
  it('gets a User-Agent with every request', async () => {
    const { provider, server, admin, connect, callLater } = await setUp();
    provider.publish({ revocation_endpoint: `${provider.url}/revoke` });
    provider.intercept = ({ headers }) => (headers['user-agent'] ? undefined : [403]);
    await connect();
    await callLater().expect(200);
    await admin.delete(`${PATH}/oauth`);
    const ours = provider.requests.filter(({ url }) => !url?.startsWith('/authorize'));
    expect(ours.map(({ url }) => url)).toEqual(expect.arrayContaining(['/register', '/revoke']));
    for (const { headers } of [...ours, ...server.requests])
      expect(headers['user-agent']).toMatch(/^nestjs-mcp-catalog\//);
  });

  it.each<[Answer, string]>([
    [[403, '<html>Access denied</html>'], 'blocked with HTTP 403'],
    [[406], 'blocked with HTTP 406'],
    [[302, '', { location: '/login' }], 'redirected with HTTP 302'],
  ])('that answers %j is not said to publish no metadata', async (answer, words) => {
    const { provider, refusal } = await setUp();
    provider.intercept = () => answer;
    const detail = await refusal();
    expect(detail).toContain(words);
    expect(detail).not.toContain('publishes no');
  });

  it("can be named when the server's own metadata is blocked", async () => {
    const { provider, metadata, refusal, connect } = await setUp();
    metadata.authorization_servers = [];
    expect(await refusal()).toMatch(/resource was blocked with HTTP 403.*oauthIssuer/);
    await connect({ oauthIssuer: provider.url });
  });
});

describe('a provider whose metadata', () => {
  it('lacks the path in its issuer is refused until oauthIssuer is set', async () => {
    const { provider, metadata, refusal, connect, callLater } = await setUp();
    metadata.authorization_servers = [`${provider.url}/site`];
    provider.publish({}, '/site');
    expect(await refusal()).toMatch(BY_HAND);
    await connect({ oauthIssuer: ` ${provider.url}/ ` });
    await callLater().expect(200);
  });

  it('is on another host is believed only if tokens are asked of the issuer itself', async () => {
    const { provider, metadata, connect } = await setUp();
    const other = await OddProvider.start();
    metadata.authorization_servers = [other.url];
    other.publish({ issuer: provider.url });
    await connect({ oauthIssuer: provider.url, oauthClientId: 'a', oauthClientSecret: 'secret' });
    expect([provider.tokenRequests.length, other.tokenRequests.length]).toEqual([1, 0]);

    other.documents = provider.documents;
    provider.documents = {};
    await connect({ oauthIssuer: provider.url });
    expect(provider.tokenRequests).toHaveLength(2);
  });

  it.each([true, false])('is missing works with its endpoints (oauthIssuer: %s)', async (named) => {
    const { provider, refusal, connect, callLater, endpoints } = await setUp();
    provider.documents = {};
    expect(await refusal()).toMatch(BY_HAND);
    const asked = await connect({ ...endpoints, oauthIssuer: named ? provider.url : null });
    expect(asked.get('code_challenge_method')).toBe('S256');
    await callLater().expect(200);
  });

  it('names no token endpoint at that origin has no code sent there', async () => {
    const { provider, refusal } = await setUp();
    const other = await OddProvider.start();
    const fields = { oauthIssuer: provider.url, oauthTokenEndpoint: `${other.url}/token` };
    expect(await refusal(fields)).toContain('oauthTokenEndpoint is neither');
    expect(other.requests).toEqual([]);
  });
});

describe('a provider like Entra ID', () => {
  const entra =
    (resource?: string) =>
    ({ url }: { url?: string }, form: Form): Answer | undefined => {
      if (url !== '/token') return undefined;
      if (form.resource !== resource)
        return [400, { error: 'invalid_target', error_description: 'AADSTS9010010' }];
      const lacksScope = form.grant_type === 'refresh_token' && !form.scope;
      return lacksScope ? [400, { error: 'invalid_request' }] : undefined;
    };

  it('that refuses the resource has the error name oauthResource', async () => {
    const { provider, admin, save } = await setUp();
    provider.intercept = entra();
    await save();
    const { browser, callback } = await beginSignIn(admin, 'crm');
    expect((await browser.open(callback)).text).toContain('Set oauthResource');
  });

  it.each([false, ' False ', 'api://crm'])('works with oauthResource %j', async (oauthResource) => {
    const { provider, metadata, connect, callLater } = await setUp();
    const resource = oauthResource === 'api://crm' ? oauthResource : undefined;
    metadata.resource = 'api://crm';
    provider.intercept = entra(resource);
    expect((await connect({ oauthResource })).get('resource')).toBe(resource ?? null);
    await callLater().expect(200);
    expect(provider.tokenRequests.at(-1)).toMatchObject({ scope: 'read' });
  });

  it('that refuses a scope in a refresh is asked without', async () => {
    const { provider, connect, callLater } = await setUp();
    await connect({ oauthResource: false });
    provider.intercept = (_, form) =>
      form.scope ? [400, { error: 'invalid_request' }] : undefined;
    await callLater().expect(200);
    expect(provider.tokenRequests.slice(1).map(({ scope }) => scope)).toEqual(['read', undefined]);
  });
});

describe('a token endpoint', () => {
  it.each<[string, (tokens: Form) => object | string]>([
    ['a form', (tokens) => `${new URLSearchParams(tokens).toString()}\r\n`],
    ['JSON after a BOM', (tokens) => `\uFEFF${JSON.stringify(tokens)}`],
    ["Slack's shape", (tokens) => ({ ok: true, team: { id: 'T' }, authed_user: tokens })],
    [
      'camel case',
      (it) => ({ data: { accessToken: it.access_token, refreshToken: it.refresh_token } }),
    ],
  ])('may answer in %s', async (_, shape) => {
    const { provider, connect, callLater } = await setUp();
    provider.shape = shape;
    await connect();
    await callLater().expect(200);
  });

  it.each<[Answer, string]>([
    [[200, { token: 'unknown-shape', message: 'unknown-shape' }], 'no usable token (HTTP 200)'],
    [[200, { a: { access_token: 'one' }, b: { access_token: 'two' } }], 'no usable token'],
    [[200, { access_token: 'a\r\nb' }], 'no usable token'],
    [[200, '<html>Sign in</html>'], 'no usable token'],
    [[403, '<html>Denied</html>'], 'blocked with HTTP 403'],
    [[400, { message: 'Wrong app' }], 'HTTP 400 Wrong app'],
    [
      [400, { error: { type: 'OAuthException', message: 'Wrong app' } }],
      'OAuthException Wrong app',
    ],
    [[200, 'error=incorrect_client_credentials'], 'incorrect_client_credentials'],
  ])('that answers %j is not to be tried again, and loses no sign-in', async (answer, words) => {
    const { provider, connect, callLater } = await setUp();
    await connect();
    provider.intercept = () => answer;
    const { body } = await callLater();
    expect(body).toMatchObject({
      code: 'server_misconfigured',
      detail: expect.stringContaining(words),
    });
    expect(body.detail).not.toMatch(/try again|unknown-shape/i);
    provider.intercept = undefined;
    await expect.poll(async () => (await callLater()).status).toBe(200);
  });
});

describe("the provider's fields", () => {
  const changes = (url: string) => [
    { oauthIssuer: url },
    { oauthAuthorizationEndpoint: `${url}/authorize` },
    { oauthTokenEndpoint: `${url}/token` },
    { oauthResource: false },
  ];

  it('each end the sign-in when they change', async () => {
    const { provider, admin, connect } = await setUp();
    for (const change of changes(provider.url)) {
      await connect();
      await admin.patch(PATH).send(change).expect(200);
      expect((await admin.get(`${PATH}/oauth`)).body.connected).toBe(false);
    }
  });

  it('take no entered secret along: by a save, an update, a test or an import', async () => {
    const { admin, save } = await setUp();
    const other = await OddProvider.start();
    const client = { oauthClientId: 'ours', oauthAuthorizationMode: 'ClientCredentials' };
    const { body: stored } = await save({ ...client, oauthClientSecret: 'entered' }).expect(200);
    const { body: file } = await admin.get('/export').expect(200);
    const key = stored.oauthClientSecretConfigurationKey;
    for (const change of changes(other.url)) {
      await admin.patch(PATH).send(change).expect(400);
      await admin
        .put(PATH)
        .send({ ...stored, ...change })
        .expect(400);
      await admin
        .post('/mcp-servers/test')
        .send({ ...stored, ...change })
        .expect(400);
    }
    file.mcpServers.crm.mcpCatalog.oauthTokenEndpoint = `${other.url}/token`;
    await admin.post('/mcp-servers/import?overwrite=true').send(file).expect(200);
    const { body: imported } = await admin.get(PATH);
    expect(imported.oauthTokenEndpoint).toBe(`${other.url}/token`);
    expect(imported.oauthClientSecretConfigurationKey).not.toBe(key);
    await admin.post(`${PATH}/refresh`);
    expect(other.tokenRequests).toEqual([]);
  });

  it("are read from Gemini CLI's file, and take no configured secret to another provider", async () => {
    const { server, admin } = await setUp();
    const importWith = async (url: string) => {
      const addresses = { authorizationUrl: `${url}/authorize`, tokenUrl: `${url}/token` };
      const oauth = { clientId: 'ours', clientSecret: '$SECRET', ...addresses };
      const mcpServers = { crm: { httpUrl: server.url, oauth } };
      await admin.post('/mcp-servers/import?overwrite=true').send({ mcpServers }).expect(200);
      const { body } = await admin.get(PATH);
      expect(body.oauthAuthorizationEndpoint).toBe(addresses.authorizationUrl);
      expect(body.oauthTokenEndpoint).toBe(addresses.tokenUrl);
      return body.oauthClientSecretConfigurationKey;
    };
    const [first, second] = [await OddProvider.start(), await OddProvider.start()];
    const key = await importWith(first.url);
    expect(await importWith(first.url)).toBe(key);
    expect(await importWith(second.url)).not.toBe(key);
    await admin
      .patch(PATH)
      .send({ oauthTokenEndpoint: `${first.url}/token` })
      .expect(400);
  });

  it('survive an export and an import', async () => {
    const { provider, admin, save } = await setUp();
    const fields = Object.assign({}, ...changes(provider.url));
    await save(fields).expect(200);
    const other = app.tenant().admin;
    await other
      .post('/mcp-servers/import')
      .send((await admin.get('/export')).body)
      .expect(200);
    expect((await other.get(PATH)).body).toMatchObject(fields);
  });

  it.each([
    ['oauthIssuer', 'login.test', 'whole https URL'],
    ['oauthIssuer', 'https://login.test/.well-known/openid-configuration', 'not the address'],
    ['oauthTokenEndpoint', 'http://login.test/token', 'must be https'],
    ['oauthTokenEndpoint', 'https://127.0.0.2/token', 'private address'],
    ['oauthTokenEndpoint', 'https://login.test/token?client_secret=x', 'must not hold'],
    ['oauthAuthorizationEndpoint', 'javascript:alert(1)', 'whole https URL'],
    ['oauthResource', true, 'false to send no resource'],
    ['oauthResource', 'my api', 'must be a URI'],
    ['oauthResource', 'https://other.test/mcp', "endpoint's origin"],
  ])('refuse %s: %s', async (field, value, words) => {
    const { save } = await setUp();
    const { body } = await save({ [field]: value }).expect(400);
    expect(body.errors).toEqual([{ field, message: expect.stringContaining(words) }]);
  });

  it("are the host's to set on a connector", async () => {
    const { provider, server, endpoints } = await setUp();
    provider.documents = {};
    const oauthResource = 'https://api.test/';
    const connector = { name: 'crm', endpoint: server.url, installed: true, oauthEnabled: true };
    const host = await startOAuthApp({
      connectors: [{ ...connector, ...endpoints, oauthResource }],
    });
    try {
      const { admin } = host.tenant();
      expect((await signIn(admin, 'crm')).get('resource')).toBe(oauthResource);
      for (const change of changes(`${provider.url}/other`))
        expect((await admin.patch(PATH).send(change)).body.code).toBe('connector_locked');
    } finally {
      await host.close();
    }
  });
});
