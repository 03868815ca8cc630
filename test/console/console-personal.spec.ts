import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, startOAuthApp, startProtected } from '../support/oauth';

describe.skipIf(NO_BROWSER)('personal servers in the console', () => {
  let app: OAuthApp;
  beforeAll(async () => {
    app = await startOAuthApp({ secretStore: 'database', personalServers: true });
  });
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  it('lets an agent add, test, edit, refresh and delete one, and accept its tools', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    const { page, field, press, follow, confirm, shows, traces } = await open(
      tenant.caller('agent'),
    );
    await follow('Servers');
    await follow('My servers');
    await shows('You have no servers of your own');
    await follow('Add server');
    await field('Name').fill('notes');
    await field('Endpoint').fill(server.url);
    await press('Add API key');
    await field('Key').fill('planted-token');
    await field('Pin tools').check();
    expect(await page.locator('form').innerText()).not.toMatch(/configuration|Access|each user/i);
    await press('Test connection');
    await shows('Connected, and found 1 tool');
    await expectAccessible(page, 'add my server');
    await press('Save');
    await press('Accept');
    await follow('Tools 1');
    await follow('notes_echo');
    await follow('notes');
    await shows('Only you');
    await expectAccessible(page, 'my server');
    expect(await traces()).not.toMatch(/planted-|:Entered:/);
    await tenant.admin.get('/mcp-servers').expect(200, []);

    await follow('Edit');
    await field('Description').fill('My notebook');
    await press('Save');
    await shows('My notebook');
    server.setTools([{ name: 'echo' }, { name: 'added' }]);
    await press('Refresh');
    await shows('tools that wait for you to accept them');
    expect(server.requests.at(-1)?.headers.authorization).toBe('Bearer planted-token');
    await server.stop();
    await press('Refresh');
    await page.getByText('Not refreshed:').waitFor();

    await follow('My servers');
    await shows('Need attention');
    await expectAccessible(page, 'my servers');
    await follow('notes');
    await press('Delete');
    await confirm('Delete');
    await shows('You have no servers of your own');
  });

  it('signs in to one whose name a shared server has too', async () => {
    const tenant = app.tenant();
    const { issuer, server } = await startProtected();
    issuer.intercept = (request) => {
      if (request.url?.includes('code_challenge=')) request.url += '&login_hint=alice';
      return false;
    };
    const definition = { endpoint: server.url, oauthEnabled: true };
    await tenant.as('agent').put('/my/mcp-servers/crm').send(definition).expect(200);
    await tenant.register('crm', await startServer());
    const { page, field, press, follow, shows } = await open(
      tenant.caller('agent'),
      'my-servers/crm',
    );
    await shows('the name clashes with the shared server');
    const opened = page.context().waitForEvent('page');
    await press('Connect');
    await (await opened).getByRole('heading', { name: 'Connected', exact: true }).waitFor();
    await shows('by agent');
    expect(await page.getByRole('navigation', { name: 'Views' }).count()).toBe(0);

    await follow('Edit');
    await press('Test connection');
    await shows('The saved server works with the sign-in.');
    await field('Endpoint').fill(`${server.url}?v=2`);
    await shows('Saving removes your sign-in');
    await press('Test connection');
    await shows('A test cannot use a sign-in');
  });

  it("lets an admin disable, enable and delete anyone's", async () => {
    const tenant = app.tenant();
    const { url: endpoint } = await startServer();
    const [ada, grace] = [tenant.as('agent', 'ada'), tenant.as('agent', 'grace')];
    for (const user of [ada, grace])
      await user.put('/my/mcp-servers/notes').send({ endpoint }).expect(200);
    const { page, field, follow, confirm, shows } = await open(tenant.caller());
    const act = async (user: string, name: string) => {
      await page.getByRole('row').filter({ hasText: user }).getByRole('button', { name }).click();
      await shows(`${name} notes of ${user}?`);
      await confirm(name);
    };
    const enabledOf = (user) => async () =>
      (await user.get('/my/mcp-servers')).body.map(({ enabled }) => enabled);

    await follow("All users' servers");
    await act('ada', 'Disable');
    await shows('Disabled');
    await expectAccessible(page, 'all personal servers');
    const hers = await open(tenant.caller('agent', 'ada'), 'my-servers/notes');
    await hers.shows('An admin has disabled this server.');
    await hers.go('personal-servers');
    await hers.shows('This page needs the admin role');

    await act('ada', 'Enable');
    await expect.poll(enabledOf(ada)).toEqual([true]);
    await act('grace', 'Delete');
    await expect.poll(enabledOf(grace)).toEqual([]);
    await field('Search servers and users').fill('grace');
    await shows('Nothing matches');
  });
});
