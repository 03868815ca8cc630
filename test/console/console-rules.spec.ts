import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';

const properties = {
  amount: { type: 'number' },
  payee: { type: 'string' },
  to: { type: 'object', properties: { country: { enum: ['DE', 'RU', 'KP'] } } },
};
const tools = [{ name: 'pay', inputSchema: { type: 'object', properties } }];

describe.skipIf(NO_BROWSER)('rules in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  async function startDenyRule() {
    const tenant = app.tenant();
    await tenant.register('bank', await startServer({ tools }));
    const tab = await open(tenant.caller(), 'approvals/rules');
    await tab.press('New rule');
    await tab.field('Effect').selectOption('deny');
    await tab.page.locator('option[value=bank_pay]').waitFor({ state: 'attached' });
    await tab.field('Tool').fill(' Bank_pay ');
    const add = async (label: string, test: string) => {
      await tab.press('Add condition');
      await tab.field('Argument').last().selectOption({ label });
      await tab.field('Test').last().selectOption({ label: test });
    };
    return { tenant, add, ...tab };
  }

  it("builds conditions from the tool's schema", async () => {
    const { tenant, add, page, field, press, shows } = await startDenyRule();
    await add('to.country', 'is one of');
    for (const country of ['RU', 'KP']) await field(country).check();
    await add('payee', 'is one of');
    await field('Values').last().fill("['eve', 'mallory']");
    await add('amount', 'is exactly');
    await field('Value').fill('>1000');
    await press('Save');
    await shows('">1000" is not a number.');
    await expectAccessible(page, 'a new rule');
    await field('Test').last().selectOption('min');
    await field('Value').fill('1000');
    await press('Save');
    await shows('Active');
    const call = { amount: 1001, payee: 'mallory', to: { country: 'KP' } };
    await tenant.call('bank_pay', call).expect(403);
    await tenant.call('bank_pay', { ...call, amount: 5 }).expect(200);
    await press('Delete');
    await shows(
      'It is the deny rule for bank_pay, for everyone, where to.country is one of "RU", "KP"',
    );
  });

  it('saves a rule that may match nothing only when told to, and never calls it active', async () => {
    const { tenant, add, page, field, press, shows } = await startDenyRule();
    await add('payee', 'is exactly');
    await field('Value').fill('eve, mallory');
    await press('Save');
    await shows('must be exactly the text "eve, mallory"');
    await field('It is right as it is').check();
    await field('Argument').selectOption('other');
    await field('Name of the argument').fill('amuont');
    await press('Save');
    await shows('The tool has no argument "amuont".');
    await tenant.admin.get('/approval-rules').expect(200, []);
    await field('It is right as it is').check();
    await press('Save');
    await shows('May match nothing');
    await expectAccessible(page, 'rules');
  });

  it("says that a rule's server has changed, and not its tool", async () => {
    const tenant = app.tenant();
    await tenant.register('bank', await startServer({ tools }));
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'allow', tool: 'bank_pay' })
      .expect(200);
    await tenant.register('bank', await startServer({ tools }));
    const { page, shows } = await open(tenant.caller(), 'approvals/rules');
    await shows('Server connection has changed');
    expect(await page.locator('main').innerText()).not.toMatch(/Tool has changed|New or changed/);
  });
});
