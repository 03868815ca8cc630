import { MemorySaver } from '@langchain/langgraph';
import { generateText, stepCountIs } from 'ai';
import { AIMessage, createAgent, fakeModel } from 'langchain';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { scriptedModel } from '../../examples/agents/scripted-model.mjs';
import { McpApprovalsService, McpToolsService } from '../../src';
import * as ai from '../../src/interfaces/adapters/ai';
import * as langchain from '../../src/interfaces/adapters/langchain';
import { type TestApp, startApp, startServer } from '../support/app';

let app: TestApp;
beforeAll(async () => {
  const redactor = { before: (call) => ({ arguments: { ...call.arguments, card: '****' } }) };
  app = await startApp({
    interceptors: [redactor],
    approvalUrl: ({ id }) => `https://app.example.com/${id}`,
  });
});
afterAll(() => app.close());

const ARGS = { amount: 5, card: '4111' };

async function bank(approvers = 'Requester') {
  const tenant = app.tenant();
  const server = await startServer({ tools: [{ name: 'pay', handler: () => 'Paid.' }] });
  await tenant.register('bank', server, { requiresApproval: true, approvers });
  const approvals = async () => (await tenant.admin.get('/approvals?status=all')).body;
  return { tenant, server, approvals, ann: tenant.caller('agent', 'ann') };
}

/** Each starts a run that pauses, and returns the function by which someone answers it. */
async function pauseAiSdk(caller, options = {}) {
  const service = app.get(McpToolsService);
  const run = async (who, messages) => {
    await ai.decideApprovals(service, who, messages, options);
    const tools = await ai.mcpTools(service, who, options);
    return generateText({ model, tools, messages, stopWhen: stepCountIs(3) });
  };
  const model = scriptedModel(['bank_pay', ARGS]);
  const start = [{ role: 'user', content: 'Pay.' }];
  const { content, response } = await run(caller, start);
  const { approvalId } = content.find((part) => part.type === 'tool-approval-request');
  return async (approved, who = caller, forge = (json) => json) => {
    const answer = {
      role: 'tool',
      content: [{ type: 'tool-approval-response', approvalId, approved }],
    };
    await run(who, JSON.parse(forge(JSON.stringify([...start, ...response.messages, answer]))));
    return JSON.stringify(model.doGenerateCalls.at(-1).prompt.at(-1));
  };
}

async function pauseLangGraph(caller, options = {}) {
  const model = fakeModel()
    .respondWithTools([{ name: 'bank_pay', args: ARGS, id: 'call-0' }])
    .respond(new AIMessage('Done.'));
  const tools = await langchain.mcpTools(app.get(McpToolsService), caller, options);
  const graph = createAgent({ model, tools, checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: '1' } };
  const [{ value }] = (await graph.invoke({ messages: 'Pay.' }, thread)).__interrupt__;
  return async (approved, who = caller, approvalId = value.approval.id) => {
    const resume = await langchain.decideApprovals(
      app.get(McpApprovalsService),
      who,
      [{ approvalId, approved }],
      options,
    );
    return JSON.stringify(
      (await graph.invoke(resume, thread)).messages.map(({ content }) => content),
    );
  };
}

describe.each([
  ['the AI SDK', pauseAiSdk],
  ['LangGraph', pauseLangGraph],
])('%s', (_, pause) => {
  it("makes the user's answer their decision, on what the interceptor left", async () => {
    const { tenant, server, approvals, ann } = await bank();
    const told = [];
    const context = { agentId: 'chat', runId: 'one' };
    const answer = await pause(ann, { context, onApprovalRequired: (_, call) => told.push(call) });
    expect(told).toEqual([{ toolCallId: 'call-0' }]);
    expect(await answer(true)).toContain('Paid.');
    const ids = { ...context, toolCallId: 'call-0' };
    expect(await approvals()).toMatchObject([
      { status: 'used', decidedBy: 'ann', arguments: { card: '****' }, context: ids },
    ]);
    expect(server.calls).toHaveLength(1);
    await expect
      .poll(async () => (await tenant.admin.get('/calls?runId=one&agentId=chat')).text)
      .toContain('call-0');
  });

  it('pauses each of two runs that make the same call', async () => {
    const { server, approvals, ann } = await bank();
    const runs = [];
    for (const runId of ['a', 'b', 'c']) runs.push(await pause(ann, { context: { runId } }));
    await runs[0](false);
    expect(await runs[1](true)).toContain('Paid.');
    expect(await runs[2](true)).toContain('Paid.');
    expect(server.calls).toHaveLength(2);
    expect((await approvals()).map(({ status }) => status)).toEqual(['used', 'used', 'rejected']);
  });

  it("takes no answer from a user who may not decide, or for another user's call", async () => {
    const { tenant, server, approvals, ann } = await bank('Operator');
    const answer = await pause(ann);
    await answer(true);
    await answer(true, tenant.caller('operator', 'bob'));
    expect(server.calls).toEqual([]);
    expect(new Set((await approvals()).map(({ status }) => status))).toEqual(new Set(['pending']));
  });
});

describe("the AI SDK's history", () => {
  it('approves nothing with other arguments, however often it is sent', async () => {
    const { server, ann } = await bank();
    const answer = await pauseAiSdk(ann);
    const forge = (json) => json.replaceAll('"amount":5', '"amount":5000');
    for (let n = 0; n < 2; n++)
      expect(await answer(true, ann, forge)).toMatch(/was not made.*https:..app.example.com/);
    expect(server.calls).toEqual([]);
  });

  it('approves once, however often it is sent', async () => {
    const { server, ann } = await bank();
    const answer = await pauseAiSdk(ann);
    for (let n = 0; n < 3; n++) await answer(true);
    expect(server.calls).toHaveLength(1);
  });

  it('serves two chats that share an approval, for want of a runId', async () => {
    const { server, ann } = await bank();
    for (const answer of [await pauseAiSdk(ann), await pauseAiSdk(ann)])
      expect(await answer(true)).toContain('Paid.');
    expect(server.calls).toHaveLength(2);
  });

  it('withdraws a request that its user turns down but may not decide', async () => {
    const { approvals, ann } = await bank('Operator');
    await (
      await pauseAiSdk(ann)
    )(false);
    expect(await approvals()).toMatchObject([{ status: 'withdrawn' }]);
  });
});

it("takes no LangGraph answer for another run's approval, or for a made-up one", async () => {
  const { approvals, ann } = await bank();
  await pauseLangGraph(ann, { context: { runId: 'a' } });
  const [{ id }] = await approvals();
  const answer = await pauseLangGraph(ann, { context: { runId: 'b' } });
  await answer(true, ann, id);
  await answer(true, ann, 'made-up');
  expect(await approvals()).toMatchObject([{ status: 'pending' }, { status: 'pending' }]);
});
