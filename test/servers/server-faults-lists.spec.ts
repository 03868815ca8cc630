import { describe, expect, it } from 'vitest';
import { MAX_ITEMS, MAX_PAGES } from '../../src/remote/connections/paging';
import type { ScriptedTool } from '../../src/testing/script';
import { startServer } from '../support/app';
import { received, useRemotes } from '../support/remote';

const { remote, register } = useRemotes({ maxToolsPerServer: 10_000, maxResponseBytes: 2_000_000 });
const named = (count: number, prefix = 't') =>
  Array.from({ length: count }, (_, index) => ({ name: `${prefix}${index}` }));
const taking = (name: string, value: object, more?: object): ScriptedTool => ({
  name,
  inputSchema: { type: 'object', properties: { value }, ...more },
});
const failing = (code: number) => () => {
  throw Object.assign(new Error('No'), { code });
};

describe('a list in pages', () => {
  const page =
    (prefix: string, more = {}) =>
    () => ({ tools: named(2, prefix), ...more });
  const first = (nextCursor: unknown) => page('a', { nextCursor });

  it.each([
    ['an empty cursor', [first(''), page('b')], 4],
    ['an empty cursor that starts over', [first(''), first('')], 2],
    ['an empty cursor that is refused', [first(''), failing(-32602)], 2],
    ['a number as its cursor', [first(2), page('b', { nextCursor: null })], 4],
    ['next_cursor', [page('a', { next_cursor: 'x' }), page('b')], 4],
    ['one cursor for all', [first('x'), page('b', { nextCursor: 'x' }), page('c')], 6],
    ['an empty page', [first('x'), () => ({ tools: [], nextCursor: 'y' }), page('b')], 4],
    ['a last page without a list', [first('x'), () => ({})], 2],
  ])('with %s is read in full', async (_, pages, toolCount) => {
    let index = 0;
    const list = ({ cursor }: any) => pages[(index = cursor === undefined ? 0 : index + 1)]!();
    const { status } = await remote({ methods: { 'tools/list': list } });
    expect(status).toMatchObject({ state: 'ready', toolCount, warnings: [] });
  });

  it('keeps its first page, with a warning, if its own cursor is refused', async () => {
    const list = ({ cursor }: any) => (cursor ? failing(-32602) : first('x'))();
    expect((await remote({ methods: { 'tools/list': list } })).status).toMatchObject({
      toolCount: 2,
      warnings: [expect.stringContaining('refused its own cursor')],
    });
  });

  it('is read to its end', async () => {
    expect((await remote({ tools: named(25), pageSize: 4 })).status).toMatchObject({
      toolCount: 25,
      warnings: [],
    });
  });

  it('has no duplicates when a cursor repeats', async () => {
    const list = () => ({ tools: named(3), nextCursor: 'again' });
    expect((await remote({ methods: { 'tools/list': list } })).status).toMatchObject({
      toolCount: 3,
      warnings: [expect.stringContaining('repeated a cursor')],
    });
  });

  it.each([
    ['pages', () => named(1), MAX_PAGES, `${MAX_PAGES} pages`],
    ['items', () => named(3000), MAX_ITEMS, `first ${MAX_ITEMS}`],
    ['bytes', () => [{ name: 't', padding: 'a'.repeat(50_000) }], 40, '2000000 bytes'],
  ])('that has no end is cut by the limit on %s', async (_, page, count, warning) => {
    let number = 0;
    const list = () => {
      const resources = page().map((item) => ({ ...item, uri: `x:${number}/${item.name}` }));
      return { resources, nextCursor: String(++number) };
    };
    const { connection } = await remote({ resources: [], methods: { 'resources/list': list } });
    const { items, warnings } = await (await connection()).list('resources');
    expect(items).toHaveLength(count);
    expect(warnings).toEqual([expect.stringContaining(warning)]);
  });
});

describe.each([[{}], [{ era: 'modern' as const }]])('among the tools of %j', (era) => {
  it('a malformed one is left out with a warning', async () => {
    const malformed = [
      null,
      { name: 7 },
      { name: 'text', inputSchema: 'x' },
    ] as unknown as ScriptedTool[];
    const tools = [
      ...malformed,
      { name: 'array', inputSchema: { type: 'array' } },
      { name: 'fine' },
    ];
    const { status, tenant, call } = await remote({ ...era, tools });
    expect(await tenant.toolNames()).toEqual(['s_fine']);
    expect(status.warnings.join()).toContain('array');
    expect(await call('fine')).toBe('{}');
  });

  it('one without a schema or description is usable', async () => {
    const { call } = await remote({ ...era, tools: [{ name: 'bare', inputSchema: undefined }] });
    expect(await call('bare', { a: 1 })).toBe('{"a":1}');
  });

  it('odd names get distinct, stable names that reach the right tool', async () => {
    const names = ['files.read', 'files/read', 'files_read', 'ファイルを読む', 'x'.repeat(100)];
    const tools = names.map((name) => ({ name, handler: () => name }));
    const { server, tenant, call, refresh } = await remote({ ...era, tools });
    const aliases = async () => {
      const { body } = await tenant.admin.get('/tools');
      return Object.fromEntries<string>(body.map((tool: any) => [tool.name, tool.originalName]));
    };
    const before = await aliases();
    expect(Object.keys(before)).toHaveLength(names.length);
    for (const [alias, name] of Object.entries(before)) {
      expect(alias).toMatch(/^[\w-]{1,64}$/);
      expect(await call(alias.slice('s_'.length))).toBe(name);
    }
    server.setTools(tools.toReversed());
    await refresh();
    expect(await aliases()).toEqual(before);
  });
});

