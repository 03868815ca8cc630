import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../support/app';
import {
  Browser,
  beginSignIn,
  signIn,
  type OAuthApp,
  startOAuthApp,
  startProtected,
} from '../support/oauth';

const TOKEN = 'planted0123456789abcdefXYZ';
const PER_USER = { oauthEnabled: true, oauthGrantOwner: 'User' };

let app: OAuthApp;
beforeAll(async () => void (app = await startOAuthApp()));
afterAll(() => app.close());

it('refuses what a route would ignore, and keeps the sign-in', async () => {
  const { server } = await startProtected();
  const tenant = app.tenant();
  await tenant.register('s', server, PER_USER);
  await signIn(tenant.admin, 's');
  const path = '/mcp-servers/s/oauth';
  const refused = [
    [await tenant.admin.post(`${path}/start`).send({ scopes: 'write' }), 'scopes'],
    [await tenant.admin.post(`${path}/start`).send([1]), 'body'],
    [await tenant.admin.post(`${path}/start?userId=ann`), 'userId'],
    [await tenant.admin.get(`${path}?userId=ann`), 'userId'],
    [await tenant.admin.delete(path).send({ userId: 'ann' }), 'userId'],
    [await tenant.admin.delete(`${path}?userId=`), 'userId'],
    [await tenant.admin.delete(`${path}?all`), 'all'],
  ];
  for (const [{ body }, field] of refused) {
    expect(body).toMatchObject({ status: 400, errors: [{ field }] });
  }
  expect((await tenant.admin.get(path)).body.connected).toBe(true);
  await tenant.admin.post(`${path}/start`).send({}).expect(200);
});

it('shows no token of the endpoint on the pages of a sign-in', async () => {
  const { server } = await startProtected();
  const tenant = app.tenant();
  await tenant.register('s', { url: `${server.url}?u=${TOKEN}` }, PER_USER);
  const { callback } = await beginSignIn(tenant.as('agent'), 's');
  const { text } = await new Browser().open(callback);
  expect(text).toContain('/mcp?u=***');
  expect(text).not.toContain('planted');
});

it('shows none in an error that names an OAuth address', async () => {
  const server = await startServer();
  const metadata = `http://${server.host}/.well-known/oauth-protected-resource/${TOKEN}/mcp`;
  server.failWith(401, {
    headers: { 'www-authenticate': `Bearer resource_metadata="${metadata}"` },
  });
  const tenant = app.tenant();
  const remote = { url: `http://${server.host}/${TOKEN}/mcp` };
  await tenant.register('s', remote, PER_USER);
  const { body } = await tenant.as('agent').post('/mcp-servers/s/oauth/start');
  expect(body.detail).toContain('/[redacted]/mcp');

  const { error } = await tenant.register('machine', remote, {
    oauthEnabled: true,
    oauthAuthorizationMode: 'ClientCredentials',
    oauthClientId: 'client',
    oauthClientSecretConfigurationKey: `Tracon:McpSecrets:${tenant.id}:Secret`,
  });
  expect(error).toContain('/[redacted]/mcp');
  expect(app.logs.join()).not.toContain('planted');
});
