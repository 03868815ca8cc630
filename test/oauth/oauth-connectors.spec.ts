import { describe, expect, it, onTestFinished } from 'vitest';
import { MemoryStore, callAs, everythingReadable, toolsOf } from '../support/connectors';
import {
  Browser,
  accountOf,
  signIn,
  startOAuthApp,
  startProtected,
  untilReady,
} from '../support/oauth';

const SECRET = 'planted-client-secret-7Hq2';
const ROBOT = {
  client_id: 'robot',
  client_secret: SECRET,
  grant_types: ['client_credentials'],
  response_types: [],
};
const MACHINE = {
  oauthEnabled: true,
  oauthAuthorizationMode: 'ClientCredentials',
  oauthClientId: 'robot',
};

async function start(options = {}) {
  const app = await startOAuthApp(options);
  onTestFinished(app.close);
  return app;
}

const connector = (server, fields) => ({
  connectors: [
    { name: 'crm', endpoint: server.url, installed: true, requiresApproval: false, ...fields },
  ],
});

it("gets one token with the host's client for all tenants of a connector", async () => {
  const { issuer, server } = await startProtected([ROBOT]);
  const app = await start({
    ...connector(server, {
      ...MACHINE,
      oauthClientSecretConfigurationKey: 'Tracon:McpConnectors:crm:Secret',
    }),
    secretResolver: { resolve: () => SECRET },
  });
  for (const tenant of [app.tenant(), app.tenant()]) {
    await untilReady(tenant.admin, 'crm');
    expect(accountOf(await tenant.call('crm_whoami'))).toBe('robot');
    await tenant.admin.delete('/mcp-servers/crm/oauth?all=true').expect(204);
    const { answers, kept } = await everythingReadable(app, tenant.admin, 'crm');
    expect(answers + kept).not.toContain(SECRET);
    expect(answers).not.toContain('McpConnectors');
  }
  expect(issuer.tokenRequests).toEqual(['client_credentials']);
});

