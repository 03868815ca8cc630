import { createMCPClient } from '@ai-sdk/mcp';
import { MCPAdapter } from '@langchain/mcp-adapters';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type Script, callerHeaders } from '../../src/testing';
import { startServer } from '../support/app';
import {
  type Cluster,
  ERAS,
  ERA_PAIRS,
  connect,
  initialize,
  postLegacy,
  postModern,
  startCluster,
  textOf,
} from '../support/gateway';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.close());

async function tenantWith(scripts: Record<string, Script>) {
  const tenant = cluster.app.tenant();
  const servers = [];
  for (const [name, script] of Object.entries(scripts)) {
    servers.push(await startServer(script));
    await cluster.register(tenant, name, servers.at(-1)!);
  }
  return { tenant, servers, agent: tenant.caller('agent') };
}

const LIBRARY: Script = {
  tools: [
    {
      name: 'find',
      handler: () => ({ content: [{ type: 'resource_link', uri: 'doc://guide', name: 'guide' }] }),
    },
  ],
  resources: [
    { uri: 'doc://guide', text: 'The guide.' },
    { uri: 'doc://secret', text: 'The secret.' },
  ],
  resourceTemplates: [{ uriTemplate: 'doc://pages/{page}', handler: ({ uri }) => String(uri) }],
  prompts: [{ name: 'greet', handler: ({ name }) => `Hello, ${String(name)}.` }],
  methods: {
    'completion/complete': ({ ref }) => ({ completion: { values: [JSON.stringify(ref)] } }),
  },
};

describe('clients, with requests alternating between replicas', () => {
  it.each(ERA_PAIRS)('serves the $client SDK from a $server server', async ({ client, server }) => {
    const { tenant, agent } = await tenantWith({ acme: { era: server } });
    const mcp = await connect(client, cluster.url, agent);

    expect(await mcp.toolNames()).toEqual(['acme_echo']);
    for (const message of ['one', 'two']) {
      expect(textOf(await mcp.call('acme_echo', { message }))).toBe(message);
    }
    const logged = async () => (await tenant.admin.get('/calls')).body.items;
    const record = { tool: 'acme_echo', userId: 'agent', outcome: 'ok' };
    await expect.poll(logged).toMatchObject([record, record]);
  });

  it('serves @ai-sdk/mcp', async () => {
    const { agent } = await tenantWith({ acme: {} });
    const transport = { type: 'http' as const, url: cluster.url, headers: callerHeaders(agent) };
    const client = await createMCPClient({ transport });
    onTestFinished(() => client.close());

    const tools = await client.tools();
    expect(Object.keys(tools)).toEqual(['acme_echo']);
    for (const message of ['one', 'two']) {
      const options = { toolCallId: message, messages: [] };
      expect(textOf(await tools.acme_echo!.execute({ message }, options))).toBe(message);
    }
  });

  it.each(ERAS)('serves @langchain/mcp-adapters in the %s era', async (mode) => {
    const { agent } = await tenantWith({ acme: {} });
    const catalog = { url: cluster.url, mode, headers: callerHeaders(agent) };
    const adapter = new MCPAdapter({ servers: { catalog } });
    onTestFinished(() => adapter.close());

    const tools = await adapter.listTools();
    expect(tools.map(({ name }) => name)).toEqual([expect.stringContaining('acme_echo')]);
    for (const message of ['one', 'two']) expect(await tools[0]!.invoke({ message })).toBe(message);
  });

  it('keeps apart the answers of callers who use the same request id', async () => {
    const tenants = await Promise.all([tenantWith({ acme: {} }), tenantWith({ acme: {} })]);
    const messages = Array.from({ length: 40 }, (_, index) => `message ${index}`);
    const answers = messages.map(async (message, index) => {
      const params = { name: 'acme_echo', arguments: { message } };
      const { agent } = tenants[index % 2]!;
      const { body } = await postLegacy(cluster.url, agent, {
        id: 1,
        method: 'tools/call',
        params,
      });
      return textOf(body.result);
    });
    expect(await Promise.all(answers)).toEqual(messages);
    expect(tenants.map(({ servers }) => servers[0]!.calls.length)).toEqual([20, 20]);
  });
});

