import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, signIn, startOAuthApp, startProtected, untilReady } from '../support/oauth';

describe.skipIf(NO_BROWSER)('what the console says and asks about servers', () => {
  let app: OAuthApp;
  const secretResolver = {
    resolve: (key: string) => (key.endsWith(':Token') ? 'Bearer planted' : undefined),
    variableFor: (key: string) => key.replaceAll(':', '__'),
  };
  beforeAll(
    async () => void (app = await startOAuthApp({ secretResolver, personalServers: true })),
  );
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  it('says which servers a refresh did not reach, and that a deleted one is gone', async () => {
    const tenant = app.tenant();
    const down = await startServer();
    await tenant.register('up', await startServer());
    await tenant.register('down', down);
    await down.stop();
    const { page, go, press, shows } = await open(tenant.caller());
    await press('Refresh all');
    await page.getByText('Not refreshed: down.').waitFor();
    await go('servers/down');
    await page.reload();
    await press('Refresh');
    await page.getByText('Not refreshed: down.').waitFor();

    await go('servers/up');
    await shows('Ready');
    await tenant.admin.delete('/mcp-servers/up').expect(204);
    await shows('Not found');
    await expect.poll(() => page.locator('main').innerText()).not.toContain('Ready');
  });

  it('asks before a link, the back button or a closed tab discards typing', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer());
    const { page, go, field, follow, press, confirm, shows } = await open(tenant.caller());
    const heading = () => page.locator('h1').innerText();
    await go('edit-server/notes');
    await field('Description').waitFor();
    await follow('Toolsets');
    await expect.poll(heading).toBe('Toolsets');

    await page.goBack();
    await field('Description').fill('Ours');
    for (const leave of [() => follow('Toolsets'), () => page.goBack(), () => page.goForward()]) {
      await leave();
      await confirm('Cancel');
      await page.waitForURL(/edit-server\/notes$/);
      expect(await field('Description').inputValue()).toBe('Ours');
    }
    const asked = page.waitForEvent('dialog');
    await page.close({ runBeforeUnload: true });
    expect((await asked).type()).toBe('beforeunload');
    await (await asked).dismiss();
    await press('Save');
    await expect.poll(heading).toBe('notes');

    await go('import');
    await field('Or paste its text').fill('{');
    await follow('Toolsets');
    await page.getByRole('dialog', { name: 'Leave this page?' }).waitFor();
    await expectAccessible(page, 'leaving a form');
    await shows('Import servers');
    await confirm('Discard and leave');
    await expect.poll(heading).toBe('Toolsets');
  });

  it('enables no server by a click that was aimed at Disable', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer());
    const { page, press, confirm, shows } = await open(tenant.caller(), 'servers/notes');
    await page.getByRole('button', { name: 'Disable' }).hover();
    await tenant.admin.patch('/mcp-servers/notes').send({ enabled: false }).expect(200);
    await shows('Disabled');
    await press('Enable');
    await shows('Enable notes?');
    await confirm('Cancel');
    expect((await tenant.admin.get('/mcp-servers/notes')).body.enabled).toBe(false);
  });

  it('tests a connected server with its sign-in, and asks before a save removes that', async () => {
    const tenant = app.tenant();
    const { server } = await startProtected();
    await tenant.register('crm', server, { oauthEnabled: true });
    await signIn(tenant.admin, 'crm');
    await untilReady(tenant.admin, 'crm');
    const isConnected = async () =>
      (await tenant.admin.get('/mcp-servers/crm/oauth')).body.connected;
    const { page, field, press, confirm, shows } = await open(tenant.caller(), 'edit-server/crm');
    await field('Description').fill('Ours');
    await press('Test connection');
    await shows('The saved server works with the sign-in.');

    await field('Account').selectOption('User');
    await shows('Saving removes every sign-in');
    await field('Account').selectOption('Tenant');
    await field('Endpoint').fill(`${server.url}?v=2`);
    await press('Save');
    await expectAccessible(page, 'a save that asks');
    await confirm('Cancel');
    expect(await isConnected()).toBe(true);
    await press('Save');
    await confirm('Save anyway');
    await shows('Not connected');
  });

  it('disconnects no sign-in that came after the question', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', (await startProtected()).server, { oauthEnabled: true });
    await signIn(tenant.admin, 'crm');
    const { page, press, confirm } = await open(tenant.caller(), 'servers/crm');
    await press('Disconnect');
    await signIn(tenant.admin, 'crm');
    await confirm('Disconnect');
    await page.getByText('Nothing was done').waitFor();
    expect((await tenant.admin.get('/mcp-servers/crm/oauth')).body.connected).toBe(true);
  });

  it('asks before a configured secret goes to a newly typed origin', async () => {
    const tenant = app.tenant();
    const [first, second] = [await startServer(), await startServer()];
    const headerConfigurationKeys = { Authorization: `Tracon:McpSecrets:${tenant.id}:Token` };
    await tenant.register('crm', first, { headerConfigurationKeys });
    const { field, press, confirm, shows } = await open(tenant.caller(), 'edit-server/crm');
    await field('Endpoint').fill(second.url);
    for (const button of ['Save', 'Test connection']) {
      await press(button);
      await shows(`would be sent to ${new URL(second.url).origin}`);
      await confirm('Cancel');
    }
    expect(second.requests).toEqual([]);
    await press('Test connection');
    await confirm('Test anyway');
    await shows('Connected, and found 1 tool');
    expect(second.requests.at(-1)?.headers.authorization).toBe('Bearer planted');
  });

  it("sends no hidden OAuth field, and words its errors in the form's labels", async () => {
    const tenant = app.tenant();
    const { url } = await startServer();
    const { page, go, field, press, shows, noteOf } = await open(tenant.caller(), 'add-server');
    await field('Endpoint').fill(url);
    for (const name of ['   ', '..']) {
      await field('Name').fill(name);
      await press('Save');
      await expect.poll(() => noteOf('Name')).toBe('Must be 1 to 40 letters, digits, _ or -.');
    }
    await field('Name').fill('crm');
    await field('Use OAuth').check();
    await field('Client ID').fill('left-over');
    await field('Scopes').fill('"not a scope"');
    await field('Use OAuth').uncheck();
    await field('Allowed tools').fill('nothing_*');
    await press('Save');
    await shows('"Allowed tools"');
    expect(await page.locator('main').innerText()).not.toContain('allowedTools');
    expect((await tenant.admin.get('/mcp-servers/crm')).body).toMatchObject({
      oauthClientId: null,
      oauthScopes: null,
    });

    const headerConfigurationKeys = { Authorization: `Tracon:McpSecrets:${tenant.id}:Unset` };
    await tenant.register('unset', { url }, { headerConfigurationKeys });
    await go('servers/unset');
    await shows('restart the application. Its value is the whole header, usually "Bearer "');
  });

  it('keeps a form whose server is deleted, and saves it as a new one', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', await startServer());
    const { field, press, shows } = await open(tenant.caller(), 'edit-server/crm');
    await field('Description').fill('Ours');
    await tenant.admin.delete('/mcp-servers/crm').expect(204);
    await press('Continue as a new server');
    await press('Save');
    await shows('Overview');
    expect((await tenant.admin.get('/mcp-servers/crm')).body.description).toBe('Ours');
  });

  it.each([
    [
      'a server',
      'servers/it',
      '/mcp-servers/it',
      (endpoint, text) => ({ endpoint, description: text }),
    ],
    ['a toolset', 'toolsets', '/toolsets/it', (_, text) => ({ description: text })],
    [
      'a webhook',
      'activity/webhooks',
      '/webhooks/it',
      (url, text) => ({ url, events: ['call.finished'], enabled: text !== 'Disabled' }),
    ],
    [
      "a user's server",
      'personal-servers',
      '/my/mcp-servers/it',
      (endpoint, text) => ({ endpoint, enabled: text !== 'Disabled' }),
    ],
  ])('does not delete %s that was saved after the question', async (_, route, path, bodyOf) => {
    const { admin, caller } = app.tenant();
    const { url } = await startServer();
    await admin.put(path).send(bodyOf(url, 'First')).expect(200);
    const { page, press, confirm, shows } = await open(caller(), route);
    await press('Delete');
    await admin.put(path).send(bodyOf(url, 'Disabled')).expect(200);
    await shows('Disabled');
    await confirm('Delete');
    await page.getByText('Nothing was done, since someone has just changed it.').waitFor();
    await admin.get(path).expect(200);
  });
});
