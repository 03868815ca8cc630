import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ScriptedMcpServer, callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, type TestTenant, startApp } from '../support/app';
import { NAME_FORM, postModern, textOf } from '../support/gateway';

const call = (params: object) => ({ method: 'tools/call', params: { name: 'args', ...params } });
const list = (fields: object) => ({ method: 'tools/list', ...fields });
const hello = (params: object) => ({
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', ...params },
});
const PROTOCOL = 'io.modelcontextprotocol/';
const BOTH = { accept: 'application/json, text/event-stream' };

describe.each(PLATFORMS)('on %s', (platform) => {
  let [app, tenant, server, url]: [TestApp, TestTenant, ScriptedMcpServer, string] = [] as any;
  beforeAll(async () => {
    app = await startApp({}, { platform });
    server = await ScriptedMcpServer.start({
      tools: [
        { name: 'args' },
        { name: 'slow', handler: (_, { progress }) => (progress(1), 'done') },
        { name: 'ask', handler: async (_, { elicit }) => (await elicit(NAME_FORM)).action },
      ],
      prompts: [{ name: 'args' }],
      methods: {
        'completion/complete': ({ argument }: any) => ({
          completion: { values: [argument.value] },
        }),
      },
    });
    tenant = app.tenant();
    await tenant.admin
      .put('/mcp-servers/s')
      .send({ endpoint: server.url, requiresApproval: false });
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    url = `${app.url}/mcp/gateway/servers/s`;
  });
  afterAll(async () => {
    await app.close();
    await server.stop();
  });

  const postText = (text: string, headers: object = {}) =>
    supertest(url)
      .post('')
      .set({
        ...callerHeaders(tenant.caller()),
        ...BOTH,
        'content-type': 'application/json',
        ...headers,
      })
      .send(text);
  const post = (message: object, headers?: object) =>
    postText(JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }), headers);

  it.each([
    list({ params: null }),
    list({ params: [] }),
    list({ params: { cursor: null, _meta: null } }),
    list({ params: { cursor: '', _meta: [] } }),
    list({ params: { _meta: { progressToken: null } } }),
    list({ params: { method: 'tools/list' }, type: 'request' }),
    list({ result: null, error: null }),
    list({ jsonrpc: undefined }),
    list({ id: 0 }),
    list({ id: '' }),
    { method: 'ping', params: null },
    { method: 'resources/list', params: { cursor: null } },
    { method: 'notifications/initialized', params: null },
    hello({}),
    hello({ capabilities: [], clientInfo: { name: 'php' } }),
    hello({
      capabilities: {
        experimental: null,
        roots: { listChanged: null },
        sampling: [],
        elicitation: null,
      },
      clientInfo: { name: 'java', version: 1, title: null, icons: null },
    }),
    {
      method: 'initialize',
      params: { protocol_version: '2025-06-18', client_info: { name: 'py' }, meta: null },
    },
  ])('serves %j', async (message: any) => {
    const { body } = await post(message).expect(200);
    expect(body).toEqual({ jsonrpc: '2.0', id: message.id ?? 1, result: expect.any(Object) });
  });

  it.each([
    [{ arguments: null, task: null }, {}],
    [{ arguments: [] }, {}],
    [{ arguments: '' }, {}],
    [{ arguments: '{"a":1}' }, { a: 1 }],
    [{ arguments: { a: null, b: [] } }, { a: null, b: [] }],
  ])('reads the arguments in %j', async (params, expected) => {
    expect(JSON.parse(textOf((await post(call(params))).body.result))).toEqual(expected);
  });

  it('writes the arguments of a prompt or a completion as texts', async () => {
    const prompt = await post({
      method: 'prompts/get',
      params: { name: 'args', arguments: { a: 1, b: true, c: null } },
    });
    expect(prompt.body.result.messages[0].content.text).toBe('{"a":"1","b":"true"}');
    const ref = { type: 'ref/prompt', name: 'args', uri: null };
    const params = { ref, argument: { name: 'a', value: 4 }, context: { arguments: null } };
    expect(
      (await post({ method: 'completion/complete', params })).body.result.completion.values,
    ).toEqual(['4']);
  });

  it('takes a notification whose id is null', () =>
    post({ id: null, method: 'notifications/initialized', params: null }).expect(202));

  it('returns a 64-bit id and progress token digit for digit', async () => {
    const long = '1799089119123456789';
    const params = `{"name":"slow","_meta":{"progressToken":${long}}}`;
    const { text } = await postText(
      `{"jsonrpc":"2.0","id":${long},"method":"tools/call","params":${params}}`,
    );
    expect(text).toContain(`"progressToken":${long},`);
    expect(text).toContain(`"id":${long},"result"`);
  });

  it('takes nulls in the envelope of 2026-07-28, and in an answer to a question', async () => {
    const _meta = {
      [`${PROTOCOL}clientCapabilities`]: { elicitation: { form: [], url: null }, roots: null },
      [`${PROTOCOL}clientInfo`]: null,
      [`${PROTOCOL}logLevel`]: null,
    };
    const send = async (params: object) =>
      (
        await postModern(url, tenant.caller(), 'tools/call', {
          name: 'ask',
          arguments: null,
          _meta,
          ...params,
        })
      ).body.result;
    const { inputRequests, requestState } = await send({
      requestState: null,
      inputResponses: null,
    });
    const inputResponses = {
      [Object.keys(inputRequests)[0]]: { action: 'decline', content: null, _meta: null },
    };
    expect(textOf(await send({ requestState, inputResponses }))).toBe('decline');
  });

  it("takes an older client's answer that has a null error", () =>
    post({
      id: 'question',
      method: null,
      result: { action: 'decline', content: null },
      error: null,
    }).expect(202));

  it.each([
    { accept: 'application/json' },
    { accept: '*/*' },
    { accept: '' },
    { 'content-type': 'Application/JSON;charset=UTF-8' },
    { 'content-type': 'text/plain; charset=utf-8' },
    { 'content-type': 'application/x-www-form-urlencoded' },
    { 'mcp-session-id': '', 'mcp-protocol-version': '' },
    { 'mcp-session-id': 'null' },
    { 'mcp-protocol-version': '2025-06-18, 2025-06-18' },
  ])('answers JSON under the headers %j', async (headers) => {
    expect((await post(list({}), headers).expect(200)).body.result.tools).toHaveLength(3);
  });

  it('answers in the only form that a client accepts', async () => {
    const streamed = await post(hello({}), { accept: 'text/event-stream' }).expect(
      'content-type',
      /event-stream/,
    );
    expect(streamed.text).toContain('"serverInfo"');
    const session = { 'mcp-session-id': streamed.headers['mcp-session-id'] };
    const level = await post({ method: 'logging/setLevel', params: { level: 'INFO' } }, session);
    expect(level.body.result).toEqual({});

    const batch = JSON.stringify([1, 2].map((id) => ({ id, method: 'ping', params: null })));
    const { body } = await postText(batch, { accept: 'application/json' });
    expect(body).toEqual([1, 2].map((id) => ({ jsonrpc: '2.0', id, result: {} })));
  });

  it.each([
    [call({ name: null }), 'params.name is required'],
    [call({ name: 7 }), 'params.name must be a string'],
    [call({ arguments: [1] }), 'params.arguments must be an object'],
    [call({ arguments: '{"id":1234567890123456789}' }), 'params.arguments must be an object'],
    [call({ _meta: 'x' }), 'params._meta must be an object'],
    [call({ _meta: { progressToken: {} } }), 'progressToken must be a string or a whole number'],
    [{ method: 'tools/call' }, 'params is required'],
    [{ method: 'resources/read', params: {} }, 'params.uri is required'],
    [
      { method: 'prompts/get', params: { name: 'args', arguments: { a: {} } } },
      'params.arguments.a must be a string',
    ],
    [
      { method: 'completion/complete', params: { ref: 1, argument: { name: 'a' } } },
      'params.ref has none of the forms',
    ],
    [
      { method: 'logging/setLevel', params: { level: 'loud' } },
      'params.level must be one of debug, info',
    ],
    [hello({ protocolVersion: null }), 'params.protocolVersion is required'],
    [list({ params: { cursor: 2 } }), 'params.cursor must be a string'],
    [list({ params: ['a'] }), 'params must be an object'],
    [list({ id: null }), 'id must be a string or a whole number'],
    [list({ jsonrpc: '1.0' }), 'jsonrpc must be "2.0"'],
    [{}, 'needs a method'],
  ])('refuses %j in one plain line', async (message, expected) => {
    const { error } = (await post(message)).body;
    expect(error.message).toContain(expected);
    expect(error.message).not.toMatch(/[\n{]/);
    expect([-32600, -32602]).toContain(error.code);
  });

  it('refuses a request of 2026-07-28 as plainly', async () => {
    const { body } = await postModern(url, tenant.caller(), 'tools/call', {
      name: 'args',
      arguments: 5,
    });
    expect(body.error.message).toBe(
      'Invalid params for tools/call: params.arguments must be an object.',
    );
  });
});
