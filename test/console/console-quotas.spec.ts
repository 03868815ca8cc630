import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';

describe.skipIf(NO_BROWSER)('quotas in the console', () => {
  let app: TestApp;
  const quotas = [
    { calls: 1000, per: 'month', scope: 'tenant' },
    { calls: 2, per: 'day', scope: 'user', server: 's' },
  ] as const;
  beforeAll(async () => {
    app = await startApp({ quotas: (tenantId) => (tenantId === 'free' ? [] : [...quotas]) });
  });
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  it('shows what is used and left as calls are made, for the tenant and for a user', async () => {
    const tenant = app.tenant();
    await tenant.register('s', await startServer());
    const { page, field, shows } = await open(tenant.caller('operator'), 'activity/quotas');
    const counts = (...cells: string[]) =>
      expect.poll(() => page.locator('td.number').allInnerTexts()).toEqual(cells);
    await shows('2 calls a day to s');
    await counts('0', '1,000', '0', '2');
    for (const message of ['a', 'b']) await tenant.call('s_echo', { message }).expect(200);
    await counts('2', '998', '0', '2');
    await field('User').fill(' Agent ');
    await page.getByRole('button', { name: 'agent', exact: true }).click();
    await counts('2', '998', '2', 'None left');
    await shows('Shown for agent');
    const { body } = await tenant.admin.get('/quotas');
    expect(await page.locator('time').first().getAttribute('datetime')).toBe(body[0].resetsAt);
    await expectAccessible(page, 'quotas');

    const agent = await open(tenant.caller('agent'), 'tools');
    await agent.shows('Your quotas');
    await agent.shows('None left');
    await expectAccessible(agent.page, 'your quotas');
  });

  it('says so when there are none', async () => {
    const { shows } = await open(app.tenant('free').caller(), 'activity/quotas');
    await shows('No quotas');
  });
});
