import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';

describe.skipIf(NO_BROWSER)('activity in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  /** A call that works, two that fail and one that is denied. */
  async function withCalls() {
    const tenant = app.tenant();
    const handler = () => ({ isError: true, content: [{ type: 'text', text: 'No such page.' }] });
    const tools = [{ name: 'find_user' }, { name: 'find_page', handler }, { name: 'drop' }];
    await tenant.register('crm', await startServer({ tools }));
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'deny', tool: 'crm_drop' })
      .expect(200);
    await tenant.as('agent', 'Ada.Lovelace').post('/tools/crm_find_user/call').send({}).expect(200);
    await tenant.call('crm_find_page').expect(200);
    await tenant.call('crm_find_page').expect(200);
    await tenant.call('crm_drop').expect(403);
    return tenant;
  }
  const lists = (page, ...names: string[]) =>
    expect.poll(() => page.locator('td.main a').allInnerTexts()).toEqual(names);

  it('links each count of errors to exactly those calls, in a period that can be shared', async () => {
    const tenant = await withCalls();
    const { page, field, follow, shows } = await open(tenant.caller('operator'), 'activity');
    await shows('By tool');
    await field('Period').selectOption('Fixed period');
    await field('From').waitFor();
    await expectAccessible(page, 'usage');
    const [, address] = page.url().split('#/');
    expect(address).toMatch(/from=.*Z&to=.*Z/);
    await follow('2 failed');
    await lists(page, 'crm_find_page', 'crm_find_page');
    expect(page.url()).toContain(address.split('?')[1]);
    await field('From').fill('2020-01-01T00:00');
    await field('Until').fill('2020-01-02T00:00');
    await shows('Nothing matches');

    const colleague = await open(tenant.caller('operator', 'other'), address);
    await colleague.follow('2 failed of crm_find_page');
    await lists(colleague.page, 'crm_find_page', 'crm_find_page');
    await colleague.follow('crm_find_page');
    await colleague.shows('What went wrong\nNo such page.');
  });

  it('suggests names, and forgives their case, a part and a slip', async () => {
    const { page, field, press, shows } = await open(
      (await withCalls()).caller(),
      'activity/calls',
    );
    await field('User').focus();
    await page.locator('datalist option[value="Ada.Lovelace"]').waitFor({ state: 'attached' });
    await field('User').fill('ada');
    await shows('Showing Ada.Lovelace for "ada".');
    await lists(page, 'crm_find_user');
    await field('User').fill('');
    await field('Name or URI').fill('CRM_dorp');
    await lists(page, 'crm_drop');
    await field('Name or URI').fill('find');
    await shows('Did you mean one of these?');
    await expectAccessible(page, 'near names');
    await press('crm_find_page');
    await lists(page, 'crm_find_page', 'crm_find_page');
  });

  it('tells the audit trail in words, and which header got a new value', async () => {
    const tenant = app.tenant();
    await tenant.register('crm', await startServer(), {
      headers: { 'X-Region': 'planted-eu', 'X-Team': 'a' },
    });
    const changes = {
      headers: { 'X-Region': 'planted-us', 'X-Team': 'a' },
      requiresApproval: true,
    };
    await tenant.admin.patch('/mcp-servers/crm').send(changes).expect(200);
    const { page, field, shows } = await open(tenant.caller(), 'activity/audit');
    await page.getByText('Added the server crm').click();
    await page.getByText('Changed the server crm').click();
    await shows('Plain headers\nnew value for X-Region\n');
    await shows('Require approval\nno → yes');
    expect(await page.locator('main').innerText()).not.toMatch(/planted|[{}]/);
    await expectAccessible(page, 'audit trail');
    await field('Action').fill('Server updated');
    await expect
      .poll(() => page.locator('td.main summary').allInnerTexts())
      .toEqual(['Changed the server crm']);
  });
});
