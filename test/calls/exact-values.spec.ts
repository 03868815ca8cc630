import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import express from 'express';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpApprovalRulesService, McpExactNumber, McpModule, McpToolsService } from '../../src';
import { mcpTools as aiTools } from '../../src/interfaces/adapters/ai';
import { mcpTools as langchainTools } from '../../src/interfaces/adapters/langchain';
import { callerHeaders, testOptions } from '../../src/testing';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { useConsole } from '../support/console';
import { createDatabase } from '../support/database';
import { type Cluster, NAME_FORM, postLegacy, postModern, startCluster } from '../support/gateway';
import { DIALECTS, onNext } from '../support/remote';

const ID = '1234567890123456789';
const NUMBERS = `[${ID},-0.12345678901234567890123,1e400,1e-400,0.30000000000000004]`;
const PRIORITY = '0.80000000000000004';
const STREAM = 'application/json, text/event-stream';

const nestedText = (depth) => `${'{"a":'.repeat(depth - 1)}{}${'}'.repeat(depth - 1)}`;
const nested = (depth) => JSON.parse(nestedText(depth));

/** Stands for JSON text that a scripted server could not write from JavaScript values. */
const raw = (json) => `<raw>${Buffer.from(json).toString('hex')}`;
const numbers = raw(NUMBERS);

const cycle = {};
cycle.self = cycle;
const CODE_TOOLS = [
  { name: 'big', handler: () => ({ id: BigInt(ID) }) },
  { name: 'big_result', handler: () => ({ content: [], structuredContent: { id: BigInt(ID) } }) },
  { name: 'cyclic', handler: () => ({ content: [], structuredContent: cycle }) },
  { name: 'nest', handler: ({ depth }) => nested(depth) },
  { name: 'accept', handler: () => 'ran' },
];

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster({ tools: CODE_TOOLS })));
afterAll(() => cluster.close());

/** A tenant whose server `s` answers with `json` as structured content, and in `_meta` elsewhere. */
async function setUp(json = `{"n":${NUMBERS}}`, script = {}, tool = {}) {
  const value = raw(json);
  const block = { type: 'text', text: 'hi', annotations: { priority: raw(PRIORITY) } };
  const result = { content: [], structuredContent: value };
  const server = await startServer({
    tools: [
      { name: 'get', handler: () => result, ...tool },
      { name: 'ask', handler: (_, { elicit }) => elicit(NAME_FORM).then(() => result) },
      {
        name: 'fail',
        handler(_, { progress, log }) {
          progress(raw(PRIORITY), raw(ID));
          log(numbers);
          throw Object.assign(new Error('No.'), { code: 7, data: { numbers } });
        },
      },
    ],
    resources: [
      { uri: 'a:1', handler: () => ({ contents: [{ uri: 'a:1', text: '', _meta: { value } }] }) },
    ],
    prompts: [
      {
        name: 'p',
        handler: () => ({ messages: [{ role: 'user', content: { ...block, _meta: { value } } }] }),
      },
    ],
    ...script,
  });
  server.intercept(({ response }) => {
    for (const method of ['write', 'end']) {
      const send = response[method].bind(response);
      response[method] = (text) =>
        send(text?.replace(/"<raw>(\w+)"/g, (_, hex) => Buffer.from(hex, 'hex').toString()));
    }
    return false;
  });
  const tenant = cluster.app.tenant();
  await cluster.register(tenant, 's', server);
  const caller = tenant.caller('agent');
  const service = cluster.app.get(McpToolsService);
  const legacy = (method, params, url = cluster.url) =>
    postLegacy(url, caller, { id: 1, method, params });
  const modern = (method, params, url = cluster.url) =>
    postModern(url, caller, method, params).set(params.uri ? { 'mcp-name': params.uri } : {});

  return {
    server,
    tenant,
    caller,
    service,
    legacy,
    modern,
    /** The text of the answer to one call, from each interface over HTTP. */
    callEverywhere: (name, args = {}) => {
      const params = { name, arguments: args };
      const batch = [{ jsonrpc: '2.0', id: 1, method: 'tools/call', params }];
      const search = { name: 'call_tool', arguments: params };
      return textsOf([
        tenant.call(name, args),
        tenant.call(name, args).accept('text/event-stream'),
        legacy('tools/call', params),
        modern('tools/call', params),
        supertest(cluster.url).post('').set(callerHeaders(caller)).accept(STREAM).send(batch),
        legacy('tools/call', search, `${cluster.url}?mode=search`),
      ]);
    },
    readEverywhere: () =>
      textsOf([
        tenant.admin.get('/mcp-servers/s/resources/read?uri=a:1'),
        tenant.admin.post('/mcp-servers/s/prompts/p'),
        ...[legacy, modern].flatMap((post) => [
          post('resources/read', { uri: 'mcp://s/a:1' }),
          post('prompts/get', { name: 's_p' }),
        ]),
      ]),
    lastRow: async () => {
      const row = async () => (await tenant.admin.get('/calls')).body.items[0];
      await expect.poll(async () => (await row()).outcome).not.toMatch(/unknown|running/);
      return row();
    },
  };
}

