import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, startOAuthApp } from '../support/oauth';

const WHY = '<b>Large</b> amount';

describe.skipIf(NO_BROWSER)('who approves, in the console', () => {
  let app: OAuthApp;
  beforeAll(async () => {
    app = await startOAuthApp({
      personalServers: true,
      approvalPolicy: { decide: () => ({ effect: 'ask', reason: WHY }) },
    });
  });
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  /** A tenant whose server has these approvers, and a way to ask for an approval there. */
  async function setUp(approvers: unknown) {
    const tenant = app.tenant();
    await tenant.register('bank', await startServer(), { requiresApproval: true, approvers });
    const ask = async (message: string, api = tenant.as('agent')) =>
      (await api.post('/tools/bank_echo/call').send({ arguments: { message } }).expect(202)).body
        .approval.id;
    const statusOf = async (id: string) => (await tenant.admin.get(`/approvals/${id}`)).body.status;
    return { tenant, ask, statusOf };
  }

  it("sets a server's approvers and capture, and keeps them through other edits", async () => {
    const { tenant } = await setUp('Other');
    const stored = async () => (await tenant.admin.get('/mcp-servers/bank')).body;
    const { page, field, press, follow, shows, noteOf } = await open(
      tenant.caller(),
      'edit-server/bank',
    );
    expect(await field('Who approves').inputValue()).toBe('Other');
    await field('Who approves').selectOption('groups');
    await field('Capture arguments and results').check();
    await press('Save');
    await expect.poll(() => noteOf('Groups that approve')).toBe('Name at least one group.');
    await expectAccessible(page, 'server form');
    await field('Groups that approve').fill(' legal, finance \ncn=eu,ou=teams\n');
    await press('Save');
    await shows('A member of cn=eu,ou=teams or finance or legal');

    await follow('Edit');
    await field('Description').fill('Money');
    await press('Save');
    await shows('Captured, for admins');
    expect(await stored()).toMatchObject({
      description: 'Money',
      approvers: { groups: ['cn=eu,ou=teams', 'finance', 'legal'] },
      capturePayloads: true,
    });
  });

  it("keeps them through an edit of one's own server", async () => {
    const tenant = app.tenant();
    const agent = tenant.as('agent');
    const fields = { approvers: 'Requester', capturePayloads: true };
    const { url: endpoint } = await startServer();
    await agent
      .put('/my/mcp-servers/mine')
      .send({ endpoint, ...fields })
      .expect(200);
    const { field, press, shows } = await open(tenant.caller('agent'), 'edit-my-server/mine');
    await field('Description').fill('Mine');
    await press('Save');
    await shows('Only you');
    expect((await agent.get('/my/mcp-servers/mine')).body).toMatchObject({
      description: 'Mine',
      ...fields,
    });
  });

  it('gives approvers to an ask rule, and to no other', async () => {
    const { tenant } = await setUp('Operator');
    const { field, press, shows } = await open(tenant.caller(), 'approvals/rules');
    for (const effect of ['ask', 'deny']) {
      await press('New rule');
      await field('Effect').selectOption('ask');
      await field('Who approves').selectOption('Other');
      await field('Effect').selectOption(effect);
      await field('Tool').fill(`bank_${effect}`);
      await press('Save');
      await shows(`bank_${effect}`);
    }
    await shows('Who decides: An operator who did not ask');
    const { body } = await tenant.admin.get('/approval-rules');
    expect(Object.fromEntries(body.map((it) => [it.effect, it.approvers]))).toEqual({
      ask: 'Other',
      deny: null,
    });
  });

  it('lets a requester below operator approve and withdraw their own', async () => {
    const { tenant, ask, statusOf } = await setUp('Requester');
    await ask('not mine', tenant.as('agent', 'eve'));
    const { page, press, follow, confirm, shows } = await open(tenant.caller('agent'));
    const id = await ask('mine');
    await follow('Approvals 1');
    await shows(`Why it asks\n${WHY}`);
    expect(await page.locator('main').innerText()).not.toMatch(/not mine|Rules|Remember/);
    await expectAccessible(page, 'inbox');
    await press('Approve');
    await shows('Nothing is waiting');
    expect(await statusOf(id)).toBe('approved');
    await expectAccessible(page, 'a closed card');

    await follow('History');
    await press('Withdraw');
    await confirm('Withdraw');
    await expect.poll(() => statusOf(id)).toBe('withdrawn');
  });

  it('tells those who may not decide why, and lets a member of the group decide', async () => {
    const { tenant, ask, statusOf } = await setUp({ groups: ['finance'] });
    const id = await ask('pay');
    const admin = await open(tenant.caller(), 'approvals');
    await admin.shows('You cannot decide this, since you are not in finance.');
    expect(await admin.page.locator('article button').allInnerTexts()).toEqual(['Withdraw']);
    await expectAccessible(admin.page, 'not an approver');

    const member = { ...tenant.caller('agent', 'fay'), groups: ['finance'] };
    const { page, press, shows } = await open(member, 'approvals');
    await shows('Who decides\nA member of finance');
    expect(await page.locator('article button').allInnerTexts()).toEqual(['Reject', 'Approve']);

    // A withdrawal that was meant for the request must not lift the rejection that came first.
    await admin.press('Withdraw');
    await press('Reject');
    await admin.shows('by fay');
    await admin.confirm('Withdraw');
    await admin.page.getByText('has been rejected meanwhile').waitFor();
    expect(await statusOf(id)).toBe('rejected');
    await admin.follow('History');
    await admin.press('Lift rejection');
    await admin.confirm('Lift rejection');
    await expect.poll(() => statusOf(id)).toBe('withdrawn');

    await tenant.admin.patch('/mcp-servers/bank').send({ approvers: 'Other' }).expect(200);
    await admin.go('tools/bank_echo');
    await admin.field('message').fill('own');
    await admin.press('Run');
    await admin.shows('You cannot decide this, since you asked for it.');
  });

  it('offers bulk decisions to a member only once there is something that they may decide', async () => {
    const { tenant, ask } = await setUp('Operator');
    await ask('pay');
    const { page, shows } = await open(tenant.caller('agent'), 'approvals');
    await shows('You cannot decide this');
    expect(await page.locator('main').innerText()).not.toContain('Approve selected');
    await tenant.admin.patch('/mcp-servers/bank').send({ approvers: 'Requester' }).expect(200);
    await ask('pay again');
    await shows('Approve selected');
  });

  it('moves no card when one is decided, or gets other approvers', async () => {
    const { tenant, ask, statusOf } = await setUp('Operator');
    const ids = [await ask('one'), await ask('two'), await ask('three')];
    const { page, press, shows } = await open(tenant.caller(), 'approvals');
    await page.setViewportSize({ width: 390, height: 800 });
    await shows('three');
    const places = () =>
      page.evaluate<number[]>(
        `[...document.querySelectorAll('article')].map((card) => card.offsetTop + card.offsetHeight)`,
      );
    const before = await places();
    const colleague = tenant.as('operator', 'olga');
    await colleague.post(`/approvals/${ids[0]}/decide`).send({ approved: false }).expect(200);
    await shows('by olga');
    await page.getByRole('button', { name: 'Approve', exact: true }).first().dblclick();
    await shows('by admin');
    expect(await places()).toEqual(before);
    expect(await page.locator(':focus').innerText()).toContain('Approved');
    expect(await Promise.all(ids.map(statusOf))).toEqual(['rejected', 'approved', 'pending']);

    const approvers = { groups: ['finance'] };
    await tenant.admin.patch('/mcp-servers/bank').send({ approvers }).expect(200);
    await shows('This card is out of date.');
    await shows('you are not in finance');
    expect((await places()).slice(0, 3)).toEqual(before);
    await press('Clear closed requests');
    await expect.poll(() => page.locator('article').count()).toBe(1);
  });
});
