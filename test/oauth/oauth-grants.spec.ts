import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  accountOf,
  beginSignIn,
  signIn,
  type OAuthApp,
  startOAuthApp,
  startIssuer,
  startProtected,
} from '../support/oauth';

let app: OAuthApp;

beforeAll(async () => void (app = await startOAuthApp()));
afterAll(() => app.close());

async function setUp(fields: object = {}) {
  const { issuer, server } = await startProtected();
  const tenant = app.tenant();
  await tenant.register('crm', server, { oauthEnabled: true, ...fields });
  const owners = async () => {
    const sql = 'SELECT owner FROM mcp.oauth_grants WHERE tenant_id = $1 ORDER BY 1';
    return (await app.sql(sql, [tenant.id])).map(({ owner }) => owner);
  };
  return { issuer, server, tenant, owners, whoami: () => tenant.call('crm_whoami') };
}

async function signedIn() {
  const scene = await setUp();
  await signIn(scene.tenant.admin, 'crm');
  return scene;
}

describe('a per-user server', () => {
  async function withTwoUsers() {
    const scene = await setUp({ oauthGrantOwner: 'User' });
    const [ann, bob] = [scene.tenant.as('agent', 'ann'), scene.tenant.as('agent', 'bob')];
    await signIn(ann, 'crm', 'ann');
    await signIn(bob, 'crm', 'bob');
    return { ...scene, ann, bob };
  }
  type Api = Awaited<ReturnType<typeof withTwoUsers>>['ann'];
  const call = (api: Api, tool: string) => api.post(`/tools/crm_${tool}/call`).send({});
  const toolsOf = async (api: Api) =>
    (await api.get('/tools')).body.map(({ name }: { name: string }) => name).sort();

  it('gives each user their own tools and results', async () => {
    const { issuer, tenant, ann, bob } = await withTwoUsers();
    expect(await toolsOf(ann)).toEqual(['crm_leak', 'crm_of_ann', 'crm_whoami']);
    expect(await toolsOf(bob)).toEqual(['crm_leak', 'crm_of_bob', 'crm_whoami']);
    expect(await tenant.toolNames()).toEqual([]);
    await call(ann, 'of_bob').expect(404);
    expect(issuer.registrations).toBe(1);

    await issuer.revoke(issuer.accessTokens);
    const users = Array.from({ length: 40 }, (_, index) => (index % 2 ? 'ann' : 'bob'));
    const answers = await Promise.all(users.map((user) => call({ ann, bob }[user], 'whoami')));
    expect(answers.map(accountOf)).toEqual(users);
    expect(issuer.refreshes).toBe(2);
  });

  it('tells a user who has not connected how to', async () => {
    const { tenant } = await withTwoUsers();
    const cy = tenant.as('agent', 'cy');
    const { body } = await call(cy, 'whoami');
    expect(body.code).toBe('authorization_required');
    expect(body.detail).toMatch(/Connect your own account first\.$/);
    expect((await cy.get('/mcp-servers/crm')).body.status.state).toBe('needs_authorization');
    expect((await cy.get('/mcp-servers/crm/oauth')).body.connected).toBe(false);
    await tenant.as('reader', 'cy').post('/mcp-servers/crm/oauth/start').expect(403);
  });

  it('shows no token in a row, a log or a response, even when the server echoes it', async () => {
    const { issuer, tenant, ann, bob } = await withTwoUsers();
    await issuer.revoke(issuer.accessTokens);
    const responses = [await call(ann, 'leak'), await call(bob, 'leak')];
    expect(responses[0]?.text).toContain('I was sent [redacted]');
    for (const path of ['/mcp-servers', '/mcp-servers/crm/oauth', '/tools', '/calls', '/audit']) {
      responses.push(await tenant.as('admin', 'ann').get(path).expect(200));
    }
    const { started } = await beginSignIn(ann, 'crm');

    const seen = [await app.dump(), ...app.logs, ...responses.map(({ text }) => text)].join();
    expect(issuer.secrets).toHaveLength(8);
    for (const secret of [...issuer.secrets, started.body.state])
      expect(seen).not.toContain(secret);
  });

  it("cannot use one user's ciphertext as another's", async () => {
    const { tenant, bob } = await withTwoUsers();
    await app.sql(
      `UPDATE mcp.oauth_grants SET sealed =
         (SELECT sealed FROM mcp.oauth_grants WHERE tenant_id = $1 AND owner = 'ann')
       WHERE tenant_id = $1`,
      [tenant.id],
    );
    await tenant.admin
      .patch('/mcp-servers/crm')
      .send({ headers: { 'X-Reconnect': '1' } })
      .expect(200);
    const status = async () => (await bob.get('/mcp-servers/crm')).body.status;
    await expect
      .poll(status)
      .toMatchObject({ state: 'misconfigured', error: expect.stringMatching(/altered/) });
  });

  it('lets a user disconnect themselves, and only an admin anyone else', async () => {
    const { tenant, ann, bob, owners } = await withTwoUsers();
    await ann.delete('/mcp-servers/crm/oauth?userId=bob').expect(403);
    await ann.delete('/mcp-servers/crm/oauth?all=true').expect(403);
    await tenant.admin.delete('/mcp-servers/crm/oauth?all=maybe').expect(400);
    await ann.delete('/mcp-servers/crm/oauth').expect(204);
    expect(await toolsOf(ann)).toEqual([]);
    expect(accountOf(await call(bob, 'whoami'))).toBe('bob');

    await signIn(ann, 'crm', 'ann');
    await tenant.admin.delete('/mcp-servers/crm/oauth?userId=bob').expect(204);
    expect(await owners()).toEqual(['ann']);
    await tenant.admin.delete('/mcp-servers/crm/oauth?all=TRUE').expect(204);
    expect(await owners()).toEqual([]);
    expect(accountOf(await call(ann, 'whoami'))).toBe('authorization_required');
  });
});