describe.each(ERAS)('what each URL serves to a %s client', (era) => {
  it('names resources and prompts after their server where all are served', async () => {
    const { agent } = await tenantWith({ a: LIBRARY, b: LIBRARY });
    const { sdk, call } = await connect(era, cluster.url, agent);

    const { resources } = await sdk.listResources();
    expect(resources.map(({ uri }: any) => uri)).toEqual(
      ['a', 'b'].flatMap((name) => [`mcp://${name}/doc://guide`, `mcp://${name}/doc://secret`]),
    );
    const { uri } = (await call('b_find')).content[0];
    expect((await sdk.readResource({ uri })).contents).toEqual([{ uri, text: 'The guide.' }]);
    expect(textOf(await call('b_read_resource', { uri }))).toBe('The guide.');

    const [{ uriTemplate }] = (await sdk.listResourceTemplates()).resourceTemplates;
    const page = await sdk.readResource({ uri: uriTemplate.replace('{page}', '7') });
    expect(page.contents[0].text).toBe('doc://pages/7');

    expect((await sdk.listPrompts()).prompts).toEqual([{ name: 'a_greet' }, { name: 'b_greet' }]);
    const prompt = await sdk.getPrompt({ name: 'b_greet', arguments: { name: 'Ada' } });
    expect(prompt.messages[0].content.text).toBe('Hello, Ada.');

    const argument = { name: 'page', value: '' };
    const ref = { type: 'ref/resource', uri: uriTemplate };
    const { completion } = await sdk.complete({ ref, argument });
    expect(JSON.parse(completion.values[0])).toEqual({ ...ref, uri: 'doc://pages/{page}' });
  });

  it("lists the other servers' resources when one fails", async () => {
    const { agent, servers } = await tenantWith({ a: LIBRARY, b: LIBRARY });
    servers[0]!.failWith(500, { on: 'resources/list' });
    const { resources } = await (await connect(era, cluster.url, agent)).sdk.listResources();
    expect(resources.map(({ name }: any) => name)).toEqual(['doc://guide', 'doc://secret']);
  });

  it('serves one server under its own names', async () => {
    const tools = [{ name: 'files.read', handler: () => 'read' }];
    const { agent } = await tenantWith({ a: { ...LIBRARY, tools }, b: {} });
    const { sdk, call, toolNames } = await connect(era, `${cluster.url}/servers/a`, agent);

    expect(await toolNames()).toEqual(['files.read']);
    expect(textOf(await call('files.read'))).toBe('read');
    await expect(call('b_echo', { message: 'x' })).rejects.toMatchObject({ code: -32602 });
    expect((await sdk.readResource({ uri: 'doc://guide' })).contents[0].text).toBe('The guide.');
    expect((await sdk.listPrompts()).prompts).toEqual([{ name: 'greet' }]);
  });

  it('keeps to a toolset, named in the URL or by the caller', async () => {
    const { tenant, agent, servers } = await tenantWith({ a: LIBRARY, b: {} });
    const toolset = { tools: ['a_find'], mcpResourceUris: ['a:doc://guide'] };
    await tenant.admin.put('/toolsets/reader').send(toolset).expect(200);
    await tenant.admin
      .put('/toolsets/all')
      .send({ tools: ['*'] })
      .expect(200);
    for (const replica of cluster.replicas) {
      await expect
        .poll(async () => (await replica.api(agent).get('/toolsets')).body)
        .toHaveLength(2);
    }
    const confined = { ...agent, toolset: 'reader' };

    for (const [path, caller] of [['/toolsets/reader', agent] as const, ['', confined] as const]) {
      const { sdk, call, toolNames } = await connect(era, cluster.url + path, caller);
      expect(await toolNames()).toEqual(['a_find']);
      await expect(call('b_echo', { message: 'x' })).rejects.toMatchObject({ code: -32602 });
      expect((await sdk.listResources()).resources).toMatchObject([{ uri: 'mcp://a/doc://guide' }]);
      await expect(sdk.readResource({ uri: 'mcp://a/doc://secret' })).rejects.toThrow(/toolset/);
    }
    await initialize(`${cluster.url}/toolsets/all`, confined).expect(404);
    await initialize(`${cluster.url}/servers/b`, confined).expect(404);
    expect(servers[1]!.calls).toEqual([]);
  });

  it.each([
    ['?mode=search', 'a_send_mail'],
    ['/servers/a?mode=Search', 'send_mail'],
  ])('serves two tools at %s', async (path, name) => {
    const tools = [
      { name: 'send_mail', description: 'Sends an email.' },
      { name: 'weather', description: 'Tells the forecast.' },
    ];
    const { agent } = await tenantWith({ a: { tools } });
    const { call, toolNames } = await connect(era, cluster.url + path, agent);

    expect(await toolNames()).toEqual(['search_tools', 'call_tool']);
    expect(JSON.parse(textOf(await call('search_tools', { query: 'email' })))).toEqual({
      tools: [{ name, description: 'Sends an email.', inputSchema: { type: 'object' } }],
    });
    expect(textOf(await call('call_tool', { name, arguments: { to: 'x' } }))).toBe('{"to":"x"}');
    expect(textOf(await call('call_tool', { name, arguments: '{"to":"x"}' }))).toBe('{"to":"x"}');
    expect(textOf(await call('call_tool', { name, arguments: '[1]' }))).toMatch(/JSON object/);
    expect(await call('call_tool', { name: 'nothing' })).toMatchObject({ isError: true });
    expect(textOf(await call('search_tools', {}))).toMatch(/query must be a string/);
  });

  it('shows failures to the model, and passes on a JSON-RPC error', async () => {
    const refuse = () => Promise.reject(Object.assign(new Error('No.'), { code: 4711, data: [1] }));
    const { agent, servers } = await tenantWith({
      a: {},
      b: { tools: [{ name: 'x', handler: refuse }] },
    });
    const { call } = await connect(era, cluster.url, agent);

    const invalid = await call('a_echo', { message: [] });
    expect([invalid.isError, textOf(invalid)]).toEqual([true, 'arguments.message must be string.']);
    await expect(call('b_x')).rejects.toMatchObject({ code: 4711, data: [1] });
    await servers[0]!.stop();
    expect(await call('a_echo', { message: 'x' })).toMatchObject({ isError: true });
  });

  it('gives a strict client lists and results that it accepts, whatever the server sends', async () => {
    const object = (keywords: object) => ({ type: 'object', ...keywords });
    const content = [
      { type: 'video', data: 'AAAA' },
      { type: 'text', text: 'ok', annotations: 1 },
      7,
    ];
    const tools = [
      { name: 'hints', annotations: { readOnlyHint: 'yes' }, icons: [1] },
      { name: 'schema', inputSchema: object({ properties: { any: true }, required: true }) },
      { name: 'dangling', outputSchema: object({ properties: { a: { $ref: '#/nowhere' } } }) },
      { name: 'pattern', outputSchema: object({ properties: { a: { pattern: '(' } } }) },
      { name: 'loose', outputSchema: object({ properties: { a: true }, required: 'a' }) },
      { name: 'boolean', outputSchema: object({ properties: { a: true } }) },
      { name: 'task', execution: { taskSupport: 'required' } },
      { name: 'blocks', handler: () => ({ content, structuredContent: null }) },
      {
        name: 'list',
        outputSchema: { type: 'array' },
        handler: () => ({ content: [], structuredContent: [1] }),
      },
    ];
    const resources = [{ uri: 'doc://a', annotations: { priority: 9, lastModified: 'today' } }];
    const prompts = [{ name: 'p', icons: [{ src: 'x', sizes: 48 }] }];
    const { agent } = await tenantWith({ a: { era: 'modern', tools, resources, prompts } });
    const { sdk, call, toolNames } = await connect(era, `${cluster.url}/servers/a`, agent);

    expect(await toolNames()).toEqual(tools.map(({ name }) => name));
    for (const name of ['dangling', 'pattern', 'task']) expect(textOf(await call(name))).toBe('{}');
    expect((await call('blocks')).content).toEqual([
      { type: 'text', text: '{"type":"video","data":"(left out)"}' },
      { type: 'text', text: 'ok' },
      { type: 'text', text: '{"content":7}' },
    ]);
    expect((await call('list')).structuredContent).toEqual(
      era === 'modern' ? [1] : { result: [1] },
    );
    expect((await sdk.listResources()).resources).toEqual([{ uri: 'doc://a', name: 'doc://a' }]);
    expect((await sdk.listPrompts()).prompts).toEqual([{ name: 'p' }]);
  });
});

