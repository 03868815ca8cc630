import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { PLATFORMS } from '../support/app';
import {
  Browser,
  accountOf,
  beginSignIn,
  signIn,
  type OAuthApp,
  startOAuthApp,
  startProtected,
  untilReady,
} from '../support/oauth';

describe.each(PLATFORMS)('signing in on %s', (platform) => {
  let app: OAuthApp;

  beforeAll(
    async () => void (app = await startOAuthApp({}, { platform, toBaseUri: (url) => `${url}/` })),
  );
  afterAll(() => app.close());

  async function setUp(tenantId?: string) {
    const { issuer, server } = await startProtected();
    const tenant = app.tenant(tenantId);
    const status = await tenant.register('crm', server, { oauthEnabled: true });
    const isConnected = async () =>
      (await tenant.admin.get('/mcp-servers/crm/oauth')).body.connected;
    return { issuer, server, tenant, status, isConnected };
  }

  /** The two addresses that the confirmation page's buttons post to. */
  function buttonsOf(page: string, callback: URL) {
    const [cancel = '', accept = ''] = [...page.matchAll(/action="([^"]+)"/g)].map(
      ([, action = '']) => new URL(action.replaceAll('&#38;', '&'), callback).href,
    );
    return { cancel, accept };
  }

  it('needs only oauthEnabled, and never prompts by itself', async () => {
    const { issuer, server, tenant, status } = await setUp();
    expect(status.state).toBe('needs_authorization');
    expect(status.error).toBe('"crm" needs a sign-in. An admin has to connect it first.');
    expect(issuer.requests).toEqual([]);

    const { browser, callback, asked, started } = await beginSignIn(tenant.admin, 'crm');
    expect(Object.keys(started.body)).toEqual(['authorizationUri', 'state']);
    expect(started.get('Set-Cookie')?.join()).toMatch(
      /Max-Age=600; Path=\/; HttpOnly; SameSite=Lax$/,
    );
    expect(Object.fromEntries(asked)).toMatchObject({
      state: started.body.state,
      code_challenge_method: 'S256',
      redirect_uri: `${app.publicUrl}/mcp/api/mcp-servers/crm/oauth/callback`,
      resource: server.url,
      scope: 'read offline_access',
    });
    const page = await browser.open(callback);
    expect(page.status).toBe(200);
    expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
    expect(page.headers.get('referrer-policy')).toBe('no-referrer');

    await untilReady(tenant.admin, 'crm');
    expect(accountOf(await tenant.call('crm_whoami'))).toBe('alice');
    expect((await tenant.as('reader').get('/mcp-servers/crm/oauth')).body).toMatchObject({
      connected: true,
      connectedBy: 'admin',
      issuer: issuer.url,
    });
    const { body } = await tenant.admin.get('/audit?action=oauth.connected');
    expect(body.items).toMatchObject([{ userId: 'admin', target: 'crm' }]);
  });

  it('takes a state once, also from callbacks that arrive together', async () => {
    const { issuer, tenant } = await setUp();
    const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
    const pages = await Promise.all([1, 2, 3].map(() => browser.open(callback)));
    expect(pages.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 400, 400]);
    expect(issuer.tokenRequests).toEqual(['authorization_code']);
  });

  it('keeps a state for ten minutes and no longer', async () => {
    const { issuer, tenant } = await setUp();
    const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
    const [{ minutes }] = await app.sql(
      `UPDATE mcp.oauth_flows SET expires_at = expires_at - interval '10 minutes' WHERE tenant_id = $1
       RETURNING round(10 + extract(epoch FROM expires_at - now()) / 60)::int AS minutes`,
      [tenant.id],
    );
    expect(minutes).toBe(10);
    expect((await browser.open(callback)).text).toContain('over ten minutes old');
    expect(issuer.tokenRequests).toEqual([]);
  });

  it.each<[string, (callback: URL) => void]>([
    ['another iss', (url) => url.searchParams.set('iss', `${url.searchParams.get('iss')}/`)],
    ['no iss', (url) => url.searchParams.delete('iss')],
    ['no state', (url) => url.searchParams.delete('state')],
    ['a state with NUL', (url) => url.searchParams.set('state', '\0')],
    ['no code', (url) => url.searchParams.delete('code')],
    ["another server's name", (url) => (url.pathname = url.pathname.replace('crm', 'erp'))],
  ])('sends no code after a callback with %s', async (_, spoil) => {
    const { issuer, tenant } = await setUp();
    const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
    spoil(callback);
    expect((await browser.open(callback)).status).toBe(400);
    expect(issuer.tokenRequests).toEqual([]);
  });

  it("shows the issuer's error as text, and another issuer's not at all", async () => {
    const { tenant } = await setUp();
    const pageWith = async (fields: Record<string, string>) => {
      const { browser, callback } = await beginSignIn(tenant.admin, 'crm');
      for (const [name, value] of Object.entries(fields)) callback.searchParams.set(name, value);
      return (await browser.open(callback)).text;
    };
    const error = { error: 'access_denied', error_description: '<script>x</script>' };
    expect(await pageWith(error)).toContain('access_denied &#60;script&#62;x');
    expect(await pageWith({ ...error, iss: 'other' })).not.toContain('access_denied');
  });

  it('asks any other browser to confirm, and shows who gets access', async () => {
    const { issuer, server, tenant, isConnected } = await setUp(`<i>${platform}`);
    const { callback, started } = await beginSignIn(tenant.as('admin', '"><b>mallory'), 'crm');
    const other = new Browser();
    other.keep(['mcp_oauth_crm=guess']);
    const { text } = await other.open(callback);
    for (const shown of ['&#60;i&#62;', '&#34;&#62;&#60;b&#62;mallory', 'crm', server.url]) {
      expect(text).toContain(shown);
    }
    expect(text).not.toMatch(/<[ib]>/);
    expect(issuer.tokenRequests).toEqual([]);

    const { accept } = buttonsOf(text, callback);
    const withState = new URL(`confirm?answer=accept&confirmation=${started.body.state}`, callback);
    expect((await other.open(withState, 'POST')).status).toBe(400);
    expect((await other.open(callback)).status).toBe(400);
    expect((await other.open(accept)).status).toBe(404);
    expect(await isConnected()).toBe(false);

    expect((await other.open(accept, 'POST')).text).toContain('<h1>Connected');
    expect(await isConnected()).toBe(true);
    expect((await other.open(accept, 'POST')).status).toBe(400);
  });

  it('gives no access once the other browser has cancelled', async () => {
    const { issuer, tenant } = await setUp();
    const { callback } = await beginSignIn(tenant.admin, 'crm');
    const other = new Browser();
    const { accept, cancel } = buttonsOf((await other.open(callback)).text, callback);
    expect((await other.open(cancel, 'POST')).text).toContain('No access was given');
    expect((await other.open(accept, 'POST')).status).toBe(400);
    expect(issuer.tokenRequests).toEqual([]);
  });

  it("leaves the tenant's sign-in to its admins", async () => {
    const { tenant } = await setUp();
    await tenant.as('operator').post('/mcp-servers/crm/oauth/start').expect(403);
    await tenant.as('operator').delete('/mcp-servers/crm/oauth').expect(403);
    await app.api().post('/mcp-servers/crm/oauth/start').expect(401);
    const stranger = app.tenant().admin;
    await stranger.post('/mcp-servers/crm/oauth/start').expect(404);
    await stranger.get('/mcp-servers/crm/oauth').expect(404);
    await stranger.delete('/mcp-servers/crm/oauth').expect(404);
  });

  it('revokes upstream on disconnect, and drops the tools and open sign-ins', async () => {
    const { issuer, tenant, isConnected } = await setUp();
    await signIn(tenant.admin, 'crm');
    const unfinished = await beginSignIn(tenant.admin, 'crm');
    await tenant.admin.delete('/mcp-servers/crm/oauth').expect(204);

    expect(issuer.secrets).toHaveLength(2);
    expect(await issuer.valid(issuer.secrets)).toEqual([]);
    expect(await tenant.toolNames()).toEqual([]);
    expect(await isConnected()).toBe(false);
    await expect.poll(() => tenant.status('crm')).toMatchObject({ state: 'needs_authorization' });
    expect((await unfinished.browser.open(unfinished.callback)).status).toBe(400);
    await tenant.admin.delete('/mcp-servers/crm/oauth').expect(204);
  });
});
