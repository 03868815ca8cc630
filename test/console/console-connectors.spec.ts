import { describe, expect, it, onTestFinished } from 'vitest';
import type { McpOptions } from '../../src';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { startOAuthApp, startProtected } from '../support/oauth';

describe.skipIf(NO_BROWSER)('connectors in the console', () => {
  let url = '';
  const open = useConsole(() => `${url}/mcp/console`);

  /** An app with these connectors, and a tenant of it. */
  async function offer(connectors: McpOptions['connectors'], options: McpOptions = {}) {
    const app = await startOAuthApp({ secretStore: 'database', connectors, ...options });
    onTestFinished(app.close);
    url = app.publicUrl;
    return app.tenant();
  }

  const cardOf = (page, title: string) => {
    const card = page.getByRole('region', { name: title });
    const button = (name: string) => card.getByRole('button', { name, exact: true });
    return {
      press: (name: string) => button(name).click(),
      follow: (name: string) => card.getByRole('link', { name }).click(),
      buttons: () => card.getByRole('button').allInnerTexts(),
      shows: (text: string) => expect.poll(() => card.innerText()).toContain(text),
    };
  };

  it('installs with a key, replaces the key, and removes only what was confirmed', async () => {
    const server = await startServer();
    const tenantHeaders = ['Authorization', 'X-Account'];
    const tenant = await offer([
      { name: 'crm', title: 'Sales CRM', endpoint: server.url, tenantHeaders },
    ]);
    const { page, field, press, follow, confirm, shows, noteOf, traces } = await open(
      tenant.caller(),
    );
    const crm = cardOf(page, 'Sales CRM');
    const lastKeys = () =>
      tenantHeaders.map((it) => server.requests.at(-1)?.headers[it.toLowerCase()]);

    await follow('Browse connectors');
    await crm.press('Install');
    await field('Authorization').fill('planted-token');
    await field('X-Account').fill('  ');
    await confirm('Install');
    await expect.poll(() => noteOf('X-Account')).toBe('Enter the key.');
    await field('X-Account').fill('planted-account');
    await expectAccessible(page, 'install');
    await confirm('Install');
    await crm.shows('1 tool for your agents');
    expect(lastKeys()).toEqual(['Bearer planted-token', 'planted-account']);
    expect(await traces()).not.toMatch(/planted-|:Entered:/);

    await crm.follow('Details');
    await shows('Entered\nHeader X-Account');
    await expectAccessible(page, 'connector page');
    await follow('Edit');
    await press('Replace');
    await field('X-Account').fill('planted-other');
    await press('Save');
    await expect.poll(lastKeys).toEqual(['Bearer planted-token', 'planted-other']);
    await shows('Overview');
    expect(await traces()).not.toMatch(/planted-|:Entered:/);

    await follow('Connectors');
    await crm.press('Remove');
    await tenant.admin.patch('/mcp-servers/crm').send({ enabled: false }).expect(200);
    await crm.shows('Disabled');
    await confirm('Remove');
    await page.getByText('someone has just changed it').waitFor();
    await crm.press('Remove');
    await confirm('Remove');
    await crm.shows('Not installed');
    await tenant.admin.get('/mcp-servers').expect(200, []);
  });

  it('leads an admin and a member to what each has to do', async () => {
    const { url: endpoint } = await startServer();
    const { issuer, server } = await startProtected();
    issuer.intercept = (request) => {
      if (request.url?.includes('code_challenge=')) request.url += '&login_hint=alice';
      return false;
    };
    const description = 'Finds and <b>updates</b> the records that your team keeps there.';
    const perUser = { oauthEnabled: true, oauthGrantOwner: 'User' } as const;
    const tenant = await offer([
      { name: 'product', title: 'Our product', description, endpoint, installed: true },
      { name: 'mail', title: 'Mail', description, endpoint: server.url, ...perUser },
      { name: 'notes', title: 'Notes', endpoint, userHeaders: ['X-Api-Key'], installed: true },
      { name: 'wiki', title: 'Wiki', description, endpoint },
      { name: 'billing', title: 'Billing', endpoint, tenantHeaders: ['X-Key'], installed: true },
      { name: 'hr', title: 'HR', endpoint, installed: true, access: { groups: ['hr'] } },
      { name: 'files', title: 'Files', description, endpoint, tenantHeaders: ['X-Key'] },
    ]);
    await tenant.register('wiki', { url: endpoint });
    const admin = await open(tenant.caller(), 'connectors');
    const card = (title: string) => cardOf(admin.page, title);
    await card('Wiki').shows("Your organisation's own server wiki keeps working");
    expect(await card('Wiki').buttons()).toEqual([]);
    await card('HR').shows('You manage it, but are not among those who can use it.');
    await card('Our product').shows(description);
    await card('Mail').press('Install');
    await admin.confirm('Install');
    await card('Mail').shows('Needs sign-in');
    await expectAccessible(admin.page, 'gallery');
    await card('Billing').press('Enter the key');
    await admin.field('Key').fill('for-everyone');
    await admin.confirm('Save');
    await card('Billing').shows('Ready');

    expect(await card('Our product').buttons()).toEqual(['Disable']);
    await card('Our product').press('Disable');
    await admin.confirm('Disable');
    await card('Our product').shows('Disabled');
    await card('Our product').press('Enable');
    await admin.confirm('Enable');
    await card('Our product').shows('Ready');
    await admin.field('Search connectors').fill(' MAIL ');
    await expect.poll(() => admin.page.locator('main h2').allInnerTexts()).toEqual(['Mail']);

    const { page, field, confirm } = await open(tenant.caller('agent'), 'connectors');
    await cardOf(page, 'Files').shows('An admin can install it.');
    await cardOf(page, 'Notes').shows('Needs a key');
    await expect
      .poll(() => page.locator('main button').allInnerTexts())
      .toEqual(['Sign in', 'Enter your key']);
    expect(await page.locator('main h2').allInnerTexts()).not.toContain('HR');
    await expectAccessible(page, 'gallery of a member');
    await cardOf(page, 'Notes').press('Enter your key');
    await field('Key').fill('my-own-key');
    await confirm('Save');
    await cardOf(page, 'Notes').shows('Ready');
    const opened = page.context().waitForEvent('page');
    await cardOf(page, 'Mail').press('Sign in');
    await (await opened).getByRole('heading', { name: 'Connected', exact: true }).waitFor();
    await cardOf(page, 'Mail').shows('Ready');
    await card('Mail').shows('Needs sign-in');
  }, 120_000);

  it('lets a tenant tighten a connector, and says at the field what it may not loosen', async () => {
    const { url: endpoint } = await startServer();
    const host = { blockedTools: ['drop_*'], access: { groups: ['sales', 'support'] } };
    const tenant = await offer([{ name: 'crm', endpoint, installed: true, ...host }]);
    const { page, field, press, shows, noteOf } = await open(tenant.caller(), 'edit-server/crm');
    await shows('stricter');
    expect(await page.locator('form label').allInnerTexts()).toEqual([
      'Enabled',
      'Who can use it',
      'Users',
      'Groups',
      'Require approval',
      'Who approves',
      'Pin tools',
      'Capture arguments and results',
      'Allowed tools',
      'Blocked tools',
    ]);

    await field('Require approval').uncheck();
    await field('Blocked tools').fill('send_*');
    await press('Add me');
    await press('Save');
    await expect.poll(() => noteOf('Require approval')).toContain('requires approval');
    expect(await noteOf('Blocked tools')).toContain('must stay on the list');
    expect(await noteOf('Who can use it')).toContain('but not add any');
    await expectAccessible(page, 'locked connector');

    await field('Require approval').check();
    await field('Blocked tools').fill('drop_*\nsend_*');
    await field('Users').fill('');
    await field('Groups').fill('sales');
    await field('Pin tools').check();
    await press('Save');
    await shows('Held until accepted');
    expect((await tenant.admin.get('/mcp-servers/crm')).body).toMatchObject({
      access: { users: [], groups: ['sales'] },
      blockedTools: ['drop_*', 'send_*'],
      pinTools: true,
    });
    const actions = await page.locator('.page-header .button').allInnerTexts();
    expect(actions).toEqual(['Disable', 'Refresh', 'Edit']);
  });

  it('offers only the gallery where the application allows nothing else', async () => {
    const { url: endpoint } = await startServer();
    const options = { customServers: false, personalServers: true };
    const tenant = await offer([{ name: 'crm', endpoint }], options);
    const { page, go, press, confirm, follow, shows } = await open(tenant.caller());
    await press('Install');
    await confirm('Install');
    await shows('Ready');
    await follow('Servers');
    await shows('Need attention');
    expect(await page.locator('main').innerText()).not.toMatch(/Add server|Import|My servers/);
    for (const route of ['add-server', 'import', 'my-servers']) {
      await go(route);
      await shows('This page is switched off');
      await follow('Go to the connectors');
      await shows('Ready');
    }
  });
});