it.each(['Tenant', 'User'])(
  'keeps the sign-ins to a connector apart, with the grant owner %s',
  async (oauthGrantOwner) => {
    const { server } = await startProtected();
    const app = await start(connector(server, { oauthEnabled: true, oauthGrantOwner }));
    const [acme, other] = [app.tenant(), app.tenant()];
    expect((await acme.admin.get('/connectors')).body).toMatchObject([
      { signIn: oauthGrantOwner, status: { state: 'needs_authorization' } },
    ]);

    await signIn(acme.admin, 'crm', 'alice');
    const refused = (await callAs(other.admin, 'crm_whoami').expect(409)).body.detail;
    expect(refused).toMatch(/connect (it|your own account) first/i);
    expect(refused).not.toMatch(/console|POST|oauth\//);
    await signIn(other.admin, 'crm', 'bob');
    for (const [tenant, account] of [
      [acme, 'alice'],
      [other, 'bob'],
    ])
      expect(accountOf(await callAs(tenant.admin, 'crm_whoami'))).toBe(account);
    expect((await toolsOf(acme.as('agent'))).length > 0).toBe(oauthGrantOwner === 'Tenant');
  },
);

it('uses an entered client secret, and only for the client and endpoint that it was entered for', async () => {
  const { server } = await startProtected([ROBOT]);
  const app = await start({ secretStore: new MemoryStore() });
  const tenant = app.tenant();
  const tested = await tenant.admin
    .post('/mcp-servers/test')
    .send({ endpoint: server.url, ...MACHINE, oauthClientSecret: SECRET });
  expect(tested.body.state).toBe('ready');
  await tenant.register('crm', server, { ...MACHINE, oauthClientSecret: ` ${SECRET}\n` });
  expect(accountOf(await tenant.call('crm_whoami'))).toBe('robot');

  for (const fields of [{ oauthClientId: 'other' }, { endpoint: `${server.url}/other` }]) {
    const { body } = await tenant.admin.patch('/mcp-servers/crm').send(fields).expect(400);
    expect(body.detail).toContain('enter the key again');
  }
  const { answers, kept } = await everythingReadable(app, tenant.admin, 'crm');
  expect(answers + kept).not.toContain(SECRET);
});

it('revokes a sign-in with the entered client secret before that is removed', async () => {
  const store = new MemoryStore();
  const app = await start({ secretStore: store });
  const redirect_uris = [`${app.publicUrl}/mcp/api/mcp-servers/crm/oauth/callback`];
  const { issuer, server } = await startProtected([
    { client_id: 'app', client_secret: SECRET, redirect_uris },
  ]);
  const tenant = app.tenant();
  await tenant.register('crm', server, {
    oauthEnabled: true,
    oauthClientId: 'app',
    oauthClientSecret: SECRET,
  });
  await signIn(tenant.admin, 'crm');

  await tenant.admin.delete('/mcp-servers/crm').expect(204);
  expect([await issuer.valid(issuer.accessTokens), store.held]).toEqual([[], []]);
});

describe('returnTo', () => {
  const SITE = 'https://app.example.com';

  async function setUp() {
    const [{ issuer, server }, app] = [
      await startProtected(),
      await start({ allowedOrigins: [SITE] }),
    ];
    const tenant = app.tenant();
    await tenant.register('crm', server, { oauthEnabled: true });
    const ask = (returnTo) => tenant.admin.post('/mcp-servers/crm/oauth/start').send({ returnTo });
    const begin = async (returnTo) => {
      const started = await ask(returnTo).expect(200);
      const browser = new Browser();
      browser.keep(started.get('Set-Cookie'));
      return { browser, callback: await browser.authorize(started.body.authorizationUri) };
    };
    return { app, issuer, ask, begin };
  }
  const locationOf = ({ status, headers }) => status === 303 && headers.get('location');

  it('takes the browser back with the outcome', async () => {
    const { app, issuer, begin } = await setUp();
    const connected = await begin('/settings?tab=2&error=old#top');
    expect(locationOf(await connected.browser.open(connected.callback))).toBe(
      `${app.publicUrl}/settings?tab=2&oauth=connected&server=crm#top`,
    );

    const declined = await begin(`${SITE}/c`);
    declined.callback.searchParams.delete('code');
    declined.callback.searchParams.set('error', 'access_denied');
    expect(locationOf(await declined.browser.open(declined.callback))).toBe(
      `${SITE}/c?oauth=declined&server=crm`,
    );

    const failed = await begin(`${SITE}/c`);
    issuer.fail('/token', 400, { error: 'invalid_grant', error_description: '<script>' });
    expect(locationOf(await failed.browser.open(failed.callback))).toBe(
      `${SITE}/c?oauth=failed&server=crm&error=oauth_failed`,
    );
  });

  it('still asks another browser to confirm first', async () => {
    const { callback } = await (await setUp()).begin(`${SITE}/c`);
    const other = new Browser();
    const page = await other.open(callback);
    expect(page.headers.get('content-security-policy')).toContain(`form-action 'self' ${SITE};`);
    const accept = /formaction="([^"]+)"/.exec(page.text)[1].replaceAll('&#38;', '&');
    expect(locationOf(await other.open(new URL(accept, callback), 'POST'))).toBe(
      `${SITE}/c?oauth=connected&server=crm`,
    );
  });

  it('leads to no other origin', async () => {
    const { ask } = await setUp();
    const evil = 'evil.example.com';
    for (const returnTo of [
      `https://${evil}`,
      `//${evil}`,
      `/\\${evil}`,
      `/\t/${evil}`,
      `${SITE}.${evil}`,
      `${SITE}@${evil}`,
      `https://me@app.example.com`,
      'http://app.example.com',
      'javascript:alert(1)',
      'settings',
      '',
      7,
    ]) {
      expect((await ask(returnTo).expect(400)).body.errors, String(returnTo)).toMatchObject([
        { field: 'returnTo' },
      ]);
    }
  });
});