describe('a grant', () => {
  it.each<[string, (endpoint: string) => object]>([
    ['endpoint', (endpoint) => ({ endpoint: `${endpoint}/v2` })],
    ['client', () => ({ oauthClientId: 'another' })],
    ['owner', () => ({ oauthGrantOwner: 'User' })],
    ['use of OAuth', () => ({ oauthEnabled: false })],
  ])('goes, and is revoked, with a change of %s', async (_, change) => {
    const { issuer, server, tenant, owners } = await signedIn();
    const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
    await tenant.admin.patch('/mcp-servers/crm').send(change(server.url)).expect(200);
    expect(await owners()).toEqual([]);
    expect((await browser.open(callback)).status).toBe(400);
    await expect.poll(() => issuer.valid(issuer.secrets)).toEqual([]);
  });

  it('goes, and is revoked, with its server', async () => {
    const { issuer, tenant, owners } = await signedIn();
    await tenant.admin.delete('/mcp-servers/crm').expect(204);
    expect(await owners()).toEqual([]);
    await expect.poll(() => issuer.valid(issuer.secrets)).toEqual([]);
  });

  it('is not stored if the server changes while the code is exchanged', async () => {
    const { issuer, server, tenant, owners } = await setUp();
    const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
    issuer.intercept = async ({ url }) => {
      const endpoint = `${server.url}/v2`;
      if (url === '/token') await tenant.admin.patch('/mcp-servers/crm').send({ endpoint });
      return false;
    };
    expect((await browser.open(callback)).text).toContain('changed or deleted');
    expect(await owners()).toEqual([]);
    expect(issuer.secrets).toHaveLength(2);
    expect(await issuer.valid(issuer.secrets)).toEqual([]);
  });

  it('outlives other changes, and being disabled', async () => {
    const { tenant, whoami } = await signedIn();
    await tenant.admin.patch('/mcp-servers/crm').send({ enabled: false }).expect(200);
    const refused = await tenant.admin.post('/mcp-servers/crm/oauth/start');
    expect(refused.body.code).toBe('server_disabled');
    await tenant.admin.patch('/mcp-servers/crm').send({ enabled: true, oauthScopes: 'write' });
    await expect.poll(async () => accountOf(await whoami())).toBe('alice');
  });

  it('stays while the server names no issuer', async () => {
    const { server, tenant, owners } = await signedIn();
    server.metadata = { authorization_servers: [] };
    await tenant.admin.post('/mcp-servers/crm/oauth/start').expect(200);
    expect(await owners()).toEqual(['']);
  });

  it('goes when the server moves to another issuer, which gets nothing of it', async () => {
    const { issuer, server, tenant, owners, whoami } = await signedIn();
    server.issuer = await startIssuer();
    await issuer.revoke(issuer.accessTokens);
    expect(accountOf(await whoami())).toBe('authorization_required');
    expect(await owners()).toEqual([]);
    expect(server.issuer.requests).toEqual([]);

    await signIn(tenant.admin, 'crm', 'zoe');
    expect(server.issuer.registrations).toBe(1);
    expect(accountOf(await whoami())).toBe('zoe');
  });
});

