import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestTenant, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, startOAuthApp, startProtected } from '../support/oauth';

/** Calls the server's tool, and returns the request as the server saw it. */
async function sent(tenant: TestTenant, server) {
  const call = async () => (await tenant.call('crm_echo', { message: 'hi' })).status;
  await expect.poll(call).toBe(200);
  return server.requests.findLast(({ message }) => message?.method === 'tools/call');
}

describe.skipIf(NO_BROWSER)('entered keys in the console', () => {
  let app: OAuthApp;
  beforeAll(async () => void (app = await startOAuthApp({ secretStore: 'database' })));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  it('tests and saves a pasted token, and leaves no trace of it', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    server.intercept((exchange) => {
      if (exchange.request.headers.authorization === 'Bearer planted-token') return false;
      exchange.respond(401);
      return true;
    });
    const { page, field, press, follow, shows, noteOf, traces } = await open(
      tenant.caller(),
      'add-server',
    );
    await field('Name').fill('..');
    await field('Endpoint').fill(server.url);
    await press('Save');
    await shows('Must be 1 to 40 letters');
    await field('Name').fill('crm');
    await field('Require approval').uncheck();
    expect(await page.getByRole('button', { name: 'Add secret header' }).isVisible()).toBe(false);
    await press('Test connection');
    await shows('Enter the key that it takes, or turn on "Use OAuth"');

    await press('Add API key');
    await press('Test connection');
    await expect.poll(() => noteOf('Key')).toBe('Enter the key.');
    expect(await field('Key').getAttribute('type')).toBe('password');
    await field('Key').fill('planted-\u{1f511}');
    await press('Test connection');
    await expect.poll(() => noteOf('Key')).toBe('Must be one line of printable Latin-1 text.');
    await field('Key').fill(' planted-token ');
    await press('Add key in the address');
    await field('Parameter').fill('apiKey');
    await field('Key').last().fill('planted-query');
    await press('Test connection');
    await shows('Connected, and found 1 tool');
    await expectAccessible(page, 'new keys');
    await press('Save');
    await shows('Header Authorization');
    await shows('Ready');
    await expectAccessible(page, 'server with entered keys');
    expect((await sent(tenant, server)).path).toBe('/mcp?apiKey=planted-query');

    const hidden = /planted-|:Entered:/;
    expect(await traces()).not.toMatch(hidden);
    await follow('Edit');
    await shows('Authorization\nEntered');
    expect(await traces()).not.toMatch(hidden);
    await follow('Activity');
    await follow('Audit trail');
    await page.getByRole('row').filter({ hasText: 'server.created' }).locator('summary').click();
    await shows('Authorization: entered');
    expect(await traces()).not.toMatch(hidden);
  });

  it('keeps, replaces and removes a key, and asks for it again at another origin', async () => {
    const tenant = app.tenant();
    const [first, second] = [await startServer(), await startServer()];
    const keys = { secretHeaders: { 'X-Api-Key': 'key-one' }, secretQuery: { token: 'in-query' } };
    await tenant.register('crm', first, keys);
    const { page, field, press, follow, shows, noteOf } = await open(
      tenant.caller(),
      'edit-server/crm',
    );
    const pressOn = (label: string, name: string) =>
      field(`Stored: ${label}`).getByRole('button', { name }).click();
    const save = () => press('Save').then(() => shows('Overview'));

    await field('Description').fill('Ours');
    await press('Test connection');
    await shows('Connected, and found 1 tool');
    expect(first.requests.at(-1)?.headers['x-api-key']).toBe('key-one');
    await expectAccessible(page, 'stored keys');
    await save();
    expect(await sent(tenant, first)).toMatchObject({
      path: '/mcp?token=in-query',
      headers: { 'x-api-key': 'key-one' },
    });

    await follow('Edit');
    await pressOn('X-Api-Key', 'Replace');
    await page.keyboard.type('key-two');
    await pressOn('token', 'Remove');
    await tenant.admin.patch('/mcp-servers/crm').send({ description: 'Theirs' }).expect(200);
    await press('Save');
    await press('Load their version');
    await expect.poll(() => field('Description').inputValue()).toBe('Theirs');
    await save();
    expect(await sent(tenant, first)).toMatchObject({
      path: '/mcp',
      headers: { 'x-api-key': 'key-two' },
    });

    await follow('Edit');
    await field('Endpoint').fill(second.url);
    await shows('The stored key goes only to the old address.');
    await press('Test connection');
    await expect.poll(() => noteOf('X-Api-Key')).toBe('Enter the key again.');
    expect(second.requests).toEqual([]);
    await field('X-Api-Key').fill('key-three');
    await save();
    expect((await sent(tenant, second)).headers['x-api-key']).toBe('key-three');
  });

  it('removes one key on a double-click, and not the one that slides under the pointer', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', await startServer(), {
      secretHeaders: { 'X-A': 'a', 'X-B': 'b' },
    });
    const { field, press, shows } = await open(tenant.caller(), 'edit-server/crm');
    await field('Stored: X-A').getByRole('button', { name: 'Remove' }).dblclick({ delay: 100 });
    await press('Save');
    await shows('Overview');
    const { body } = await tenant.admin.get('/mcp-servers/crm');
    expect(Object.keys(body.headerConfigurationKeys)).toEqual(['X-B']);
  });

  it('tells of a save that fails after its dialog was closed', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', await startServer(), { userHeaders: ['X-Api-Key'] });
    const { page, field, press, confirm } = await open(tenant.caller('agent'), 'servers/crm');
    await press('Enter your key');
    await field('Key').fill('planted');
    // The save fails in the very frame in which the dialog leaves the page.
    await page.evaluate(() => {
      window.fetch = () =>
        new Promise((_resolve, reject) => {
          const failOnceClosed = () => document.querySelector('dialog') || reject(new TypeError());
          new MutationObserver(failOnceClosed).observe(document, {
            childList: true,
            subtree: true,
          });
        });
    });
    await confirm('Save');
    await confirm('Cancel');
    await page.locator('.toasts').getByText('The catalog cannot be reached.').waitFor();
  });

  it('takes a client secret, keeps it, and asks again for another client', async () => {
    const tenant = app.tenant();
    const client = { grant_types: ['client_credentials'], response_types: [] };
    const { server } = await startProtected([
      { ...client, client_id: 'robot', client_secret: 'planted-secret' },
    ]);
    const { page, field, press, follow, shows, noteOf, traces } = await open(
      tenant.caller(),
      'add-server',
    );
    await field('Name').fill('crm');
    await field('Endpoint').fill(server.url);
    await field('Use OAuth').check();
    await field('Flow').selectOption('ClientCredentials');
    await field('Client ID').fill('robot');
    await press('Save');
    await expect.poll(() => noteOf('Client secret')).toContain('or a private key is required');
    await field('Client secret').fill('planted-secret');
    await press('Save');
    await shows('Ready');
    await shows('OAuth client secret');

    await follow('Edit');
    await shows('Client secret\nEntered');
    expect(await traces()).not.toMatch(/planted-|:Entered:/);
    await field('Client ID').fill('other');
    await shows('The stored secret is only for the old endpoint, provider and client ID.');
    await page.getByText('Advanced: configuration keys').click();
    await expectAccessible(page, 'client secret');
    await field('Client ID').fill('robot');
    await page.getByText('Provider settings').click();
    await field('Resource').fill('false');
    await shows('The stored secret is only for the old endpoint, provider and client ID.');
    await expectAccessible(page, 'provider settings');
    await field('Resource').fill('');
    await field('Description').fill('Ours');
    await press('Save');
    await shows('Overview');
    await press('Refresh');
    await page.getByText('Refreshed:').waitFor();
  });

  it('offers to enter a missing key, on the page and in the report of an import', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    const headers = { Authorization: 'Bearer from-the-file' };
    const mcpServers = { crm: { url: server.url, headers }, wiki: { url: server.url, headers } };
    const { page, go, field, press, confirm, shows, traces } = await open(
      tenant.caller(),
      'import',
    );
    const lastKey = () => server.requests.at(-1)?.headers.authorization;
    await field('Or paste its text').fill(JSON.stringify({ mcpServers }));
    await press('Preview');
    await shows('You can enter the key after the import.');
    await press('Import 2 servers');
    await press('Enter the key');
    await field('Key').fill('planted-wiki');
    await page.keyboard.press('Escape');
    await expectAccessible(page, 'key dialog');
    await confirm('Save');
    await shows('Entered\nHeader Authorization');
    await expect.poll(lastKey).toBe('Bearer planted-wiki');
    await expectAccessible(page, 'import report');

    await go('servers/crm');
    await shows('Misconfigured');
    await press('Enter the key');
    await field('Key').fill('planted-crm');
    await field('Put "Bearer" before it').uncheck();
    await confirm('Save');
    await shows('Ready');
    expect(lastKey()).toBe('planted-crm');
    expect(await traces()).not.toMatch(/planted-|:Entered:/);
  });

  it('sends no key to an address that was put in after the dialog opened', async () => {
    const tenant = app.tenant();
    const [first, second] = [await startServer(), await startServer()];
    await tenant.register('crm', first, { userHeaders: ['X-Api-Key'] });
    const { field, press, confirm, shows } = await open(tenant.caller('agent'), 'servers/crm');
    await press('Enter your key');
    await field('Key').fill('planted');
    await tenant.admin.patch('/mcp-servers/crm').send({ endpoint: second.url }).expect(200);
    await shows(second.url);
    await confirm('Save');
    await shows('someone has just moved crm to another address');
    const { body } = await tenant.as('agent').get('/mcp-servers/crm/credentials');
    expect(body.set).toBe(false);
  });

  it('lets each user enter and remove a key of their own, and tells of it in the audit trail', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    const admin = await open(tenant.caller(), 'add-server');
    await admin.field('Name').fill('crm');
    await admin.field('Endpoint').fill(server.url);
    await admin.field('Headers that each user fills in').fill('X-Api-Key, X-Account');
    await admin.field('Require approval').uncheck();
    await admin.press('Test connection');
    await admin.shows("A test cannot use a user's own key");
    await admin.press('Save');
    await admin.shows('Needs a key');

    const { page, field, press, confirm, shows, traces } = await open(
      tenant.caller('agent'),
      'servers/crm',
    );
    await shows('Not entered');
    await expectAccessible(page, 'your key');
    await press('Enter your key');
    await field('X-Api-Key').fill('planted-key');
    await field('X-Account').fill('planted-account');
    await confirm('Save');
    await shows('Ready');
    expect(await traces()).not.toContain('planted-');
    expect((await sent(tenant, server)).headers).toMatchObject({
      'x-api-key': 'planted-key',
      'x-account': 'planted-account',
    });
    await press('Remove your key');
    await confirm('Remove your key');
    await shows('Needs a key');

    const ada = tenant.as('agent', 'ada');
    const headers = { 'X-Api-Key': 'her-key', 'X-Account': 'her-account' };
    await ada.put('/mcp-servers/crm/credentials').send({ headers }).expect(200);
    await tenant.admin.delete('/mcp-servers/crm/credentials?userId=ada').expect(204);
    await admin.go('activity/audit');
    await admin.shows('agent entered their own key for crm (X-Api-Key, X-Account)');
    await admin.shows('agent removed their own key for crm');
    await admin.shows('admin removed the key of ada for crm');
    await expectAccessible(admin.page, 'audit of keys');
  });

  it('limits a server to users and groups, and tells an admin who is left out', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', await startServer());
    const { page, field, press, follow, shows } = await open(tenant.caller(), 'edit-server/crm');
    const access = async () => (await tenant.admin.get('/mcp-servers/crm')).body.access;
    await field('Who can use it').selectOption('named');
    await shows('Nobody is named yet');
    await field('Users').fill(' ada, grace \r\n');
    await field('Groups').fill('sales\ncn=eu,ou=teams');
    await press('Save');
    await shows('Only those named here');
    await shows('You manage this server, but cannot use it');
    await expectAccessible(page, 'not named');
    const groups = ['sales', 'cn=eu,ou=teams'];
    expect(await access()).toEqual({ users: ['ada', 'grace'], groups });

    const member = await open(
      { ...tenant.caller('agent'), groups: ['sales'] },
      'servers/crm/tools',
    );
    await member.shows('crm_echo');
    await (await open(tenant.caller('agent'), 'servers')).shows('No servers yet');

    await follow('Edit');
    await press('Add me');
    await press('Save');
    await shows('Overview');
    expect(await access()).toEqual({ users: ['ada', 'grace', 'admin'], groups });
    await follow('Edit');
    await field('Who can use it').selectOption('everyone');
    await press('Save');
    await expect.poll(access).toBeNull();
  });
});