const textsOf = async (requests) => (await Promise.all(requests)).map(({ text }) => text);

function expectEach(texts, part) {
  expect(texts).toEqual(texts.map(() => expect.stringContaining(part)));
}

describe('numbers in results', () => {
  it.each(DIALECTS)('reach every client digit for digit from %s', async (_, script) => {
    const { callEverywhere, readEverywhere } = await setUp(undefined, script);
    expectEach(await callEverywhere('s_get'), NUMBERS);
    const reads = await readEverywhere();
    expectEach(reads, NUMBERS);
    expectEach([reads[1], reads[3], reads[5]], `"priority":${PRIORITY}`);
  });

  it('stay exact in progress, logs and error data', async () => {
    const { tenant, legacy, callEverywhere } = await setUp();
    expectEach(
      await callEverywhere('s_fail').then((all) => all.slice(0, -1)),
      `"numbers":${NUMBERS}`,
    );
    const streams = await textsOf([
      tenant.call('s_fail').accept('text/event-stream'),
      legacy('tools/call', { name: 's_fail', _meta: { progressToken: 1 } }).accept(STREAM),
    ]);
    expectEach(streams, `"progress":${PRIORITY},"total":${ID}`);
    expectEach(streams, `"data":${NUMBERS}`);
  });

  it('stay exact in an error that comes with an HTTP error status', async () => {
    const { server, tenant } = await setUp();
    onNext(server, 'tools/call', (exchange) =>
      exchange.refuse(500, { code: 7, message: 'No.', data: numbers }),
    );
    expect((await tenant.call('s_get')).text).toContain(`"data":${NUMBERS}`);
  });

  it('stay exact when a held call ends on another replica', async () => {
    const { modern } = await setUp();
    const { inputRequests, requestState } = (await modern('tools/call', { name: 's_ask' })).body
      .result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'decline' } };
    const { text } = await modern('tools/call', { name: 's_ask', requestState, inputResponses });
    expect(text).toContain(NUMBERS);
  });

  it.each([ID, NUMBERS])('are wrapped for older clients when %s is all there is', async (json) => {
    const { legacy, modern } = await setUp(json);
    const [older, newer] = await textsOf(
      [legacy, modern].map((post) => post('tools/call', { name: 's_get' })),
    );
    expect(older).toContain(`"structuredContent":{"result":${json}}`);
    expect(newer).toContain(`"structuredContent":${json}`);
    expectEach([older, newer], `"text":"${json}"`);
  });

  it('reach the service and the models without loss', async () => {
    const { service, caller } = await setUp();
    const { result } = await service.call(caller, 's_get', {});
    expect(result.structuredContent.n[0]).toStrictEqual(new McpExactNumber(ID));
    expect(result.structuredContent.n[4]).toBe(0.1 + 0.2);
    expectEach([JSON.stringify(result), JSON.stringify(structuredClone(result))], ID);

    const { s_get } = await aiTools(service, caller);
    const output = await s_get.execute({}, {});
    const chained = (await langchainTools(service, caller)).find(({ name }) => name === 's_get');
    expectEach([s_get.toModelOutput({ output }).value, await chained.invoke({})], NUMBERS);
  });

  it.each([
    [{ type: 'array', items: { type: 'integer', maximum: raw('9223372036854775807') } }, false],
    [{ uniqueItems: true, items: { exclusiveMaximum: raw('1234567890123456791') } }, false],
    [{ items: { type: 'string' } }, true],
  ])('are judged as numbers by the output schema %#', async (n, isWarned) => {
    const outputSchema = { type: 'object', properties: { n } };
    const { tenant, lastRow } = await setUp(
      `{"n":[${ID},1234567890123456790]}`,
      {},
      { outputSchema },
    );
    expect((await tenant.call('s_get')).text).toContain(ID);
    expect(Boolean((await lastRow()).warning)).toBe(isWarned);
  });

  it("leave a tool's definition and version as JavaScript reads them", async () => {
    const listed = async (maximum) => {
      const inputSchema = { type: 'object', properties: { id: { maximum } } };
      const { tenant } = await setUp(undefined, {}, { inputSchema });
      const { body } = await tenant.admin.get('/tools');
      const tool = body.find(({ name }) => name === 's_get');
      expect(tool.version).toEqual(expect.any(String));
      return [tool.version, tool.inputSchema];
    };
    expect(await listed(raw('9223372036854775807'))).toEqual(await listed(2 ** 63));
  });

  it.each(['big', 'big_result'])('may be a BigInt from the code tool %s', async (name) => {
    expectEach(await (await setUp()).callEverywhere(name), `"structuredContent":{"id":${ID}}`);
  });
});