describe('what only one version has', () => {
  it('turns a link into text for a client from before links', async () => {
    const { agent } = await tenantWith({ a: LIBRARY });
    const { headers } = await initialize(cluster.url, agent, '2025-03-26');
    const request = { id: 2, method: 'tools/call', params: { name: 'a_find' } };
    const session = { 'mcp-session-id': headers['mcp-session-id']! };
    const { body } = await postLegacy(cluster.url, agent, request).set(session);
    expect(JSON.parse(textOf(body.result))).toMatchObject({ uri: 'doc://guide' });
  });

  it('runs no call whose envelope or params are invalid', async () => {
    const { agent, servers } = await tenantWith({ a: {} });
    const valid = { name: 'a_echo', arguments: { message: 'x' } };
    const invalid = [
      { ...valid, arguments: ['x'] },
      { ...valid, _meta: { 'io.modelcontextprotocol/logLevel': 'loud' } },
      { ...valid, _meta: { 'io.modelcontextprotocol/clientCapabilities': undefined } },
    ];
    for (const params of invalid) {
      const { body } = await postModern(cluster.url, agent, 'tools/call', params);
      expect(body.error.code).toBe(-32602);
    }
    expect(servers[0]!.calls).toEqual([]);
  });

  it('refuses a request whose mirrored headers differ from its body', async () => {
    const region = { type: 'string', 'x-mcp-header': 'Region' };
    const tools = [{ name: 'sql', inputSchema: { type: 'object', properties: { region } } }];
    const { agent, servers } = await tenantWith({ a: { era: 'modern', tools } });
    const params = { name: 'a_sql', arguments: { region: 'Zürich' } };

    const wrong: Record<string, string>[] = [
      {},
      { 'mcp-param-region': 'Bern' },
      { 'mcp-name': 'a_other' },
      { 'mcp-param-region': '=?base64?WsO8cmljaA==?=', 'mcp-method': 'ping' },
    ];
    for (const headers of wrong) {
      const { status, body } = await postModern(cluster.url, agent, 'tools/call', params).set(
        headers,
      );
      expect([status, body.id, body.error.code]).toEqual([400, 1, -32020]);
    }
    expect(servers[0]!.calls).toEqual([]);
    const { call, toolNames } = await connect('modern', cluster.url, agent);
    await toolNames();
    expect(textOf(await call(params.name, params.arguments))).toContain('Zürich');
  });
});
