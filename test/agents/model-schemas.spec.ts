import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { mcpTools as aiTools } from '../../src/interfaces/adapters/ai';
import { mcpTools as langchainTools } from '../../src/interfaces/adapters/langchain';
import { schemaForModel } from '../../src/remote/catalog/models/model-schema';
import { type TestApp, startApp, startServer } from '../support/app';
import { ERAS, connect } from '../support/gateway';
import { expectProvidersAccept } from '../support/providers';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

const string = { type: 'string' };
const integer = { type: 'integer' };

/** A tenant with one tool, which answers with the arguments that it got. */
async function setUp(schema: object, { server: name = 's', ...fields }: any = {}) {
  const inputSchema = { type: 'object', ...schema };
  const handler = (args) => ({ content: [], structuredContent: args });
  const server = await startServer({ tools: [{ name: 'run', inputSchema, handler }] });
  const tenant = app.tenant();
  await tenant.register(name, server, fields);
  const list = async (format) => (await tenant.admin.get(`/tools?format=${format}`)).body[0];
  const offered = (await list('anthropic')).input_schema;
  expectProvidersAccept(offered);
  expect((await list('openai')).function.parameters).toEqual(offered);
  const received = async (args, tool = `${name}_run`) =>
    (await tenant.call(tool, args).expect(200)).body.result.structuredContent;
  return { tenant, list, offered, received };
}

describe('the schema that a model gets', () => {
  const action = (name, more = {}) => ({
    properties: { action: { const: name }, id: string, ...more },
    required: ['action', 'id', ...Object.keys(more)],
    additionalProperties: false,
  });
  const $defs = {
    read: action('read'),
    update: action('update', { text: string }),
    delete: action('delete'),
  };

  it.each([
    { oneOf: Object.values($defs) },
    { anyOf: Object.keys($defs).map((name) => ({ $ref: `#/$defs/${name}` })), $defs },
  ])('offers every alternative at the top, case %#', async (schema) => {
    const { offered, tenant } = await setUp(schema);
    expect(offered).toEqual({
      type: 'object',
      description:
        'Use one of these sets of parameters: (action="read", id), (action="update", id, text), (action="delete", id).',
      properties: {
        action: { type: 'string', enum: ['read', 'update', 'delete'] },
        id: string,
        text: string,
      },
      required: ['action', 'id'],
      additionalProperties: false,
    });
    const { body } = await tenant.call('s_run', { action: 'update', id: '1' });
    expect(body.code).toBe('invalid_arguments');
  });

  it.each([
    [{ type: 'array' }, { type: 'array', items: {} }],
    [{ type: 'object' }, { type: 'object', properties: {} }],
    [
      { type: 'number', minimum: 0, exclusiveMinimum: true },
      { type: 'number', exclusiveMinimum: 0 },
    ],
    [{ type: 'string', nullable: true }, { type: ['string', 'null'] }],
    [
      { type: 'int', maximum: '9' },
      { type: 'integer', maximum: 9 },
    ],
    [{ type: 'String', description: null, enum: [] }, string],
    ['string', string],
    [
      { type: 'array', items: [string], additionalItems: integer },
      { type: 'array', prefixItems: [string], items: integer },
    ],
    [
      { properties: { a: { ...string, required: true } }, dependencies: { a: ['b'] } },
      { properties: { a: string }, required: ['a'], dependentRequired: { a: ['b'] } },
    ],
    [
      { $ref: '#', description: 'A child.' },
      { type: 'object', properties: {}, description: 'A child.' },
    ],
    [{ $ref: 'https://example.com/schema' }, {}],
  ])('has %j as %j', async (given, expected) => {
    expect((await setUp({ properties: { it: given } })).offered.properties.it).toEqual(expected);
  });

  it('has names that Anthropic accepts, and the server gets its own back', async () => {
    const page = { type: 'object', properties: { $top: integer, top: integer } };
    const { offered, received } = await setUp({
      properties: { 'filter[name]': string, pages: { type: 'array', items: page } },
      required: ['filter[name]'],
    });
    const [filter] = offered.required;
    const [top] = Object.keys(offered.properties.pages.items.properties);
    const own = { 'filter[name]': 'a', pages: [{ $top: 1, top: 2 }] };
    expect(await received({ [filter]: 'a', pages: [{ [top]: 1, top: 2 }] })).toEqual(own);
    expect(await received(own)).toEqual(own);
  });

  it("has a name that Gemini accepts, under which the tool's rules still hold", async () => {
    const { list, received, tenant } = await setUp({}, { server: '1password' });
    const { name, parametersJsonSchema } = await list('gemini');
    expect(name).toMatch(/^_1password_run_\w+$/);
    expectProvidersAccept(parametersJsonSchema);
    expect(await received({ a: 1 }, name)).toEqual({ a: 1 });

    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'deny', tool: '1password_run' })
      .expect(200);
    expect((await tenant.call(name)).body.code).toBe('call_denied');
  });

  it('is the same in the adapters, and at the gateway on request', async () => {
    const schema = { properties: { $top: { ...integer, 'x-mcp-header': 'Top' } } };
    const { tenant, list } = await setUp(schema, { server: '1password' });
    const { name, parametersJsonSchema: offered } = await list('gemini');
    const [service, caller] = [app.get(McpToolsService), tenant.caller('agent')];
    expect((await aiTools(service, caller))[name].inputSchema.jsonSchema).toEqual(offered);
    expect(await langchainTools(service, caller)).toMatchObject([{ name, schema: offered }]);

    for (const era of ERAS) {
      const { sdk, call } = await connect(era, `${app.url}/mcp/gateway?Format=Gemini`, caller);
      expect((await sdk.listTools()).tools).toMatchObject([{ name, inputSchema: offered }]);
      const args = { [Object.keys(offered.properties)[0]]: 5 };
      expect((await call(name, args)).structuredContent).toEqual({ $top: 5 });
    }
  });

  it('stays small when references multiply', () => {
    const $defs = Object.fromEntries(
      Array.from({ length: 30 }, (_, level) => {
        const next = { $ref: `#/$defs/${level + 1}` };
        return [level, { type: 'object', properties: { a: next, b: next } }];
      }),
    );
    const schema = schemaForModel({ properties: { it: { $ref: '#/$defs/0' } }, $defs });
    expect(JSON.stringify(schema).length).toBeLessThan(200_000);
    expectProvidersAccept(schema);
  });

  it('comes with a warning when a provider would refuse so many tools', async () => {
    const tools = Array.from({ length: 65 }, (_, index) => ({ name: `tool_${index}` }));
    const tenant = app.tenant();
    const server = await startServer({ tools });
    for (const name of ['a', 'b']) await tenant.register(name, server);
    const warning = async (format) =>
      (await tenant.admin.get(`/tools?format=${format}`)).headers['x-tools-warning'];
    expect(await warning('openai')).toMatch(/130 tools.*more than 128/);
    expect(await warning('gemini')).toBeUndefined();
  });
});

