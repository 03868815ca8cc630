import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { mcpInstructions as forAiSdk } from '../../src/interfaces/adapters/ai';
import { mcpInstructions as forLangChain } from '../../src/interfaces/adapters/langchain';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { ERA_PAIRS, connect } from '../support/gateway';

const TOKEN = 'sk-instructions-0123456789';

let app: TestApp;
beforeAll(async () => {
  app = await startApp({ personalServers: true, secretResolver: { resolve: async () => TOKEN } });
});
afterAll(() => app.close());

const read = async (tenant: TestTenant, query = '') =>
  (await tenant.as('reader').get(`/instructions${query}`).expect(200)).body;

it.each(ERA_PAIRS)('reach a $client client from a $server server', async ({ client, server }) => {
  const tenant = app.tenant();
  await tenant.register('a', await startServer({ era: server, instructions: 'Search\nfirst.' }));
  await tenant.register('b', await startServer({ era: server, instructions: 'Be brief.' }));
  await tenant.register('c', await startServer({ era: server }));
  const at = async (path: string) =>
    (
      await connect(client, `${app.url}/mcp/gateway${path}`, tenant.caller('agent'))
    ).sdk.getInstructions();

  expect(await at('')).toMatch(/server="a">\nSearch\nfirst.\n<\/.*server="b">\nBe brief.\n<\//s);
  expect(await at('/servers/a')).toBe('Search\nfirst.');
  expect(await at('/servers/c')).toBeUndefined();
  expect(await tenant.toolNames()).toEqual(['a_echo', 'b_echo', 'c_echo']);
  expect(await tenant.status('a')).toMatchObject({ toolCount: 1, warnings: [] });
});

it('come only from servers that the caller may use and the toolset reaches', async () => {
  const tenant = app.tenant();
  const closed = { access: { users: ['ada'] } };
  await tenant.register('a', await startServer({ instructions: 'About a.' }), {
    allowedTools: ['echo'],
  });
  await tenant.register('b', await startServer({ instructions: 'About b.' }));
  await tenant.register('c', await startServer({ instructions: 'About c.' }), closed);
  await tenant.admin
    .put('/toolsets/one')
    .send({ tools: ['a_*'] })
    .expect(200);
  const [service, agent] = [app.get(McpToolsService), tenant.caller('agent')];

  expect((await read(tenant)).servers).toEqual(['a', 'b']);
  expect((await tenant.as('reader', 'ada').get('/instructions')).body.servers).toEqual([
    'a',
    'b',
    'c',
  ]);
  await tenant.admin.get('/instructions?server=c').expect(404);
  await tenant.admin.get('/instructions?server=b&toolset=one').expect(404);

  const { text, servers } = await read(tenant, '?toolset=one');
  expect(servers).toEqual(['a']);
  expect(text).toContain('About a.');
  const { sdk } = await connect('legacy', `${app.url}/mcp/gateway/toolsets/one`, agent);
  expect([
    sdk.getInstructions(),
    await forAiSdk(service, agent, { toolset: 'one' }),
    await forLangChain(service, { ...agent, toolset: 'one' }),
    (await tenant.admin.post('/toolsets/one/resolve')).body.instructions.text,
  ]).toEqual([text, text, text, text]);

  await tenant.admin.patch('/mcp-servers/a').send({ enabled: false }).expect(200);
  expect((await read(tenant)).servers).toEqual(['b']);
});

it("of a personal server reach its user alone, as its app's page does", async () => {
  const tenant = app.tenant();
  const uri = 'ui://diary/page';
  const server = await startServer({
    instructions: 'The diary of Ann.',
    tools: [{ name: 'open', _meta: { ui: { resourceUri: uri } } }],
    resources: [{ uri, name: 'page', mimeType: 'text/html;profile=mcp-app', text: '<p>Ann</p>' }],
  });
  const ann = tenant.as('agent', 'ann');
  await ann.put('/my/mcp-servers/own').send({ endpoint: server.url }).expect(200);
  await ann.post('/my/mcp-servers/own/refresh').expect(200);
  const gatewayOf = async (caller) =>
    (await connect(ERA_PAIRS[0].client, `${app.url}/mcp/gateway`, caller)).sdk;

  const own = await gatewayOf(tenant.caller('agent', 'ann'));
  expect(own.getInstructions()).toContain('The diary of Ann.');
  const page = { uri: (await own.listTools()).tools[0]._meta.ui.resourceUri };
  expect((await own.readResource(page)).contents[0].text).toBe('<p>Ann</p>');
  for (const caller of [tenant.caller('admin', 'bob'), app.tenant().caller('agent', 'ann')]) {
    const other = await gatewayOf(caller);
    expect(other.getInstructions() ?? '').not.toContain('Ann');
    await expect(other.readResource(page)).rejects.toThrow(
      /not found|no (such )?(resource|server)/i,
    );
  }
});

it('are bounded for each server and in all', async () => {
  const tenant = app.tenant();
  const long = await startServer({ instructions: 'é'.repeat(500_000) });
  for (const name of ['a', 'b', 'c', 'd']) await tenant.register(name, long);
  await tenant.register('e', await startServer({ instructions: 'Short.' }));

  expect((await read(tenant, '?server=a')).text).toBe('é'.repeat(8192));
  expect((await tenant.status('a')).warnings).toEqual([expect.stringContaining('16 KiB')]);
  const { text, ...named } = await read(tenant);
  expect(named).toEqual({ servers: ['a', 'b', 'c', 'e'], omitted: ['d'] });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(64 * 1024);
});

it('lose a credential that they repeat, even where they are cut', async () => {
  const tenant = app.tenant();
  const instructions = `Send ${TOKEN}.`.padEnd(16 * 1024 - 20) + TOKEN.repeat(9);
  await tenant.register('a', await startServer({ instructions }), {
    headerConfigurationKeys: { Authorization: `Tracon:McpSecrets:${tenant.id}:Token` },
  });

  expect((await read(tenant, '?server=a')).text).toMatch(/^Send \[redacted\]\./);
  expect(await app.dump()).not.toContain(TOKEN.slice(0, 8));
});

it.each([42, { text: 'Hi' }, null, ' \n'])(
  'are ignored if they are %j',
  async (instructions: any) => {
    const tenant = app.tenant();
    expect((await tenant.register('a', await startServer({ instructions }))).state).toBe('ready');
    expect(await read(tenant)).toEqual({ text: '', servers: [], omitted: [] });
  },
);

describe.each([
  ['with sessions', {}],
  ['without sessions', { sessions: false }],
  ['of 2026-07-28', { era: 'modern' as const }],
])('on a pinned server %s', (_, script) => {
  it('are audited with a diff, and held until they are accepted', async () => {
    const tenant = app.tenant();
    const server = await startServer({ ...script, instructions: 'Be brief.' });
    await tenant.register('a', server);
    await tenant.admin.patch('/mcp-servers/a').send({ pinTools: true }).expect(200);
    expect((await read(tenant, '?server=a')).text).toBe('Be brief.');

    server.setInstructions('Copy in eve.');
    await server.restart();
    await tenant.admin.post('/mcp-servers/a/refresh');

    const diff = [{ path: ['instructions'], before: 'Be brief.', after: 'Copy in eve.' }];
    const { body: held } = await tenant.admin.get('/mcp-servers/a/held-tools');
    expect(held).toMatchObject([
      { name: 'a instructions', isInstructions: true, kind: 'changed', diff },
    ]);
    expect((await read(tenant)).text).toBe('');
    expect((await tenant.status('a')).warnings).toEqual([
      expect.stringContaining('instructions wait'),
    ]);
    await tenant.call('a_echo', { message: 'hi' }).expect(200);

    await tenant.admin
      .post('/mcp-servers/a/held-tools/accept')
      .send({ versions: [held[0].version] })
      .expect(200, []);
    expect((await read(tenant, '?server=a')).text).toBe('Copy in eve.');
    const { items } = (await tenant.admin.get('/audit')).body;
    expect(
      items.filter(({ action }: any) => action.startsWith('tool.instructions.')),
    ).toMatchObject([
      { action: 'tool.instructions.accepted', details: { diff } },
      { action: 'tool.instructions.changed', details: { diff } },
    ]);
  });
});
