import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { gate } from '../support/remote';

const titled = (...names: string[]) => names.map((name) => ({ const: name, title: `The ${name}` }));

describe.skipIf(NO_BROWSER)('trying tools and resources in the console', () => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`);

  async function startWaiting() {
    const tenant = app.tenant();
    const server = await startServer();
    await tenant.register('notes', server, { requiresApproval: true });
    const tab = await open(tenant.caller(), 'tools/notes_echo');
    await tab.field('message').fill('Keep me');
    await tab.press('Run');
    await tab.shows('Waiting for approval');
    return { tenant, server, ...tab };
  }

  it('runs a call that is approved after its page was left, and keeps its result', async () => {
    const { server, page, go, field, follow, press, shows } = await startWaiting();
    await follow('Approvals 1');
    await shows('Inbox');
    await press('Approve');
    await page.getByText('notes_echo has run.').waitFor();
    await go('tools/notes_echo');
    await shows('Result');
    expect(await field('message').inputValue()).toBe('Keep me');
    expect(server.calls).toHaveLength(1);
  });

  it('withdraws the request of a cancelled call, and says who rejected another', async () => {
    const { tenant, server, field, press, shows } = await startWaiting();
    await press('Cancel');
    await shows('You cancelled the call. Its request is withdrawn.');
    await tenant.admin.get('/approvals').expect(200, []);

    await press('Run');
    await field('Reason').fill('Not now');
    await press('Reject');
    await shows('admin rejected this call. The reason given: Not now');
    expect(server.calls).toEqual([]);
  });

  it.each([
    ['allow', 'Result', 1],
    ['deny', 'denies this call. The reason given: Settled', 0],
  ])('goes on with a waiting call when a new %s rule settles it', async (effect, text, calls) => {
    const { tenant, server, shows } = await startWaiting();
    const rule = { effect, tool: 'notes_echo', reason: 'Settled' };
    await tenant.admin.post('/approval-rules').send(rule).expect(200);
    await shows(text);
    expect(server.calls).toHaveLength(calls);
  });

  it('keeps the call and the form while the tool changes, and then leaves', async () => {
    const tenant = app.tenant();
    const { opened, open: finish } = gate();
    const slow = (...names: string[]) => {
      const properties = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
      return [{ name: 'slow', inputSchema: { type: 'object', properties }, handler: () => opened }];
    };
    const server = await startServer({ tools: slow('note') });
    await tenant.register('jobs', server);
    const { field, press, shows } = await open(tenant.caller(), 'tools/jobs_slow');
    await field('note').fill('Typed');
    await press('Run');
    await expect.poll(() => server.calls).toHaveLength(1);
    for (const [tools, notice] of [
      [slow('first', 'note'), 'This tool has just changed'],
      [[], 'This tool has left the catalog'],
    ] as const) {
      server.setTools([...tools]);
      await tenant.admin.post('/mcp-servers/jobs/refresh').expect(200);
      await shows(notice);
    }
    finish('All done');
    await shows('All done');
    expect([await field('first').inputValue(), await field('note').inputValue()]).toEqual([
      '',
      'Typed',
    ]);
  });

  it('shows a question with its titles, checks the answer, and sends no default that was cleared', async () => {
    const tenant = app.tenant();
    const properties = {
      mail: { type: 'string', format: 'email' },
      seats: { type: 'integer', maximum: 4, default: 2 },
      note: { type: 'string', default: 'No rush' },
      room: { type: 'string', oneOf: titled('attic', 'cellar') },
      size: { type: 'string', enum: ['s', 'l'], enumNames: ['Small', 'Large'] },
      extras: { type: 'array', items: { anyOf: titled('map', 'lamp') }, default: ['map'] },
    };
    const answers = [];
    const handler = async (_, { elicit }) => {
      answers.push(
        await elicit({ message: 'Details?', requestedSchema: { type: 'object', properties } }),
      );
      return 'Booked';
    };
    await tenant.register('trips', await startServer({ tools: [{ name: 'book', handler }] }));
    const { page, field, press, noteOf, shows } = await open(
      tenant.caller('agent'),
      'tools/trips_book',
    );
    await press('Run');
    await field('mail').fill('nobody');
    await field('seats').fill('9');
    await field('note').fill('');
    await field('room').selectOption({ label: 'The cellar' });
    await field('size').selectOption({ label: 'Large' });
    await field('The map').uncheck();
    await field('The lamp').check();
    await press('Answer');
    await expect.poll(() => noteOf('mail')).toBe('Must be an email address.');
    expect(await noteOf('seats')).toBe('Must be <= 4.');
    await expectAccessible(page, 'a question');
    await field('mail').fill('ann@example.com');
    await field('seats').fill('3');
    await press('Answer');
    await shows('Booked');
    const content = {
      mail: 'ann@example.com',
      seats: 3,
      room: 'cellar',
      size: 'l',
      extras: ['lamp'],
    };
    expect(answers).toEqual([{ action: 'accept', content }]);
  });

  it('downloads a binary result', async () => {
    const tenant = app.tenant();
    const bytes = Buffer.from([0, 255, 128, 10]);
    const resource = {
      uri: 'file:///out/report.pdf?v=1',
      mimeType: 'application/pdf',
      blob: bytes.toString('base64'),
    };
    const handler = () => ({ content: [{ type: 'resource', resource }] });
    await tenant.register('docs', await startServer({ tools: [{ name: 'print', handler }] }));
    const { page, press } = await open(tenant.caller(), 'tools/docs_print');
    await press('Run');
    const [file] = await Promise.all([page.waitForEvent('download'), press('Download report.pdf')]);
    expect(file.suggestedFilename()).toBe('report.pdf');
    expect(await readFile(await file.path())).toEqual(bytes);
  });

  it('reads a resource anew each time', async () => {
    const tenant = app.tenant();
    const server = await startServer({ resources: [{ uri: 'note://1', text: '' }] });
    let reads = 0;
    server.intercept(({ message, response }) => {
      if (message?.method !== 'resources/read') return false;
      const result = { contents: [{ uri: 'note://1', text: `Answer ${++reads}` }] };
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
      return true;
    });
    await tenant.register('docs', server);
    const { press, shows } = await open(tenant.caller(), 'servers/docs/resources');
    for (const [index, name] of ['Open', 'Read again', 'Open'].entries()) {
      if (index === 2) await press('Close');
      await press(name);
      await shows(`Answer ${index + 1}`);
    }
    expect(reads).toBe(3);
  });

  it('never says that nothing matches when the search has failed', async () => {
    const tenant = app.tenant();
    await tenant.register('notes', await startServer());
    const { page, field, press, shows } = await open(tenant.caller(), 'tools');
    await shows('notes_echo');
    await page.route(/tools\?q=/, (route) => route.fulfill({ status: 503 }));
    await field('Search tools').fill('echo');
    await shows('The search failed');
    await field('Search tools').fill('zebra');
    await shows('This could not be loaded');
    expect(await page.locator('main').innerText()).not.toContain('Nothing matches');
    await page.unrouteAll();
    await press('Try again');
    await shows('Nothing matches');
  });
});
