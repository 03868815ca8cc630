import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpCallDenied, McpResourcesService, McpToolsService } from '../../src';
import { mcpTools as aiTools } from '../../src/interfaces/adapters/ai';
import { mcpTools as langchainTools } from '../../src/interfaces/adapters/langchain';
import { type TestApp, startApp, startServer } from '../support/app';
import { connect } from '../support/gateway';
import { newKey } from '../support/oauth';

const context = { agentId: 'support', runId: 'run-1' };
const headers = { 'X-Agent-Id': 'support', 'X-Run-Id': 'run-1' };
const replaced = (value, from, to) => JSON.parse(JSON.stringify(value).replaceAll(from, to));
const results = [];

const interceptor = {
  before(call) {
    if (JSON.stringify(call.arguments).includes('forbidden')) throw new McpCallDenied('Not that.');
    return { arguments: replaced(call.arguments, 'private-in', 'hidden-in') };
  },
  async after(call, result) {
    results.push(call);
    return { result: replaced(result, 'private-out', 'hidden-out') };
  },
};

let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    interceptors: [interceptor],
    quotas: [{ calls: 1, per: 'month', scope: 'user' }],
    encryptionKeys: [newKey()],
  });
});
afterAll(() => app.close());

const reply = (args) => `private-out for ${args.text ?? args.uri}`;
const script = {
  tools: [{ name: 'say', handler: reply }],
  resourceTemplates: [{ uriTemplate: 'doc://{text}', name: 'doc', handler: reply }],
  prompts: [{ name: 'greet', handler: reply }],
};

const gateway = (era) => {
  const client = async (caller) =>
    (await connect(era, `${app.url}/mcp/gateway`, caller, { headers })).sdk;
  return {
    tool: async (caller, text) =>
      (await client(caller)).callTool({ name: 's_say', arguments: { text } }),
    resource: async (caller, text) =>
      (await client(caller)).readResource({ uri: `mcp://s/doc://${text}` }),
    prompt: async (caller, text) =>
      (await client(caller)).getPrompt({ name: 's_greet', arguments: { text } }),
  };
};

/** A model reads a resource through a tool, and has no prompts. */
const adapter = (run) => ({
  tool: (caller, text) => run(caller, 's_say', { text }),
  read_resource: (caller, text) => run(caller, 's_read_resource', { uri: `doc://${text}` }),
});

const INTERFACES = {
  services: {
    tool: (caller, text) => app.get(McpToolsService).call(caller, 's_say', { text }, { context }),
    resource: (caller, text) =>
      app.get(McpResourcesService).read(caller, 's', `doc://${text}`, { context }),
    prompt: (caller, text) =>
      app.get(McpResourcesService).getPrompt(caller, 's', 'greet', { text }, { context }),
  },
  REST: {
    tool: (caller, text) =>
      app
        .api(caller)
        .post('/tools/s_say/call')
        .send({ arguments: { text }, context })
        .then(({ body }) => body),
    resource: (caller, text) =>
      app
        .api(caller)
        .get(`/mcp-servers/s/resources/read?uri=doc://${text}`)
        .set(headers)
        .then(({ body }) => body),
    prompt: (caller, text) =>
      app
        .api(caller)
        .post('/mcp-servers/s/prompts/greet')
        .send({ arguments: { text }, context })
        .then(({ body }) => body),
  },
  'the legacy gateway': gateway('legacy'),
  'the modern gateway': gateway('modern'),
  'the AI SDK': adapter(async (caller, name, args) =>
    (await aiTools(app.get(McpToolsService), caller, { context }))[name].execute(args, {
      toolCallId: 'call-1',
      messages: [],
    }),
  ),
  LangChain: adapter(async (caller, name, args) => {
    const tools = await langchainTools(app.get(McpToolsService), caller, { context });
    return tools
      .find((tool) => tool.name === name)
      .invoke({ type: 'tool_call', id: 'call-1', name, args });
  }),
};

const CASES = Object.entries(INTERFACES).flatMap(([name, kinds]) =>
  Object.entries(kinds).map(([kind, send]) => [kind, name, send]),
);

it.each(CASES)('intercepts, counts and records a %s through %s', async (what, name, send) => {
  const [server, tenant] = [await startServer(script), app.tenant()];
  await tenant.register('s', server, { capturePayloads: true });
  const ask = (text) =>
    send(tenant.caller('agent'), text).then(JSON.stringify, (error) => error.message);
  const kind = what === 'read_resource' ? 'tool' : what;

  expect(await ask('forbidden')).toContain('Not that.');
  expect(await ask('private-in')).toMatch(/hidden-out for (doc:\/\/)?hidden-in/);
  expect(await ask('again')).toContain('quota of 1 calls a month is used up');

  const sent = JSON.stringify(server.requests);
  expect([sent.includes('hidden-in'), /private-in|forbidden|again/.test(sent)]).toEqual([
    true,
    false,
  ]);
  expect(results.filter(({ caller }) => caller.tenantId === tenant.id)).toMatchObject([
    { kind, server: 's', context },
  ]);
  expect((await tenant.as('agent').get('/quotas')).body).toMatchObject([{ used: 1, remaining: 0 }]);

  const { items } = (await tenant.admin.get('/calls?runId=run-1&agentId=support')).body;
  const common = {
    kind,
    server: 's',
    userId: 'agent',
    client: name.includes('gateway') ? 'test' : null,
  };
  expect(items).toMatchObject([
    { ...common, outcome: 'refused', errorCode: 'quota_exceeded' },
    { ...common, outcome: 'ok' },
    { ...common, outcome: 'denied', errorCode: 'call_denied' },
  ]);
  const { body } = await tenant.admin.get(`/calls/${items[1].id}`).expect(200);
  expect([body.arguments, body.result].map(JSON.stringify)).toEqual([
    expect.stringContaining('hidden-in'),
    expect.stringContaining('hidden-out'),
  ]);
  expect(await app.dump()).not.toMatch(/private-(in|out)|forbidden|hidden-out/);
});
