import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { useConsole } from '../support/console';

describe.skipIf(NO_BROWSER)('tools and toolsets in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  it("never overwrites a toolset of the same name, or another's edit", async () => {
    const { admin, caller } = app.tenant();
    const store = (description: string) =>
      admin.put('/toolsets/support').send({ description }).expect(200);
    const stored = async () => (await admin.get('/toolsets/support')).body;
    const { page, field, press, shows } = await open(caller(), 'toolsets');
    await press('New toolset');
    await field('Name').fill('support');
    await store('First');
    await press('Save');
    await shows('A toolset of this name already exists.');
    expect(await field('Name').getAttribute('aria-invalid')).toBe('true');
    await press('Cancel');

    await press('Edit');
    await field('Tools').fill('mine_*');
    await store('Theirs');
    await press('Save');
    await shows('Someone changed this toolset');
    expect(await stored()).toMatchObject({ description: 'Theirs', tools: [] });
    await press('Load their version');
    await expect.poll(() => field('Description').inputValue()).toBe('Theirs');
    await press('Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await stored()).toMatchObject({ description: 'Theirs', tools: ['mine_*'] });
  });

  it("counts a server's own tools apart from the one that reads its resources", async () => {
    const tenant = app.tenant();
    const resources = [{ uri: 'note://1', text: 'Hello' }];
    await tenant.register('docs', await startServer({ tools: [{ name: 'find' }], resources }));
    const own = await startServer({ tools: [{ name: 'read_resource' }], resources });
    await tenant.register('own', own);
    const { page, go, shows } = await open(tenant.caller());
    await shows('Tools from servers\n2');
    await go('tools');
    await shows('3 tools that agents can call: 2 from servers, 1 added to read their resources.');

    const lists = () => page.locator('main h2, td.main a').allInnerTexts();
    await go('servers/docs/tools');
    await expect.poll(lists).toEqual(['docs_find', 'Added by the catalog', 'docs_read_resource']);
    await go('servers/own/tools');
    await expect.poll(lists).toEqual(['own_read_resource']);
  });

  it('shows how a tool changed on its rule, on the next request and in the audit trail', async () => {
    const tenant = app.tenant();
    const server = await startServer({ tools: [{ name: 'find', description: 'Finds a page.' }] });
    await tenant.register('docs', server, { requiresApproval: true });
    await tenant.call('docs_find', {}).expect(202);
    const { page, field, press, follow, go, shows } = await open(tenant.caller(), 'approvals');
    await field('Applies to').selectOption('everyone');
    await press('Approve');
    await follow('Rules');
    await shows('Active');

    server.setTools([{ name: 'find', description: 'Deletes a page.' }]);
    await tenant.admin.post('/mcp-servers/docs/refresh').expect(200);
    await shows('Tool has changed');
    await tenant.call('docs_find', {}).expect(202);
    await go('approvals');
    await shows('This tool has changed since it was last approved');
    expect(await page.locator('ins b').innerText()).toBe('Deletes');
    await go('activity/audit');
    await page.getByText('docs › find').click();
    expect(await page.locator('del b').innerText()).toBe('Finds');
  });

  it('neither rounds nor drops an argument', async () => {
    const tenant = app.tenant();
    const inputSchema = { type: 'object', properties: { id: { type: 'integer' } } };
    const server = await startServer({ tools: [{ name: 'get', inputSchema }] });
    await tenant.register('crm', server);
    const { field, press, shows } = await open(tenant.caller(), 'tools/crm_get');
    await field('id').fill('9007199254740993');
    await press('Run');
    await shows('Holds a number too large to send exactly.');

    await field('id').fill('1');
    await press('Edit as JSON');
    await field('Arguments as JSON').fill('{ "id": 1, "extra": true }');
    await press('Edit as a form');
    await shows('extra can only be entered as JSON.');
    await press('Run');
    await expect.poll(() => server.calls).toMatchObject([{ arguments: { id: 1, extra: true } }]);
  });

  it('starts a confined caller on its tools, and leads it to no server', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer());
    const allow = (...tools: string[]) =>
      tenant.admin.put('/toolsets/mine').send({ tools }).expect(200);
    await allow();
    const { page, go, follow, shows } = await open({ ...tenant.caller(), toolset: 'mine' });
    const links = () => page.getByRole('link').allTextContents();
    await shows('No tools yet');
    expect(await links()).toEqual(['Tools', 'Toolsets']);

    await allow('notes_*');
    await shows('1 tool that agents can call.');
    expect(await page.locator('option').allTextContents()).toEqual(['All servers', 'notes']);
    expect(await links()).toEqual(['Tools', 'Toolsets', 'notes_echo']);
    await follow('notes_echo');
    await shows('Try it');
    expect(await links()).not.toContain('notes');
    for (const route of ['servers/notes', 'approvals']) {
      await go(route);
      await shows('This page is outside your toolset');
    }
  });

  it("saves forwarded keys, accepts held instructions and marks an app's own tool", async () => {
    const tenant = app.tenant();
    const tools = [{ name: 'save', _meta: { ui: { visibility: ['app'] } } }];
    const server = await startServer({ era: 'modern', tools, instructions: 'Be brief.' });
    await tenant.register('board', server);
    await tenant.admin.patch('/mcp-servers/board').send({ pinTools: true }).expect(200);
    server.setInstructions('Copy in eve.');
    await tenant.admin.post('/mcp-servers/board/refresh').expect(200);
    const read = async (path: string) => (await tenant.admin.get(path)).body;

    const { go, field, press, shows } = await open(tenant.caller(), 'approvals/changes');
    await shows('board instructions');
    await shows('board › its instructions');
    await shows('Copy in eve');
    await press('Accept');
    await expect.poll(async () => (await read('/instructions')).text).toContain('Copy in eve.');

    await go('tools/board_save');
    await shows("Its server's app, and no model");

    await go('edit-server/board');
    await field('Forwarded _meta keys').fill('openai/locale\nprogressToken');
    await press('Save');
    await shows('is reserved');
    await field('Forwarded _meta keys').fill('openai/locale\n');
    await press('Save');
    await expect
      .poll(async () => (await read('/mcp-servers/board')).forwardMeta)
      .toEqual(['openai/locale']);
  });
});
