import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { McpToolsService } from '../../src';
import { ToolsetRepository } from '../../src/calls/restrictions/toolset.repository';
import { McpServerRepository } from '../../src/registry/servers/mcp-server.repository';
import { type TestApp, startApp, startServer } from '../support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

const id = { type: 'string' };
const tools = [
  { name: 'comment', description: 'Comments on an issue.' },
  {
    name: 'create_issue',
    description: 'Opens one.',
    inputSchema: { anyOf: [{ properties: { id } }] },
  },
];

async function setUp() {
  const server = await startServer({ tools });
  const tenant = app.tenant();
  await tenant.register('git', server);
  const get = async (query: string) =>
    (await tenant.as('reader').get(`/tools?${query}`).expect(200)).body;
  const names = async (query: string) => (await get(query)).map(({ name }: any) => name);
  return { server, tenant, get, names };
}

it("ranks a tenant's own tools, and follows a change", async () => {
  const { server, tenant, names } = await setUp();
  expect(await names('q=Issue')).toEqual(['git_create_issue', 'git_comment']);
  expect(await names('q=issue&limit=1')).toEqual(['git_create_issue']);
  await app.tenant().admin.get('/tools?q=issue').expect(200, []);
  expect(await names('q=+')).toHaveLength(2);

  server.setTools([{ name: 'close_issue' }]);
  await tenant.admin.post('/mcp-servers/refresh').expect(200);
  expect(await names('q=issue')).toEqual(['git_close_issue']);
  expect(await names('')).toEqual(['git_close_issue']);
});

it('searches one server or one toolset', async () => {
  const { server, tenant } = await setUp();
  await tenant.register('lab', server);
  const search = (options: object) =>
    app.get(McpToolsService).search(tenant.caller(), 'create', options);
  expect(await search({ server: 'lab' })).toMatchObject([{ name: 'lab_create_issue' }]);
  expect(await search({ toolset: { tools: ['git_*'] } })).toMatchObject([
    { name: 'git_create_issue' },
  ]);
});

it.each([`q=${'a'.repeat(501)}`, 'q=a&limit=0', 'q=a&limit=101', 'q=a&limit=x', 'format=llama'])(
  'refuses bad query %#',
  async (query) => {
    const { body } = await app.tenant().admin.get(`/tools?${query}`);
    expect(body.code).toBe('invalid_request');
  },
);

it('lists tools as OpenAI and Anthropic take them', async () => {
  const { get } = await setUp();
  const named = { name: 'git_create_issue', description: 'Opens one.' };
  const schema = { type: 'object', properties: { id } };
  expect((await get('format=OpenAI'))[1]).toEqual({
    type: 'function',
    function: { ...named, parameters: schema },
  });
  expect((await get('format=anthropic'))[1]).toEqual({ ...named, input_schema: schema });
  expect(await get('format=anthropic&q=create')).toEqual([{ ...named, input_schema: schema }]);
});

it('answers a warm list and search from memory', async () => {
  const { tenant, names } = await setUp();
  await tenant.admin
    .put('/toolsets/talk')
    .send({ tools: ['git_comment'] })
    .expect(200);
  await names('toolset=talk');
  const loads = [
    vi.spyOn(app.get(McpServerRepository), 'list'),
    vi.spyOn(app.get(ToolsetRepository), 'list'),
  ];
  onTestFinished(() => void vi.restoreAllMocks());
  expect(await names('toolset=talk')).toEqual(['git_comment']);
  expect(await names('')).toHaveLength(2);
  expect(await names('q=issue')).toHaveLength(2);
  for (const load of loads) expect(load).not.toHaveBeenCalled();
});
