import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

/** Registers a server named `jira`, and gives the server's own names of the tools that it has. */
async function jira(names: string[], fields: object) {
  const tenant = app.tenant();
  const server = await startServer({ tools: names.map((name) => ({ name })) });
  const { warnings } = await tenant.register('jira', server, fields);
  const tools = (await tenant.admin.get('/tools')).body.map((tool) => tool.originalName).sort();
  return { tenant, server, warnings, tools };
}

it('does not list or run wiki_delete under jira_*', async () => {
  const { tenant, server, ...found } = await jira(['jira_search', 'wiki_delete'], {
    allowedTools: ['jira_*'],
  });
  expect(found).toEqual({ tools: ['jira_search'], warnings: [] });
  await tenant.call('jira_wiki_delete').expect(404);
  expect(server.calls).toEqual([]);
});

it.each([
  ['jira_*', ['search', 'wiki_delete'], []],
  ['JIRA_*', ['jira_search', 'wiki_delete'], ['jira_search']],
  ['jira_search', ['search', 'delete'], ['search']],
  ['jira_search', ['jira_search', 'search'], ['jira_search']],
  ['jira_delete', ['jira_search', 'delete'], []],
  ['jira_jira_search', ['jira_search', 'search'], ['jira_search']],
  ['Search', ['search', 'delete'], ['search']],
  ['search', ['search', 'SEARCH'], ['search']],
])('allows by %s, of %j, only %j', async (entry, names, expected) => {
  const { tools, warnings } = await jira(names, { allowedTools: [entry] });
  expect(tools).toEqual(expected);
  const warning = expect.stringContaining(`No tool matches "${entry}" in allowedTools`);
  expect(warnings).toEqual(expected.length > 0 ? [] : [warning]);
});

it.each([
  ['jira_delete', ['delete', 'jira_delete', 'search']],
  ['JIRA_Delete', ['delete', 'search']],
  ['Jira_del*', ['delete', 'search']],
  ['jira_files.read', ['files.read', 'search']],
])('blocks by %s all of %j but search', async (entry, names) => {
  expect(await jira(names, { blockedTools: [entry] })).toMatchObject({
    tools: ['search'],
    warnings: [],
  });
});

it('blocks by an alias that is copied from the catalog, and warns of a block that is idle', async () => {
  const { tenant } = await jira(['files.delete', 'search'], {});
  const [alias] = await tenant.toolNames();
  const { body } = await tenant.admin
    .patch('/mcp-servers/jira')
    .send({ blockedTools: [alias, 'drpo'] });
  expect(await tenant.toolNames()).toEqual(['jira_search']);
  expect(body.status.warnings).toEqual([expect.stringContaining('matches "drpo" in blockedTools')]);
});

it('holds a toolset to the catalog names that its glob matches', async () => {
  const { tenant } = await jira(['jira_search', 'wiki_delete'], {});
  await tenant.admin
    .put('/toolsets/t')
    .send({ tools: ['jira_jira_*', 'wiki_*'] })
    .expect(200);
  expect((await tenant.admin.get('/tools?toolset=t')).body).toMatchObject([
    { name: 'jira_jira_search' },
  ]);
});

it("shows each change in a long list, whose other servers' parts are kept", async () => {
  const tenant = app.tenant();
  const tools = Array.from({ length: 80 }, (_, index) => ({ name: `t${index}` }));
  const server = await startServer({ tools });
  for (const name of ['a', 'b', 'c']) await tenant.register(name, server);
  const listed = async () => (await tenant.admin.get('/tools').expect(200)).body;
  const caller = { tenantId: tenant.id, userId: 'ann', role: 'admin' } as const;
  const fromService = () => app.get(McpToolsService).list(caller);
  expect(await listed()).toHaveLength(240);

  for (const change of [{ requiresApproval: true }, { blockedTools: ['t1'] }]) {
    const before = await listed();
    await tenant.admin.patch('/mcp-servers/b').send(change).expect(200);
    expect(await listed()).not.toEqual(before);
    expect(await listed()).toEqual(await fromService());
  }
  const forOpenAi = (await tenant.admin.get('/tools?format=openai').expect(200)).body;
  expect(forOpenAi.map((tool) => tool.function.name)).toEqual(await tenant.toolNames());
});