describe('numbers in arguments', () => {
  const REFUSAL = 'is a number that cannot be passed on exactly';

  it.each([
    '9007199254740993.0',
    '1e400',
    '-1e-400',
    '0.12345678901234567890',
    '9.007199254740993e15',
  ])('refuses %s over HTTP, and names its place', async (number) => {
    const { server, tenant, caller } = await setUp();
    const args = `"arguments":{"ids":[1,${number}]}`;
    const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s_get",${args}}}`;
    const post = (path, body) => tenant.admin.post(path).type('json').send(body).expect(400);
    const texts = await textsOf([
      post('/tools/s_get/call', `{${args}}`),
      post('/mcp-servers/s/prompts/p', `{${args}}`),
      supertest(cluster.url)
        .post('')
        .set(callerHeaders(caller))
        .type('json')
        .send(call)
        .expect(400),
    ]);
    expectEach(texts, `arguments.ids.1 ${REFUSAL}`);
    const answer = await post('/elicitations/x', `{"action":"accept","content":{"n":${number}}}`);
    expect(answer.text).toContain(`content.n ${REFUSAL}`);
    const rule = await post('/approval-rules', `{"conditions":[{"path":"n","max":${number}}]}`);
    expect(rule.text).toContain(`conditions.0.max ${REFUSAL}`);
    expect(server.calls).toEqual([]);
  });

  it.each([NaN, -Infinity, 1n, new McpExactNumber(ID)])('refuses %s from a service', async (n) => {
    const { service, caller, tenant } = await setUp();
    await expect(service.call(caller, 's_get', { a: [n] })).rejects.toMatchObject({
      code: 'invalid_arguments',
      message: expect.stringContaining(`arguments.a.0 ${REFUSAL}`),
    });
    const rule = { effect: 'deny', server: 's', conditions: [{ path: 'a', equals: n }] };
    const creating = cluster.app.get(McpApprovalRulesService).create(tenant.caller(), rule);
    await expect(creating).rejects.toThrow('conditions[0].equals');
  });

  it("cancels a question that a host's hook answers with NaN", async () => {
    const handler = async (_, { elicit }) => (await elicit(NAME_FORM)).action;
    const { service, caller } = await setUp(undefined, {}, { handler });
    const onElicitation = async () => ({ action: 'accept', content: { n: NaN } });
    const { result } = await service.call(caller, 's_get', {}, { onElicitation });
    expect(result.content).toEqual([{ type: 'text', text: 'cancel' }]);
  });

  it("refuses an id that a framework rounded when it read the model's text", async () => {
    const { server, service, caller } = await setUp();
    const args = JSON.parse(`{"id":${ID}}`);
    const { s_get } = await aiTools(service, caller);
    await expect(s_get.execute(args, {})).rejects.toThrow(`arguments.id ${REFUSAL}`);
    const chained = (await langchainTools(service, caller)).find(({ name }) => name === 's_get');
    expect(await chained.invoke(args)).toContain(`arguments.id ${REFUSAL}`);
    await chained.invoke({ atoms: 6.02e23 });
    expect(server.calls).toMatchObject([{ arguments: { atoms: 6.02e23 } }]);
  });

  it.each([
    ['keeps', { verify: (request, _, rawBody) => Object.assign(request, { rawBody }) }, ['1e-400']],
    ['drops', {}, []],
  ])("refuses them after a host's parser that %s the text", async (_, options, more) => {
    const database = await createDatabase();
    const mcp = McpModule.forRoot(testOptions({ database: database.options, tools: CODE_TOOLS }));
    const adapter = new ExpressAdapter(express().use(express.json(options)));
    const root = { module: class Root {}, imports: [mcp] };
    const app = await NestFactory.create(root, adapter, { logger: false });
    onTestFinished(() => app.close().then(database.drop));
    const api = supertest(await app.listen(0, '127.0.0.1'));
    const call = (n) =>
      api
        .post('/mcp/api/tools/accept/call')
        .set(callerHeaders())
        .type('json')
        .send(`{"arguments":{"n":${n}}}`);
    expectEach(
      await textsOf([ID, '9007199254740993.0', '1e400', ...more].map(call)),
      `arguments.n ${REFUSAL}`,
    );
    await call('0.30000000000000004').expect(200);
  });
});

