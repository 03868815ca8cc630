import { describe, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { startOAuthApp, startProtected } from '../support/oauth';

describe.skipIf(NO_BROWSER)("a member's home page", () => {
  let url = '';
  const open = useConsole(() => `${url}/mcp/console`);

  it('has what they can use, what they have to connect, and their own approvals', async () => {
    const { url: endpoint } = await startServer();
    const { issuer, server } = await startProtected();
    issuer.intercept = (request) => {
      if (request.url?.includes('code_challenge=')) request.url += '&login_hint=alice';
      return false;
    };
    const connectors = [
      {
        name: 'product',
        title: 'Our product',
        description: 'Orders and customers.',
        endpoint,
        approvers: 'Requester',
      },
      {
        name: 'mail',
        title: 'Mail',
        endpoint: server.url,
        oauthEnabled: true,
        oauthGrantOwner: 'User',
      },
      { name: 'notes', title: 'Notes', endpoint, userHeaders: ['X-Api-Key'] },
      { name: 'billing', title: 'Billing', endpoint, tenantHeaders: ['X-Key'] },
      { name: 'hr', title: 'HR', endpoint, access: { groups: ['hr'] } },
    ].map((connector) => ({ ...connector, installed: true }));
    const app = await startOAuthApp({ secretStore: 'database', connectors });
    onTestFinished(app.close);
    url = app.publicUrl;
    const tenant = app.tenant();
    const ask = (user: string) =>
      tenant
        .as('agent', user)
        .post('/tools/product_echo/call')
        .send({ arguments: { message: `From ${user}` } });
    await expect.poll(async () => (await ask('bob')).status).toBe(202);
    await ask('ann').expect(202);

    const { page, field, press, confirm, shows } = await open(tenant.caller('agent', 'ann'));
    const lists = (name: string, ...titles: string[]) =>
      expect
        .poll(() => page.getByRole('list', { name }).getByRole('link').allInnerTexts())
        .toEqual(titles);
    await lists('Still to connect', 'Mail', 'Notes');
    await lists('Ready to use', 'Our product');
    await lists('Not available now', 'Billing');
    await shows('From ann');
    expect(await page.locator('main').innerText()).not.toMatch(/From bob|HR/);
    await expectAccessible(page, 'home');

    await press('Enter your key');
    await field('Key').fill('my-own-key');
    await confirm('Save');
    await lists('Still to connect', 'Mail');
    const opened = page.context().waitForEvent('page');
    await press('Sign in');
    await (await opened).getByRole('heading', { name: 'Connected', exact: true }).waitFor();
    await lists('Ready to use', 'Mail', 'Notes', 'Our product');
    await press('Approve');
    await expect.poll(async () => (await ask('ann')).status).toBe(200);
  });
});