describe('arguments that a model got slightly wrong', () => {
  const properties = {
    limit: integer,
    all: { type: 'boolean' },
    where: { type: 'object', properties: { id: integer } },
    ids: { type: 'array', items: integer },
    note: string,
    either: { type: ['string', 'integer'] },
    cleared: { type: ['integer', 'null'] },
  };

  it.each([
    [
      { limit: '50', all: 'True' },
      { limit: 50, all: true },
    ],
    [
      { where: '{"id":"1"}', ids: '[1, 2]' },
      { where: { id: 1 }, ids: [1, 2] },
    ],
    [
      { ids: ['1', 2], note: 7 },
      { ids: [1, 2], note: '7' },
    ],
    [{ limit: null, cleared: null }, { cleared: null }],
    [
      { limit: '1', note: '2', either: '3', other: '4' },
      { limit: 1, note: '2', either: '3', other: '4' },
    ],
  ])('mends %j', async (given, expected) => {
    expect(await (await setUp({ properties })).received(given)).toEqual(expected);
  });

  it('refuses what has no reading, or more than one', async () => {
    const { tenant } = await setUp({ properties, required: ['note'] });
    const wrong = ['', '1.5', '1,000', '0x10', '007', 'fifty', '12345678901234567890'];
    for (const args of [
      ...wrong.map((limit) => ({ limit, note: '' })),
      { all: 1, note: '' },
      { note: null },
      { note: 1.5 },
    ])
      expect((await tenant.call('s_run', args)).body.code, JSON.stringify(args)).toBe(
        'invalid_arguments',
      );
  });

  it('shows the mended value to rules and to the approver', async () => {
    const { tenant, received } = await setUp({ properties }, { requiresApproval: true });
    const conditions = [{ path: 'limit', min: 1000 }];
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'deny', tool: 's_run', conditions })
      .expect(200);
    expect((await tenant.call('s_run', { limit: '1000' })).body.code).toBe('call_denied');

    await tenant.call('s_run', { limit: '5' }).expect(202);
    const [approval] = (await tenant.admin.get('/approvals')).body;
    expect(approval.arguments).toEqual({ limit: 5 });
    await tenant.admin
      .post(`/approvals/${approval.id}/decide`)
      .send({ approved: true })
      .expect(200);
    expect(await received({ limit: '5' })).toEqual({ limit: 5 });
  });
});