describe("a tool's schema", () => {
  it('may use any draft, reference or format, and nothing is fetched', async () => {
    const elsewhere = await startServer();
    const tools = [
      taking('draft7', { type: 'string' }, { $schema: 'http://json-schema.org/draft-07/schema#' }),
      taking('draft2020', {}, { $schema: 'https://json-schema.org/draft/2020-12/schema' }),
      taking('recursive', { anyOf: [{ type: 'string' }, { $ref: '#' }] }),
      taking('dangling', { $ref: '#/$defs/missing' }),
      taking('remote', { $ref: elsewhere.url }),
      taking('format', { type: 'string', format: 'postcode' }),
    ];
    const { call } = await remote({ tools });
    for (const { name } of tools) expect(await call(name, { value: 'x' })).toBe('{"value":"x"}');
    expect(elsewhere.requests).toEqual([]);
  });

  it("may have another server's $id", async () => {
    const sharing = (type: string) => ({
      tools: [taking('t', { type }, { $id: 'https://example.com/same' })],
    });
    const [first, second] = [await remote(sharing('string')), await remote(sharing('number'))];
    expect(await first.call('t', { value: 'x' })).toBe('{"value":"x"}');
    expect(await second.call('t', { value: 1 })).toBe('{"value":1}');
    await expect(second.call('t', { value: 'x' })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });

  it('may have a catastrophic pattern', async () => {
    const { call } = await remote({ tools: [taking('t', { type: 'string', pattern: '^(a+)+$' })] });
    await expect(call('t', { value: `${'a'.repeat(5000)}!` })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });

  it('that is huge or deep leaves only that tool out', async () => {
    const server = await startServer();
    const deep = `${'{"not":'.repeat(50_000)}{}${'}'.repeat(50_000)}`;
    const tools = `[{"name":"deep","inputSchema":${deep}},{"name":"long","description":"${'a'.repeat(1_200_000)}"},{"name":"fine"}]`;
    server.intercept((exchange) => {
      const { method, id } = exchange.message ?? {};
      if (method !== 'tools/list') return false;
      exchange.respond(200, {}, `{"jsonrpc":"2.0","id":${id},"result":{"tools":${tools}}}`);
      return true;
    });
    const { status, tenant } = await register(server);
    expect(await tenant.toolNames()).toEqual(['s_fine']);
    expect(status.warnings).toHaveLength(2);
  });

  it('that its result misses leaves a warning on the record', async () => {
    const sent = { content: [], structuredContent: { n: 'one' } };
    const outputSchema = { type: 'object', properties: { n: { type: 'number' } } };
    const { tenant, result } = await remote({
      tools: [{ name: 't', outputSchema, handler: () => sent }],
    });
    expect(await result('t')).toEqual(sent);
    await expect
      .poll(async () => (await tenant.admin.get('/calls')).body.items)
      .toMatchObject([{ outcome: 'ok', warning: expect.any(String) }]);
  });
});

it('a server with only resources is healthy', async () => {
  const methods = { 'tools/list': failing(-32601) };
  const { status } = await remote({ capabilities: { resources: {} }, methods });
  expect(status).toMatchObject({ state: 'ready', error: null, toolCount: 0, warnings: [] });
});

it.each([{}, { tools: null }, { resources: {} }])(
  'a server that declares %j has its tools found',
  async (capabilities) => {
    for (const era of ['legacy', 'modern'] as const) {
      const { call } = await remote({ era, capabilities });
      expect(await call('echo', { message: 'hi' })).toBe('hi');
    }
  },
);

it.each([
  [{ tools: {} }, -32601, 'has no tools/list'],
  [{ resources: {} }, -32603, 'did not list any'],
])(
  'a server that declares %j and fails with %i has a warning',
  async (capabilities, code, text) => {
    const { status } = await remote({ capabilities, methods: { 'tools/list': failing(code) } });
    expect(status).toMatchObject({ state: 'ready', warnings: [expect.stringContaining(text)] });
  },
);

it('a server that fails resources/list keeps its tools', async () => {
  const { server, call, refresh, connection } = await remote({ resources: [] });
  server.failWith(500, { on: 'resources/list' });
  await expect((await connection()).list('resources')).rejects.toMatchObject({
    code: 'server_failed',
  });
  expect(await refresh()).toMatchObject({ state: 'ready' });
  expect(await call('echo', { message: 'hi' })).toBe('hi');
});

it('a storm of list_changed is followed with few listings', async () => {
  const { server, tenant } = await remote({ listChanged: true });
  for (let change = 1; change <= 200; change++) server.setTools([{ name: `v${change}` }]);
  await expect.poll(tenant.toolNames).toEqual(['s_v200']);
  expect(received(server, 'tools/list').length).toBeLessThan(5);
});