describe('refreshing', () => {
  it.each<[string, number, object]>([
    ['a 503', 503, {}],
    ['a 500 that claims invalid_grant', 500, { error: 'invalid_grant' }],
    ['temporarily_unavailable', 400, { error: 'temporarily_unavailable' }],
  ])('loses nothing to %s', async (_, status, body) => {
    const { issuer, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    const recover = issuer.fail('/token', status, body);
    expect(accountOf(await whoami())).toBe('server_unreachable');
    recover();
    await expect.poll(async () => accountOf(await whoami())).toBe('alice');
    expect(issuer.tokenRequests).toEqual(['authorization_code', 'refresh_token']);
  });

  it('leaves the token endpoint alone for its Retry-After', async () => {
    const { issuer, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    const recover = issuer.fail('/token', 429, {}, { 'retry-after': '60' });
    await whoami().expect(502);
    recover();
    expect((await whoami()).body.retryAfter).toBeGreaterThan(0);
    expect(issuer.refreshes).toBe(0);
  });

  it('scrubs a refresh token that the issuer echoes', async () => {
    const { issuer, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    issuer.fail('/token', 400, {
      error: 'odd',
      error_description: `got ${issuer.refreshTokens[0]}`,
    });
    expect((await whoami()).body.detail).toContain('odd got [redacted]');
  });

  it('asks for a new sign-in once the issuer has ended the old one', async () => {
    const { issuer, tenant, owners, whoami } = await signedIn();
    await issuer.revoke(issuer.secrets);
    expect(accountOf(await whoami())).toBe('authorization_required');
    expect(await owners()).toEqual([]);
    await expect.poll(() => tenant.status('crm')).toMatchObject({ state: 'needs_authorization' });
    const { body } = await tenant.admin.get('/audit?action=oauth.disconnected');
    expect(body.items).toMatchObject([{ userId: null, details: { reason: 'expired' } }]);
  });

  it('registers again once the issuer has forgotten the client', async () => {
    const { issuer, tenant, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    const recover = issuer.fail('/token', 401, { error: 'invalid_client' });
    expect(accountOf(await whoami())).toBe('authorization_required');
    recover();
    await signIn(tenant.admin, 'crm');
    expect(issuer.registrations).toBe(2);
  });

  it('keeps a rotated token through a moment without the database', async () => {
    const { issuer, tenant, whoami } = await signedIn();
    await app.sql(`
      CREATE SEQUENCE public.writes;
      CREATE FUNCTION public.fail_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF nextval('public.writes') = 1 THEN RAISE too_many_connections; END IF;
        RETURN NEW;
      END $$;
      CREATE TRIGGER outage BEFORE UPDATE OF sealed ON mcp.oauth_grants FOR EACH ROW
        WHEN (NEW.tenant_id = '${tenant.id}') EXECUTE FUNCTION public.fail_once()`);
    await issuer.revoke(issuer.accessTokens);
    expect(accountOf(await whoami())).toBe('alice');
    expect(await app.sql('SELECT last_value::int FROM public.writes')).toEqual([{ last_value: 2 }]);
    expect(issuer.refreshes).toBe(1);
  });

  it('does not bring back a grant that is removed meanwhile', async () => {
    const { issuer, tenant, owners, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    issuer.intercept = async ({ url }) => {
      if (url !== '/token') return false;
      // The old token is not revoked, so that the refresh still succeeds.
      const recover = issuer.fail('/token/revocation', 503);
      await tenant.admin.delete('/mcp-servers/crm/oauth');
      recover();
      return false;
    };
    expect(accountOf(await whoami())).toBe('authorization_required');
    expect(await owners()).toEqual([]);
    expect(issuer.secrets).toHaveLength(4);
    expect(await issuer.valid(issuer.secrets)).toEqual([]);
  });

  it('takes over the lease of a replica that died', async () => {
    const { issuer, tenant, whoami } = await signedIn();
    await issuer.revoke(issuer.accessTokens);
    await app.sql(
      `UPDATE mcp.oauth_grants SET leased_until = now() + interval '300 ms' WHERE tenant_id = $1`,
      [tenant.id],
    );
    expect(accountOf(await whoami())).toBe('alice');
    expect(issuer.refreshes).toBe(1);
  });

  it('stops when the server refuses every token', async () => {
    const { issuer, server, whoami } = await signedIn();
    server.alwaysRefuses = 401;
    for (let calls = 0; calls < 20; calls++) await whoami().expect(409);
    expect(issuer.refreshes).toBeGreaterThan(0);
    expect(issuer.refreshes).toBeLessThanOrEqual(10);
  });
});

describe('a demand for more scope', () => {
  it('is met by the next sign-in, which keeps the scopes before', async () => {
    const { server, tenant, whoami } = await signedIn();
    server.callScope = 'write';
    const { body } = await whoami();
    expect(body).toMatchObject({
      code: 'authorization_required',
      detail: expect.stringMatching(/grants "write"/),
    });
    const status = await tenant.admin.get('/mcp-servers/crm/oauth');
    expect(status.body.missingScopes).toEqual(['write']);

    server.callScope = 'read';
    expect(accountOf(await whoami())).toBe('alice');
    server.callScope = 'write';
    expect((await signIn(tenant.admin, 'crm')).get('scope')).toBe('read write offline_access');
    await expect.poll(async () => accountOf(await whoami())).toBe('alice');
  });

  it('keeps the scopes before, although the challenge no longer names them', async () => {
    const { server, tenant, whoami } = await signedIn();
    server.callScope = server.signInScope = 'write';
    await whoami().expect(409);
    expect((await signIn(tenant.admin, 'crm')).get('scope')).toBe('write read offline_access');
  });

  it('is not asked for twice', async () => {
    const { server, tenant, whoami } = await signedIn();
    server.callScope = 'write';
    server.alwaysRefuses = 403;
    await whoami().expect(409);
    await signIn(tenant.admin, 'crm');
    await expect.poll(async () => (await whoami()).body.detail).toContain('has not helped');
  });
});
