import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, startOAuthApp, startProtected } from '../support/oauth';

const PIXEL = 'R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==';

describe.skipIf(NO_BROWSER)('the console', () => {
  let app: OAuthApp;
  beforeAll(async () => void (app = await startOAuthApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  it('adds a server, tries its tool, approves the call and shows it in the activity', async () => {
    const properties = {
      title: { type: 'string' },
      size: { type: 'integer', minimum: 1 },
      color: { enum: ['red', 'blue'] },
      tags: { type: 'array' },
      unused: { type: 'string' },
    };
    const content = [
      { type: 'text', text: 'Drawn.' },
      { type: 'image', mimeType: 'image/gif', data: PIXEL },
    ];
    const handler = () => ({ content, structuredContent: { width: 1 } });
    const server = await startServer({
      tools: [{ name: 'draw', inputSchema: { type: 'object', properties }, handler }],
    });
    const { page, field, press, follow, shows } = await open(app.tenant().caller());

    await shows('No servers yet');
    await follow('Add server');
    await page.getByRole('textbox', { name: 'Name' }).fill(' art ');
    await field('Endpoint').fill('ftp://127.0.0.1');
    await press('Save');
    await shows('Must be a whole http or https URL');
    await expect.poll(() => page.locator(':focus').getAttribute('aria-invalid')).toBe('true');
    await field('Endpoint').fill(server.url);
    await press('Test connection');
    await shows('Connected, and found 1 tool');
    await press('Save');
    await shows('Ready');

    await follow('Tools 1');
    await follow('art_draw');
    await field('title').fill('Sun');
    await field('size').fill('0');
    await field('color').selectOption('blue');
    await field('tags').fill('["a"');
    await press('Run');
    await shows('Must be valid JSON.');
    await field('tags').fill('["a"]');
    await press('Run');
    await shows('Must be >= 1.');
    await field('size').fill('3');
    await press('Run');
    await shows('Waiting for approval');
    expect(server.calls).toEqual([]);

    await press('Approve');
    await shows('Drawn.');
    await shows('"width": 1');
    await expect
      .poll(() => page.locator('main img').evaluate((image: any) => image.naturalWidth))
      .toBe(1);
    expect(server.calls.map((call) => call.arguments)).toEqual([
      { title: 'Sun', size: 3, color: 'blue', tags: ['a'] },
    ]);

    await follow('Activity');
    // The run that was refused for its size is on record too.
    await shows('Calls\n2\nError rate\n50%');
    await page.getByRole('group', { name: 'Calls over time' }).press('ArrowLeft');
    await expect.poll(() => page.locator('.tooltip').innerText()).toContain('All calls');
    await follow('Calls');
    await shows('With approval');
    await field('Outcome').selectOption('failed');
    await shows('Nothing matches');
    await follow('Audit trail');
    await shows('approval.approved');
  });

  it('shows a request as it arrives, with its invisible characters, and remembers', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer(), { requiresApproval: true });
    const { page, field, press, follow, shows } = await open(tenant.caller(), 'approvals');
    await shows('Nothing is waiting');

    await tenant.call('notes_echo', { message: 'a\u202eb\u200b\u{e0041}' }).expect(202);
    await shows('Asked by agent');
    expect(await page.locator('pre').textContent()).toContain('aU+202EbU+200BU+E0041');
    await field('Reason').fill('Not today');
    await field('Applies to').selectOption('user');
    await press('Reject');
    await shows('Nothing is waiting');
    await tenant.call('notes_echo', { message: 'other' }).expect(403);

    await follow('History');
    await shows('Not today');
    await follow('Rules');
    await shows('Deny');
    await press('Delete');
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await shows('No rules yet');

    await press('New rule');
    await field('Tool').fill('notes_echo');
    await press('Add condition');
    await field('Argument').selectOption({ label: 'message' });
    await field('Value').fill('fine');
    await press('Save');
    await shows('Active');
    await shows('message = "fine"');
    await tenant.call('notes_echo', { message: 'fine' }).expect(200);
  });

  it("follows a call's progress, answers its question, and cancels another", async () => {
    const tenant = app.tenant();
    const requestedSchema = { type: 'object', properties: { city: { type: 'string' } } } as const;
    const server = await startServer({
      tools: [
        {
          name: 'plan',
          handler: async (_, { progress, elicit }) => {
            progress(1, 2, 'Half way');
            return `Off to ${(await elicit({ message: 'Where to?', requestedSchema })).content?.city as string}`;
          },
        },
      ],
    });
    await tenant.register('trips', server);
    const { field, press, shows } = await open(tenant.caller('agent'), 'tools/trips_plan');
    await press('Run');
    await shows('Half way');
    await field('city').fill('Oslo');
    await press('Answer');
    await shows('Off to Oslo');

    await press('Run');
    await shows('Where to?');
    await press('Cancel');
    await shows('You cancelled the call.');
  });

  it("names the site that a server's link opens, and warns of a look-alike", async () => {
    const tenant = app.tenant();
    const link = { mode: 'url', message: 'Pay', url: 'https://shop.example@bänk.example/pay' };
    const handler = async (_, { elicit }) => `You chose to ${(await elicit(link)).action}`;
    await tenant.register('shop', await startServer({ tools: [{ name: 'pay', handler }] }));
    const { press, shows } = await open(tenant.caller('agent'), 'tools/shop_pay');
    await press('Run');
    await shows('This link opens xn--bnk-qla.example');
    await shows('can imitate another site');
    await press('Decline');
    await shows('You chose to decline');
  });

  it('keeps masked headers through an edit, and never overwrites a newer version', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    await tenant.register('notes', server, { headers: { 'X-Region': 'eu' } });
    const { page, field, press, follow, shows } = await open(tenant.caller(), 'edit-server/notes');
    const regionSent = async () => {
      await expect.poll(tenant.toolNames).toContain('notes_echo');
      await tenant.call('notes_echo', { message: 'hi' }).expect(200);
      return server.calls.at(-1)?.headers['x-region'];
    };

    await field('Blocked tools').fill('drop_*');
    await tenant.admin.patch('/mcp-servers/notes').send({ description: 'Theirs' }).expect(200);
    await press('Save');
    await shows('Someone changed this server');
    await press('Load their version');
    await expect.poll(() => field('Description').inputValue()).toBe('Theirs');
    await field('Blocked tools').fill('drop_*');
    await press('Save');
    await shows('drop_*');
    expect(await regionSent()).toBe('eu');

    await follow('Edit');
    await press('Replace headers');
    await press('Save');
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Value of plain header 1');
    await field('Value of plain header 1').fill('us');
    await press('Save');
    await shows('Overview');
    expect(await regionSent()).toBe('us');
  });

  it('refuses a name that is taken, and disables and deletes a server', async () => {
    const tenant = app.tenant();
    const server = await startServer();
    await tenant.register('notes', server);
    const { page, go, field, press, shows } = await open(tenant.caller(), 'add-server');
    await field('Name').fill('notes');
    await field('Endpoint').fill(server.url);
    await press('Save');
    await shows('A server of this name already exists.');

    await go('servers/notes');
    await press('Discard and leave');
    await press('Disable');
    await page.getByRole('dialog').getByRole('button', { name: 'Disable' }).click();
    await shows('Disabled');
    await press('Delete');
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await shows('No servers yet');
  });

  it('signs in by OAuth', async () => {
    const tenant = app.tenant();
    const { issuer, server } = await startProtected();
    issuer.intercept = (request) => {
      if (request.url?.includes('code_challenge=')) request.url += '&login_hint=alice';
      return false;
    };
    await tenant.register('crm', server, { oauthEnabled: true });
    const { page, press, shows } = await open(tenant.caller(), 'servers/crm');
    await shows('Needs sign-in');

    const opened = page.context().waitForEvent('page');
    await press('Connect');
    await (await opened).getByRole('heading', { name: 'Connected', exact: true }).waitFor();
    await shows('by admin');
    await shows('Ready');
  });

  it('previews and imports a file, and exports the result', async () => {
    const tenant = app.tenant();
    const { url } = await startServer();
    const headers = { Authorization: 'Bearer a-literal-secret' };
    const mcpServers = { notes: { url }, crm: { url, headers }, files: { command: 'npx' } };
    const buffer = Buffer.from(`\ufeff// Saved by an editor\n${JSON.stringify({ mcpServers })}`);
    const { page, field, press, follow, shows } = await open(tenant.caller(), 'import');

    await field('Or paste its text').fill('{ nope');
    await press('Preview');
    await expect.poll(() => field('Or paste its text').getAttribute('aria-invalid')).toBe('true');
    await field('Config file').setInputFiles({ name: 'mcp.json', mimeType: 'text/plain', buffer });
    await shows('Skipped');
    await shows(`Tracon__McpSecrets__${tenant.id}__`);
    expect(await page.content()).not.toContain('a-literal-secret');
    await tenant.admin.get('/mcp-servers').expect(200, []);

    await press('Import 2 servers');
    await follow('See the servers');
    await shows('Misconfigured');
    const download = page.waitForEvent('download');
    await press('Export');
    await shows('The values of headers, all keys and all sign-ins are left out');
    await press('Export');
    const exported = await readFile(await (await download).path(), 'utf8');
    expect(JSON.parse(exported)).toEqual((await tenant.admin.get('/export')).body);
  });

  it('shows a changed tool as a diff, and accepts it', async () => {
    const tenant = app.tenant();
    const tools = (description: string) => [{ name: 'find', description }, { name: 'read' }];
    const server = await startServer({ tools: tools('Finds a page.') });
    await tenant.register('docs', server, { pinTools: true });
    const { page, go, press, confirm, shows } = await open(tenant.caller(), 'servers/docs');
    await press('Accept all 2');
    await confirm('Accept 2 tools');
    await expect.poll(tenant.toolNames).toContain('docs_find');

    server.setTools(tools('Deletes a page.'));
    await tenant.admin.post('/mcp-servers/docs/refresh').expect(200);
    await go('approvals/changes');
    expect(await page.locator('del b').innerText()).toBe('Finds');
    expect(await page.locator('ins b').innerText()).toBe('Deletes');
    expect(await tenant.toolNames()).not.toContain('docs_find');
    await press('Accept');
    await shows('No changes to review');
    expect(await tenant.toolNames()).toContain('docs_find');
  });

  it('searches tools, and makes a toolset with its gateway URL', async () => {
    const tenant = app.tenant();
    await tenant.register(
      'docs',
      await startServer({ tools: [{ name: 'find' }, { name: 'read' }] }),
    );
    const { page, field, press, follow, shows } = await open(tenant.caller(), 'tools');
    await shows('docs_read');
    await field('Search tools').fill(' FIND ');
    await expect.poll(() => page.locator('td.main a').allInnerTexts()).toEqual(['docs_find']);

    await follow('Toolsets');
    await press('New toolset');
    await field('Name').fill('support');
    await field('Tools').fill('docs_f*\n');
    await press('Save');
    await shows(`${app.publicUrl}/mcp/gateway/toolsets/support`);
    expect((await tenant.admin.get('/tools?toolset=support')).body).toMatchObject([
      { name: 'docs_find' },
    ]);
  });

  it('offers each role only what it may do', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer());
    const { page, go, shows } = await open(tenant.caller('reader'), 'servers/notes');
    await shows('Connection');
    expect(await page.getByRole('navigation').getByRole('link').allTextContents()).toEqual([
      'Home',
      'Servers',
      'Tools',
      'Toolsets',
      'Overview',
      'Tools1',
    ]);
    expect(await page.locator('main button').count()).toBe(0);
    await go('tools/notes_echo');
    await shows('Input schema');
    expect(await page.locator('form').count()).toBe(0);
    await go('approvals');
    await shows('This page needs the agent role');
  });

  it('shows markup as text, and fits and passes axe on every page', async () => {
    const MARKUP = '<img src=x onerror=alert(1)>';
    const tenant = app.tenant();
    const properties = { [MARKUP]: { type: 'string', description: MARKUP }, odd: { title: {} } };
    const content = [
      { type: 'text', text: MARKUP },
      { type: 'resource_link', name: 'Link', uri: 'javascript:alert(1)' },
    ];
    const described = { name: MARKUP, description: MARKUP, text: MARKUP };
    const server = await startServer({
      tools: [
        {
          name: 'run',
          description: MARKUP,
          inputSchema: { type: 'object', properties },
          handler: () => ({ content }),
        },
      ],
      resources: [{ ...described, uri: 'note://1' }],
      prompts: [{ ...described, handler: () => MARKUP }],
    });
    await tenant.register('open', server, { description: MARKUP });
    await tenant.register('asks', server, { requiresApproval: true });
    await tenant.register('pinned', server, { pinTools: true });
    await tenant.as('agent', MARKUP).post('/tools/open_run/call').send({}).expect(200);
    await tenant.as('agent', MARKUP).post('/tools/asks_run/call').send({}).expect(202);
    const admin = tenant.as('admin', MARKUP);
    await admin
      .put('/toolsets/all')
      .send({ description: MARKUP, tools: ['*'] })
      .expect(200);
    await admin
      .post('/approval-rules')
      .send({ effect: 'ask', server: 'asks', reason: MARKUP })
      .expect(200);

    const { page, go, press, shows } = await open(tenant.caller('admin', MARKUP));
    const pages: [route: string, text?: string, button?: string][] = [
      ['servers', 'Need attention'],
      ['servers/open'],
      ['servers/open/resources', `note://1\n${MARKUP}`, 'Open'],
      ['servers/open/prompts'],
      ['edit-server/open', 'Credentials'],
      ['import', 'Drop a file'],
      ['tools'],
      ['tools/open_run', 'javascript:alert(1)', 'Run'],
      ['toolsets'],
      ['approvals'],
      ['approvals/changes'],
      ['approvals/rules'],
      ['approvals/history'],
      ['activity', 'By server'],
      ['activity/calls'],
      ['activity/audit'],
    ];
    for (const [route, text = MARKUP, button] of pages) {
      await go(route);
      await expect.poll(() => page.locator('.skeleton').count()).toBe(0);
      if (button) await press(button);
      await shows(text);
      expect(await page.locator('img[onerror], [href^=javascript]').count(), route).toBe(0);
      await expectAccessible(page, route);
    }
  }, 180_000);
});
