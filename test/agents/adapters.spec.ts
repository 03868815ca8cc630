import { convertToOpenAITool } from '@langchain/core/utils/function_calling';
import { Command, MemorySaver } from '@langchain/langgraph';
import { type ModelMessage, generateText, stepCountIs } from 'ai';
import { AIMessage, ToolMessage, createAgent, fakeModel } from 'langchain';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { scriptedModel } from '../../examples/agents/scripted-model.mjs';
import { type McpCaller, McpToolsService } from '../../src';
import { type McpAgentOptions, mcpTools as aiTools } from '../../src/interfaces/adapters/ai';
import { mcpTools as langchainTools } from '../../src/interfaces/adapters/langchain';
import { type TestApp, startApp, startServer } from '../support/app';
import { connect } from '../support/gateway';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

type Call = [name: string, args: object];

/** A run in either framework: whether it is paused, and what the model has been told. */
interface Run {
  isPaused: boolean;
  told: string;
  resume: () => Promise<Run>;
}

async function runAiSdk(caller: McpCaller, calls: Call[], options?: McpAgentOptions) {
  const model = scriptedModel(...calls);
  const tools = await aiTools(app.get(McpToolsService), caller, options);
  const step = async (messages: ModelMessage[]): Promise<Run> => {
    const { content, response } = await generateText({
      model,
      tools,
      messages,
      stopWhen: stepCountIs(3),
    });
    const answers = content
      .filter((part) => part.type === 'tool-approval-request')
      .map(({ approvalId }) => ({
        type: 'tool-approval-response' as const,
        approvalId,
        approved: true,
      }));
    return {
      isPaused: answers.length > 0,
      told: JSON.stringify(
        model.doGenerateCalls.at(-1)?.prompt.filter(({ role }) => role === 'tool'),
      ),
      resume: () => step([...messages, ...response.messages, { role: 'tool', content: answers }]),
    };
  };
  return step([{ role: 'user', content: 'Go.' }]);
}

async function runLangGraph(caller: McpCaller, calls: Call[], options?: McpAgentOptions) {
  const model = fakeModel()
    .respondWithTools(calls.map(([name, args]) => ({ name, args })))
    .respond(new AIMessage('Done.'));
  const tools = await langchainTools(app.get(McpToolsService), caller, options);
  const graph = createAgent({ model, tools, checkpointer: new MemorySaver() });
  const step = async (input: Parameters<typeof graph.invoke>[0]): Promise<Run> => {
    const state = await graph.invoke(input, { configurable: { thread_id: '1' } });
    const results = state.messages.filter((message) => ToolMessage.isInstance(message));
    return {
      isPaused: Boolean(state.__interrupt__?.length),
      told: JSON.stringify(results.map(({ status, content }) => ({ status, content }))),
      resume: () => step(new Command({ resume: true })),
    };
  };
  return step({ messages: 'Go.' });
}

const pay: Call = ['bank_pay', { to: 'a' }];
const inputSchema = { type: 'object', properties: { to: { type: 'string', pattern: '^(a+)+$' } } };

async function setUp(requiresApproval = true) {
  const picture = { content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }] };
  const script = {
    tools: [
      { name: 'pay', inputSchema, handler: () => 'Paid in full.' },
      { name: 'chart', handler: () => picture },
    ],
  };
  const server = await startServer(script);
  const tenant = app.tenant();
  await tenant.register('bank', server, { requiresApproval });
  const pending = async () => (await tenant.admin.get('/approvals')).body;
  const decide = async (decision: object) => {
    await expect.poll(pending).toHaveLength(1);
    await tenant.admin
      .post(`/approvals/${(await pending())[0].id}/decide`)
      .send(decision)
      .expect(200);
  };
  return { server, tenant, decide, pending, agent: tenant.caller('agent') };
}

