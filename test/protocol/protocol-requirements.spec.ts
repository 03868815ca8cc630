import supertest from 'supertest';
import { describe, expect, it } from 'vitest';
import { callerHeaders } from '../../src/testing';
import type { Script } from '../../src/testing/script';
import {
  ERAS,
  NAME_FORM,
  connect,
  initialize,
  postLegacy,
  postModern,
  textOf,
} from '../support/gateway';
import { onNext, received, useRemotes } from '../support/remote';

const { remote } = useRemotes();

describe('as a client', () => {
  it('answers a question of an unknown mode with -32602', async () => {
    const question = { mode: 'voice', message: 'Speak' };
    const handler = (_, { ask }) =>
      ask('elicitation/create', question).then(
        () => '',
        () => '',
      );
    const { server, call } = await remote({ tools: [{ name: 't', handler }] });
    await call('t');
    const answers = server.requests.filter(({ message }) => message?.error);
    expect(answers).toMatchObject([{ message: { error: { code: -32602 } } }]);
  });

  it('fails a watch that the acknowledgement leaves out', async () => {
    const capabilities = { resources: { subscribe: true } };
    const { server, connection } = await remote({ era: 'modern', capabilities });
    onNext(server, 'subscriptions/listen', (exchange) => {
      const _meta = { 'io.modelcontextprotocol/subscriptionId': exchange.message?.id };
      const params = { _meta, notifications: {} };
      exchange.send({ method: 'notifications/subscriptions/acknowledged', params });
    });
    const watching = (await connection()).watchResource(
      'a://b',
      () => {},
      new AbortController().signal,
    );
    await expect(watching).rejects.toThrow('does not report changes');
  });

  it('checks arguments by the dialect 2019-09', async () => {
    const inputSchema = {
      $schema: 'https://json-schema.org/draft/2019-09/schema',
      type: 'object',
      properties: { pair: { type: 'array', items: [{ type: 'object' }], additionalItems: false } },
    };
    const { call } = await remote({ tools: [{ name: 't', inputSchema }] });
    expect(await call('t', { pair: [{}] })).toBe('{"pair":[{}]}');
    await expect(call('t', { pair: [{}, {}] })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });
});

describe('the gateway', () => {
  async function gateway(script?: Script) {
    const { app, tenant, server } = await remote(script);
    const [url, caller] = [`${app.url}/mcp/gateway`, tenant.caller()];
    return {
      url,
      caller,
      server,
      modern: (method: string, params?: object) => postModern(url, caller, method, params),
      legacy: (method: string, params?: object) =>
        postLegacy(url, caller, { id: 1, method, params }),
    };
  }
  const failing = (code: number, data?: object) => ({
    name: 't',
    handler: () => Promise.reject(Object.assign(new Error('No'), { code, data })),
  });

  it('marks each 2026-07-28 result, and lets no cache share one', async () => {
    const { modern } = await gateway({
      resources: [{ uri: 'a://b', text: 'c' }],
      prompts: [{ name: 'p' }],
    });
    const marks = {
      resultType: 'complete',
      _meta: { 'io.modelcontextprotocol/serverInfo': { name: expect.any(String) } },
    };
    const uri = 'mcp://s/a://b';
    const lists = ['tools', 'prompts', 'resources', 'resources/templates'];
    for (const asking of [
      modern('server/discover'),
      ...lists.map((list) => modern(`${list}/list`)),
      modern('resources/read', { uri }).set('mcp-name', uri),
    ]) {
      expect((await asking).body.result).toMatchObject({
        ...marks,
        ttlMs: 0,
        cacheScope: 'private',
      });
    }
    const { body } = await modern('tools/call', { name: 's_echo', arguments: { message: 'hi' } });
    expect(body.result).toMatchObject(marks);
  });

  it('refuses a call with an unknown log level', async () => {
    const _meta = { 'io.modelcontextprotocol/logLevel': 'loud' };
    const { body } = await (await gateway()).modern('tools/call', { name: 's_echo', _meta });
    expect(body.error.code).toBe(-32602);
  });

  it.each(ERAS)('makes a plain call of a %s one that asks for a task', async (era) => {
    const params = { name: 's_echo', arguments: { message: 'hi' }, task: { ttl: 1000 } };
    expect(textOf((await (await gateway())[era]('tools/call', params)).body.result)).toBe('hi');
  });

  it.each(ERAS)('refuses a %s cursor that it did not give', async (era) => {
    const send = (await gateway())[era];
    for (const list of ['tools', 'prompts', 'resources', 'resources/templates']) {
      expect((await send(`${list}/list`, { cursor: 'abc' })).body.error.code).toBe(-32602);
      expect((await send(`${list}/list`, { cursor: '' })).body).toHaveProperty('result');
    }
  });

  it('passes on that a server misses a capability', async () => {
    const data = { requiredCapabilities: { sampling: {} } };
    const { modern } = await gateway({ tools: [failing(-32021, data)] });
    const { body } = await modern('tools/call', { name: 's_t' }).expect(400);
    expect(body.error).toMatchObject({ code: -32021, data });
  });

  it.each([-32022, -32050])("does not pass a server's %i on as its own", async (code) => {
    const { modern } = await gateway({ tools: [failing(code)] });
    const { body } = await modern('tools/call', { name: 's_t' }).expect(200);
    expect(body.error).toMatchObject({ code: -32603, message: expect.stringContaining(`${code}`) });
  });

  it.each(ERAS)('shows a required link to a %s client that cannot open one', async (era) => {
    const elicitations = [{ mode: 'url', url: 'https://pay.example/1', message: 'Pay' }];
    const send = (await gateway({ tools: [failing(-32042, { elicitations })] }))[era];
    const { result } = (await send('tools/call', { name: 's_t' })).body;
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain('https://pay.example/1');
  });

  it("makes progress rise although the server's does not", async () => {
    const handler = (_, { progress }) => ([1, 1, 0, 2].forEach((step) => progress(step)), 'done');
    const { url, caller } = await gateway({ tools: [{ name: 't', handler }] });
    const heard: number[] = [];
    const { call } = await connect('legacy', url, caller);
    await call('s_t', {}, { onprogress: ({ progress }) => heard.push(progress) });
    expect(heard.map(Math.round)).toEqual([1, 1, 1, 2]);
    expect(heard.slice(1).every((step, index) => step > heard[index]!)).toBe(true);
  });

  it('gives a structured result as text too, if it has none', async () => {
    const handler = () => ({ content: [], structuredContent: { rows: 2 } });
    const { legacy } = await gateway({ tools: [{ name: 't', handler }] });
    expect(textOf((await legacy('tools/call', { name: 's_t' })).body.result)).toBe('{"rows":2}');
  });

  it('gives at most 100 completions', async () => {
    const values = Array.from({ length: 150 }, (_, index) => `v${index}`);
    const methods = { 'completion/complete': () => ({ completion: { values } }) };
    const { legacy } = await gateway({ prompts: [{ name: 'p' }], methods });
    const params = { ref: { type: 'ref/prompt', name: 's_p' }, argument: { name: 'a', value: '' } };
    const { completion } = (await legacy('completion/complete', params)).body.result;
    expect(completion).toEqual({ values: values.slice(0, 100), hasMore: true });
  });

  it.each(ERAS)('tells a %s client which server asks', async (era) => {
    const handler = async (_, { elicit }) => (await elicit(NAME_FORM)).action;
    const { url, caller } = await gateway({
      tools: [{ name: 't', handler }],
      prompts: [{ name: 'p', handler }],
      resources: [{ uri: 'a://b', handler }],
    });
    const asked: string[] = [];
    const onQuestion = ({ message }) => (asked.push(message), { action: 'decline' });
    const { sdk, call } = await connect(era, url, caller, { onQuestion });
    await call('s_t');
    await sdk.getPrompt({ name: 's_p' });
    await sdk.readResource({ uri: 'mcp://s/a://b' });
    expect(asked).toEqual(Array(3).fill('The server "s" asks: Who are you?'));
  });

  it("refuses an unknown version on a session's GET and DELETE", async () => {
    const { url, caller } = await gateway();
    const session = (await initialize(url, caller)).headers['mcp-session-id']!;
    const http = supertest.agent(url).set({ ...callerHeaders(caller), 'mcp-session-id': session });
    await http.get('').set('mcp-protocol-version', '1999-01-01').expect(400);
    await http.delete('').set('mcp-protocol-version', '1999-01-01').expect(400);
    await http.delete('').set('mcp-protocol-version', '2025-11-25').expect(200);
  });

  it('holds each Mcp-Param header to its argument', async () => {
    const properties = {
      zone: { type: 'string', 'x-mcp-header': 'Zone' },
      shard: { type: 'integer', 'x-mcp-header': 'Shard' },
    };
    const inputSchema = { type: 'object', properties };
    const { server, modern } = await gateway({
      era: 'modern',
      tools: [{ name: 't', inputSchema }],
    });
    const send = (args: object, headers: Record<string, string>) =>
      modern('tools/call', { name: 's_t', arguments: args }).set(headers);
    await send({ shard: 42 }, { 'mcp-param-shard': '42.0' }).expect(200);
    await send({ zone: 'é' }, { 'mcp-param-zone': '=?base64?w6k=?=' }).expect(200);
    for (const refused of [
      send({}, { 'mcp-param-zone': 'eu' }),
      send({ zone: 'é' }, { 'mcp-param-zone': 'é' }),
      send({ zone: 'é' }, { 'mcp-param-zone': '=?base64?w6k?=' }),
      send({ shard: 0 }, { 'mcp-param-shard': '' }),
    ]) {
      expect((await refused.expect(400)).body.error.code).toBe(-32020);
    }
    expect(received(server, 'tools/call')).toHaveLength(2);
  });
});
