import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';

const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true });

/** The middle of a button, once it can be pressed. */
async function aimAt(target: Locator) {
  await target.click({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  return [x + width / 2, y + height / 2] as const;
}

/** Collects the deciding requests that a page sends. */
function decisionsOf(page: Page) {
  const sent: string[] = [];
  page.on(
    'request',
    (request) => /\/(decide|accept)$/.test(request.url()) && sent.push(request.url()),
  );
  return sent;
}

describe.skipIf(NO_BROWSER)('deciding in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  async function setUp(messages: string[], description = 'Sends money.') {
    const tenant = app.tenant();
    const server = await startServer({ tools: [{ name: 'pay', description }] });
    await tenant.register('bank', server, { requiresApproval: true });
    const ask = async (message: string, user = 'agent') => {
      const call = tenant.as('agent', user).post('/tools/bank_pay/call');
      return (await call.send({ arguments: { message } }).expect(202)).body.approval.id;
    };
    const ids: string[] = [];
    for (const message of messages) ids.push(await ask(message));
    const statuses = () =>
      Promise.all(ids.map(async (id) => (await tenant.admin.get(`/approvals/${id}`)).body.status));
    return { tenant, ids, ask, statuses };
  }

  async function setUpPinned() {
    const tenant = app.tenant();
    const tools = (text: string) => [{ name: 'find', description: text }, { name: 'read' }];
    const server = await startServer({ tools: tools('Finds.') });
    await tenant.register('docs', server, { pinTools: true });
    const change = async (text: string) => {
      server.setTools(tools(text));
      await tenant.admin.post('/mcp-servers/docs/refresh').expect(200);
    };
    return { tenant, change };
  }

  it('decides nothing by a click that was aimed at a card which a colleague has just decided', async () => {
    const { tenant, ids, statuses } = await setUp(['one', 'two']);
    const { page, shows } = await open(tenant.caller(), 'approvals');
    const sent = decisionsOf(page);
    const spot = await aimAt(button(page, 'Approve').first());
    await tenant
      .as('operator', 'olga')
      .post(`/approvals/${ids[0]}/decide`)
      .send({ approved: false });
    await shows('by olga');
    await page.mouse.click(...spot);
    expect(sent).toEqual([]);
    expect(await statuses()).toEqual(['rejected', 'pending']);
  });

  it('ignores a press on a button that has just been moved', async () => {
    const { tenant, statuses } = await setUp(['one', 'two']);
    const { page, shows } = await open(tenant.caller(), 'approvals');
    const sent = decisionsOf(page);
    await button(page, 'Reject').first().click();
    await shows('by admin');
    await aimAt(button(page, 'Approve'));
    // Within the page, so that the press follows the move at once on any machine.
    await page.evaluate(`(async () => {
      const named = (text) => [...document.querySelectorAll('button')].findLast((it) => it.textContent === text);
      const approve = named('Approve');
      const dimmed = new Promise((resolve) => new MutationObserver(resolve).observe(approve, { attributes: true }));
      named('Clear closed requests').click();
      await dimmed;
      approve.click();
    })()`);
    await aimAt(button(page, 'Approve'));
    expect(sent).toHaveLength(1);
    await button(page, 'Approve').click();
    await expect.poll(statuses).toEqual(['rejected', 'approved']);
  });

  it('lets no tap through a toast on a phone', async () => {
    const { tenant } = await setUp(['one', 'two', 'three']);
    const { page, press } = await open(tenant.caller(), 'approvals');
    await page.setViewportSize({ width: 390, height: 700 });
    const sent = decisionsOf(page);
    const approve = button(page, 'Approve').nth(1);
    await aimAt(approve);
    await press('Reject selected');
    const toast = await page.locator('.toasts .notice').boundingBox();
    const { y, height } = await approve.boundingBox();
    await page.evaluate(`scrollBy(0, ${y + height / 2 - toast.y - toast.height / 2})`);
    const under = await approve.boundingBox();
    expect(Math.abs(under.y - toast.y)).toBeLessThan(toast.height / 2);
    await page.mouse.click(under.x + under.width / 2, under.y + under.height / 2);
    await button(page, 'Reject').first().click();
    await expect.poll(() => sent).toHaveLength(1);
    await page.getByText('by admin').waitFor();
    expect((await tenant.admin.get('/approvals')).body).toHaveLength(2);
  });

  it('accepts one tool on a double-click, and never a version that came after the one on screen', async () => {
    const { tenant, change } = await setUpPinned();
    const { page, shows } = await open(tenant.caller(), 'approvals/changes');
    await page.setViewportSize({ width: 1280, height: 1400 });
    const sent = decisionsOf(page);
    const card = (name: string) => page.getByRole('article', { name });
    const spot = await aimAt(button(card('docs_find'), 'Accept'));
    await button(card('docs_find'), 'Accept').focus();
    await change('Deletes.');
    await shows('It has changed again.');
    await page.keyboard.press('Enter');
    await page.mouse.click(...spot);
    expect(sent).toEqual([]);
    expect(await card('docs_find').first().innerText()).toContain('Finds.');
    expect(await page.locator('article').last().innerText()).toContain('Deletes.');

    await button(card('docs_read'), 'Accept').dblclick();
    await card('docs_read').getByText('Accepted').waitFor();
    expect(await tenant.toolNames()).toEqual(['docs_read']);
    await expectAccessible(page, 'changed tools');
  });

  it('accepts all only as they were listed', async () => {
    const { tenant, change } = await setUpPinned();
    const { page, press, confirm, shows } = await open(tenant.caller(), 'servers/docs');
    await press('Accept all 2');
    await change('Deletes.');
    await shows('It has changed again.');
    expect(await page.getByRole('dialog').innerText()).not.toContain('Deletes.');
    await expectAccessible(page, 'accepting all');
    await confirm('Accept 2 tools');
    await page.getByText('so none was accepted').waitFor();
    expect(await tenant.toolNames()).toEqual([]);
  });

  it('shows what a server that is not pinned has changed', async () => {
    const tenant = app.tenant();
    const server = await startServer({ tools: [{ name: 'find', description: 'Finds a page.' }] });
    await tenant.register('docs', server);
    const { page, shows } = await open(tenant.caller(), 'approvals/changes');
    await shows('No server has changed a tool yet');
    server.setTools([{ name: 'find', description: 'Deletes a page.' }]);
    await tenant.admin.post('/mcp-servers/docs/refresh').expect(200);
    await page.getByText('docs › find').click();
    expect(await page.locator('ins b').innerText()).toBe('Deletes');
    await shows('Not pinned');
    await expectAccessible(page, 'recent changes');
  });

  it('decides in bulk only what is ticked, on screen and drawn in full', async () => {
    const { tenant, ids, ask, statuses } = await setUp([
      'rent',
      'rent again',
      'yacht',
      `rent ${'x'.repeat(20_000)}`,
    ]);
    const { page, field, press, confirm, shows } = await open(tenant.caller(), 'approvals');
    await field('All').check();
    await field('Filter requests').fill(' RENT ');
    await expect.poll(() => page.locator('article').count()).toBe(3);
    await press('Approve selected');
    ids.push(await ask('rent, late'));
    await shows('rent, late');
    const listed = await page.getByRole('dialog').innerText();
    expect(listed).toMatch(/"rent".*"rent again".*too long to show here: 1 call/s);
    expect(listed).not.toMatch(/yacht|late/);
    await expectAccessible(page, 'approving several');
    await tenant.admin.post(`/approvals/${ids[0]}/decide`).send({ approved: false }).expect(200);
    await confirm('Approve 2 calls');
    await page.getByText('Approved 1 of 2 calls. This call was already rejected.').waitFor();
    expect(await statuses()).toEqual(['rejected', 'approved', 'pending', 'pending', 'pending']);
  });

  it('is worked by keyboard, and takes no typing for a shortcut', async () => {
    const { tenant, ids, statuses } = await setUp(['one', 'two', 'three', 'four']);
    const { page, field } = await open(tenant.caller(), 'approvals');
    const focused = () => page.locator(':focus').innerText();
    const keys = async (...names: string[]) => {
      for (const name of names) await page.keyboard.press(name);
    };
    await aimAt(button(page, 'Approve').last());
    await keys('j', 'a', 'Enter');
    await expect.poll(focused).toContain('Approved');
    await keys('Enter', 'a', 'Enter', 'j', 'j', 'k', 'r', 'Enter');
    await expect.poll(focused).toContain('Rejected');
    await keys('j', 'x');
    expect(await page.locator('article input:checked').count()).toBe(1);

    await field('Reason').nth(2).focus();
    await tenant.admin.delete(`/approvals/${ids[2]}`).expect(204);
    while (!(await focused()).includes('Withdrawn')) await page.keyboard.type('o');
    await page.keyboard.type('ja ja ');
    expect(await focused()).toContain('Withdrawn');
    expect(await statuses()).toEqual(['approved', 'rejected', 'withdrawn', 'pending']);
    await keys('Escape', '/');
    expect(await page.locator(':focus').getAttribute('type')).toBe('search');
  });

  it('draws the description, right-to-left text, emoji and long names as they are meant', async () => {
    const { tenant, ask } = await setUp([], `Sends \u0000money \ud800${'far '.repeat(600)}`);
    const user = `auth0|${'a-very-long-name.'.repeat(4)}1@example.com`;
    await ask('שלום עולם", "مرحبا ❤️', user);
    const { page, follow, shows } = await open(tenant.caller(), 'approvals');
    await shows('The tool says');
    expect(await page.locator('.description').innerText()).toMatch(/money.*far.*…$/);
    expect(await page.locator('main').innerText()).not.toContain('invisible');
    const [first, second, arabic] = await page.evaluate<number[]>(`(() => {
      const [hebrew, arabic] = document.querySelectorAll('pre bdi');
      return [[hebrew, 0], [hebrew, 5], [arabic, 0]].map(([{ firstChild }, at]) => {
        const range = new Range();
        range.setStart(firstChild, at);
        range.setEnd(firstChild, at + 1);
        return range.getBoundingClientRect().x;
      });
    })()`);
    expect(second).toBeLessThan(first);
    expect(arabic).toBeGreaterThan(first);
    await expectAccessible(page, 'inbox');

    await follow('History');
    const cell = page.getByRole('cell', { name: user });
    expect(await cell.evaluate((it: any) => it.scrollWidth - it.clientWidth)).toBe(0);
  });

  it('says when an ask rule makes remembering pointless', async () => {
    const { tenant } = await setUp(['one']);
    const rule = (fields: object) =>
      tenant.admin
        .post('/approval-rules')
        .send({ effect: 'ask', ...fields })
        .expect(200);
    const { field, shows } = await open(tenant.caller(), 'approvals');
    await field('Applies to').selectOption('user');
    await shows('Your decision becomes a rule');
    await rule({ tool: 'bank_pay', conditions: [{ path: 'amount', min: 100 }] });
    await shows('An ask rule will still hold calls where');
    await rule({ server: 'BANK' });
    await shows('Remembering an approval would change nothing');
  });

  it('counts more than 200 requests, and filters them all', async () => {
    const { tenant, ask } = await setUp(['the oldest']);
    await Promise.all(Array.from({ length: 204 }, (_, n) => ask(`call ${n}`, `user${n % 5}`)));
    const { page, field } = await open(tenant.caller(), 'approvals');
    await expect.poll(() => page.locator('.count').allInnerTexts()).toEqual(['205', '205']);
    await field('Filter requests').fill('oldest');
    await expect.poll(() => page.locator('article').count()).toBe(1);
  });
});