describe.each([
  ['the AI SDK', runAiSdk],
  ['LangGraph', runLangGraph],
])('%s', (_, start) => {
  it('pauses, and after an approval runs each call once', async () => {
    const { server, tenant, decide, agent } = await setUp();
    const free = await startServer();
    await tenant.register('free', free);
    const asked: string[] = [];
    const run = await start(agent, [pay, ['free_echo', { message: 'Hello' }]], {
      onApprovalRequired: ({ tool }) => asked.push(tool),
    });
    expect([run.isPaused, asked, server.calls]).toEqual([true, ['bank_pay'], []]);

    await decide({ approved: true });
    expect(await run.resume()).toMatchObject({
      isPaused: false,
      told: expect.stringContaining('Paid in full.'),
    });
    expect([server.calls.length, free.calls.length]).toEqual([1, 1]);
  });

  it("takes no resume for an approval, even under an admin's credential", async () => {
    const { server, tenant, pending } = await setUp();
    await (await start(tenant.caller('admin'), [pay])).resume();
    expect(server.calls).toEqual([]);
    expect(await pending()).toHaveLength(1);
  });

  it('gives the model the rows that a text only counts', async () => {
    const tenant = app.tenant();
    const result = {
      content: [{ type: 'text', text: '2 rows' }],
      structuredContent: { rows: ['Lisbon', 'Oslo'] },
    };
    const server = await startServer({ tools: [{ name: 'query', handler: () => result }] });
    await tenant.register('db', server);
    const { told } = await start(tenant.caller('agent'), [['db_query', {}]]);
    expect(told).toMatch(/2 rows.*Lisbon.*Oslo/);
  });

  it('tells the model of a rejection and its reason', async () => {
    const { server, decide, agent } = await setUp();
    const run = await start(agent, [pay]);
    await decide({ approved: false, reason: 'Too much' });
    expect((await run.resume()).told).toMatch(/error.*Too much/);
    expect(server.calls).toEqual([]);
  });

  it('does not run a tool that changed during the pause', async () => {
    const { server, tenant, decide, pending, agent } = await setUp();
    const run = await start(agent, [pay]);
    await decide({ approved: true });
    server.setTools([{ name: 'pay', description: 'Pays twice.' }]);
    await tenant.admin.post('/mcp-servers/refresh').expect(200);
    await run.resume();
    expect(server.calls).toEqual([]);
    expect(await pending()).toHaveLength(1);
  });

  it('holds the call in place of pausing, with waitForApproval', async () => {
    const { decide, agent } = await setUp();
    const [run] = await Promise.all([
      start(agent, [pay], { waitForApproval: true }),
      decide({ approved: true }),
    ]);
    expect(run).toMatchObject({ isPaused: false, told: expect.stringContaining('Paid in full.') });
  });

  it('leaves bad arguments to the call path, which asks nobody and does not backtrack', async () => {
    const { pending, agent } = await setUp();
    const run = await start(agent, [['bank_pay', { to: `${'a'.repeat(60)}!` }]]);
    expect(run).toMatchObject({
      isPaused: false,
      told: expect.stringMatching(/error.*arguments\.to/),
    });
    expect(await pending()).toEqual([]);
  });

  it('cuts text and passes on images', async () => {
    const { agent } = await setUp(false);
    expect((await start(agent, [pay], { maxOutputBytes: 4 })).told).toContain(
      'first 4 of 13 bytes',
    );
    const warnings = [];
    vi.stubGlobal('AI_SDK_LOG_WARNINGS', (logged) => warnings.push(...logged.warnings));
    onTestFinished(() => void vi.unstubAllGlobals());
    expect((await start(agent, [['bank_chart', {}]])).told).toMatch(
      /"type":"(image|image-data|file-data)","data":"AAAA"/,
    );
    expect(warnings.filter(({ type }) => type === 'deprecated')).toEqual([]);
  });

  it('does not start without a tool that its toolset names', async () => {
    const starting = start(app.tenant().caller(), [pay], { toolset: { tools: ['bank_pay'] } });
    await expect(starting).rejects.toMatchObject({ code: 'tools_not_registered' });
  });
});

it('shows LangChain the real schema, and outside a graph answers that a call waits', async () => {
  const { agent } = await setUp();
  const [tool] = await langchainTools(app.get(McpToolsService), agent);
  expect(convertToOpenAITool(tool!).function.parameters).toEqual(inputSchema);
  expect(await tool!.invoke({ to: 'a' })).toContain('waits for an operator');
});

describe.each([
  ['AI SDK', aiTools],
  ['LangChain', langchainTools],
])('a long list for %s', (_, mcpTools) => {
  it('comes with a warning if it passes the limit of its provider', async () => {
    const tenant = app.tenant();
    const tools = Array.from({ length: 65 }, (_, index) => ({ name: `t${index}` }));
    const server = await startServer({ tools });
    for (const name of ['a', 'b']) await tenant.register(name, server);
    const list = (options?: McpAgentOptions) =>
      mcpTools(app.get(McpToolsService), tenant.caller(), options);
    const onWarning = vi.fn();

    await list({ onWarning, provider: 'anthropic' });
    await list({ onWarning, provider: 'gemini' });
    await list({ onWarning, toolset: { tools: ['a_*'] } });
    await list({ onWarning, provider: 'openai' });
    const warning =
      'These are 130 tools, and OpenAI refuses a request with more than 128. Use a toolset, or search.';
    expect(onWarning.mock.calls).toEqual([[warning]]);

    await list();
    await list();
    expect(
      app.logs.filter((line) => line.includes(tenant.id) && line.includes(warning)),
    ).toHaveLength(1);
    const { sdk } = await connect(
      'legacy',
      `${app.url}/mcp/gateway?format=openai`,
      tenant.caller(),
    );
    expect((await sdk.listTools())._meta).toEqual({ 'nestjs-mcp-catalog/warning': warning });
    await expect(list({ provider: 'other' as any })).rejects.toThrow('provider');
  });
});