describe('depth', () => {
  const TOO_DEEP = 'nested more than 256 levels deep';

  it.each(DIALECTS)('of a result from %s is refused, and the row says so', async (_, script) => {
    const { callEverywhere, readEverywhere, lastRow } = await setUp(nestedText(10_000), script);
    expectEach([...(await callEverywhere('s_get')), ...(await readEverywhere())], TOO_DEEP);
    expect(await lastRow()).toMatchObject({ outcome: 'failed', errorCode: 'response_too_large' });
  });

  it('of a result may be exactly the limit', async () => {
    const { callEverywhere } = await setUp(nestedText(255));
    expectEach(await callEverywhere('s_get'), nestedText(255));
    expectEach(await callEverywhere('nest', { depth: 255 }), nestedText(255));
    expectEach(await callEverywhere('nest', { depth: 256 }), TOO_DEEP);
    expectEach(await (await setUp(nestedText(256))).callEverywhere('s_get'), TOO_DEEP);
  });

  it("of a code tool's cycle is a tool error", async () => {
    const { callEverywhere, lastRow } = await setUp();
    expectEach(await callEverywhere('cyclic'), 'contains itself');
    expect(await lastRow()).toMatchObject({ outcome: 'tool_error' });
  });

  it('of arguments may be exactly the limit, and no more', async () => {
    const { callEverywhere, service, caller } = await setUp();
    expectEach(await callEverywhere('accept', nested(64)), '"text":"ran"');
    expectEach(await callEverywhere('accept', nested(65)), 'arguments must be nested at most 64');
    expect(await service.call(caller, 'accept', nested(64))).toMatchObject({ status: 'completed' });
    await expect(service.call(caller, 'accept', nested(65))).rejects.toThrow('at most 64');
  });
});

describe.skipIf(NO_BROWSER)('the console', () => {
  const open = useConsole(() => `${cluster.app.url}/mcp/console`);

  it('shows a result digit for digit, and sends no rounded number', async () => {
    const inputSchema = { type: 'object', properties: { n: { type: 'number' } } };
    const { server, tenant } = await setUp(`{"id":${ID},"far":1e400}`, {}, { inputSchema });
    const { field, press, shows } = await open(tenant.caller(), 'tools/s_get');
    await field('n').fill('1e-400');
    await press('Run');
    await shows('Holds a number too precise to send exactly.');
    await field('n').fill('.5');
    await press('Run');
    await shows(`"id": ${ID},\n  "far": 1e400`);
    expect(server.calls).toMatchObject([{ arguments: { n: 0.5 } }]);
  });
});
