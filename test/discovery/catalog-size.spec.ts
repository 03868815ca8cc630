import { expect, it, onTestFinished, vi } from 'vitest';
import { InboxReview } from '../../src/calls/approvals/inbox-review';
import { Catalogs } from '../../src/remote/catalog/catalogs';
import { ToolListRepository } from '../../src/remote/catalog/tool-list.repository';
import { startApp, startServer } from '../support/app';
import { createDatabase } from '../support/database';

/** A catalog may then take 3.5 MiB, and all catalogs together twice that. */
const maxMemoryBytes = 32 * 2 ** 20;

/** Each tool takes about 0.5 MiB once it is parsed. */
const heavyTools = (label: string, count: number, objects = 8000) =>
  Array.from({ length: count }, (_, index) => ({
    name: `t${index}`,
    description: label,
    inputSchema: { type: 'object' },
    _meta: { junk: Array.from({ length: objects }, () => ({})) },
  }));

async function serverWith(tools: object[]) {
  const server = await startServer();
  server.intercept(({ message, response }) => {
    if (message?.method !== 'tools/list') return false;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result: { tools } }));
    return true;
  });
  return server;
}

async function start(options = {}) {
  const app = await startApp({ maxMemoryBytes, ...options });
  onTestFinished(app.close);
  return app;
}

it('leaves out the later server that does not fit, until there is room', async () => {
  const tenant = (await start()).tenant();
  await tenant.register('z', await serverWith(heavyTools('z', 4)));
  const late = await tenant.register('a', await serverWith(heavyTools('a', 4)));
  await tenant.register('small', await serverWith(heavyTools('small', 1, 0)));

  expect(late).toMatchObject({ state: 'ready', toolCount: 0 });
  expect(late.warnings).toEqual([expect.stringMatching(/limited to 3.5 MiB.*maxMemoryBytes/)]);
  expect(await tenant.toolNames()).toEqual(['small_t0', 'z_t0', 'z_t1', 'z_t2', 'z_t3']);
  expect((await tenant.call('a_t0').expect(404)).text).toContain('maxMemoryBytes');

  await tenant.admin.delete('/mcp-servers/z');
  expect(await tenant.status('a')).toMatchObject({ toolCount: 4, warnings: [] });
  expect(await tenant.toolNames()).toContain('a_t3');
});

it('keeps the pending approvals of a server that is left out', async () => {
  const app = await start();
  const tenant = app.tenant('t');
  const growing = heavyTools('z', 1);
  await tenant.register('z', await serverWith(growing));
  await tenant.register('a', await serverWith(heavyTools('a', 4)), { requiresApproval: true });
  const { approval } = (await tenant.call('a_t0').expect(202)).body;

  growing.push(...heavyTools('z', 4).slice(1));
  await tenant.admin.post('/mcp-servers/z/refresh').expect(200);
  expect(await tenant.toolNames()).not.toContain('a_t0');
  await app.get(InboxReview).run('t');
  const { body } = await tenant.admin.get(`/approvals/${approval.id}`).expect(200);
  expect(body.status).toBe('pending');
});

it('measures lists that were stored without a size, and then loads none for a status', async () => {
  const database = await createDatabase({ lasting: true });
  onTestFinished(() => database.drop());
  const options = { database: database.options, maxMemoryBytes };
  const first = await startApp(options);
  for (const name of ['a', 'b']) {
    await first.tenant('t').register(name, await serverWith(heavyTools(`${name} "}{\\`, 4)));
  }
  const measures = 'SELECT size, outline FROM mcp.tool_lists ORDER BY hash';
  const stored = await first.sql(measures);
  await first.sql('UPDATE mcp.tool_lists SET size = NULL, outline = NULL');
  await first.close();

  const app = await start(options);
  const counts = async () =>
    (await app.tenant('t').admin.get('/mcp-servers')).body.map((it: any) => it.status.toolCount);
  expect(await counts()).toEqual([4, 0]);
  expect(await app.sql(measures)).toEqual(stored);

  const texts = vi.spyOn(app.get(ToolListRepository), 'texts');
  expect(await counts()).toEqual([4, 0]);
  expect(texts.mock.calls.filter(([column]) => column === 'tools')).toEqual([]);
});

it('drops the least recently used catalog when all together take too much', async () => {
  const app = await start();
  const catalogs = app.get(Catalogs);
  const seen = [];
  for (const id of ['a', 'b', 'c']) {
    await app.tenant(id).register('s', await serverWith(heavyTools(id, 6)));
    seen.push(await catalogs.of(app.tenant(id).caller()));
  }
  expect((await catalogs.of(app.tenant('b').caller())) === seen[1]).toBe(true);
  expect((await catalogs.of(app.tenant('a').caller())) === seen[0]).toBe(false);
});

it("stops reading pages that outgrow the tenant's share, and frees what they took", async () => {
  const tenant = (await start()).tenant();
  const server = await startServer();
  let page = 0;
  const undo = server.intercept(({ message, response }) => {
    if (message?.method !== 'tools/list') return false;
    const tools = heavyTools('x', 4).map((tool) => ({ ...tool, name: `${tool.name}_${page}` }));
    const result = { tools, nextCursor: `${++page}` };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
    return true;
  });
  expect((await tenant.register('s', server)).error).toContain('maxMemoryBytes');
  expect(page).toBeLessThan(12);
  undo();
  expect((await tenant.register('t', await serverWith(heavyTools('t', 6)))).toolCount).toBe(6);
});
