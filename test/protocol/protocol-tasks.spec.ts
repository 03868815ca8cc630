import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { McpProgress } from '../../src';
import { stringifyExactJson } from '../../src/core/common/json/exact-json';
import type { ScriptedExchange } from '../../src/testing/scripted-exchange';
import { startEverything } from '../support/everything';
import { ERAS, NAME_FORM, connect, textOf } from '../support/gateway';
import { onNext, received, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();

const BIG_RESULT = '{"content":[],"structuredContent":{"id":12345678901234567891}}';

function replyWith(exchange: ScriptedExchange, result: string) {
  const body = `{"jsonrpc":"2.0","id":${exchange.message?.id},"result":${result}}`;
  exchange.respond(200, { 'content-type': 'application/json' }, body);
}

async function withTask(capabilities: object = { tasks: { requests: { tools: { call: {} } } } }) {
  const task = { taskId: 'job', status: 'working', pollInterval: 10, statusMessage: 'Queued' };
  const content = [{ type: 'text', text: 'done' }];
  const registered = await remote({
    capabilities: { tools: {}, ...capabilities },
    tools: [{ name: 't', execution: { taskSupport: 'required' } }],
    methods: {
      'tools/call': (params) => (params.task ? { task } : { content: [] }),
      'tasks/get': () => task,
      'tasks/cancel': () => ({ ...task, status: 'cancelled' }),
      'tasks/result': () => {
        if (task.status !== 'completed') throw new Error('No result is stored');
        return { content, _meta: { 'io.modelcontextprotocol/related-task': { taskId: 'job' } } };
      },
    },
  });
  const polled = () => expect.poll(() => received(registered.server, 'tasks/get')).not.toEqual([]);
  return { ...registered, task, content, polled };
}

it('a task gives its progress and its result, although a poll fails', async () => {
  const { server, task, content, result, polled } = await withTask();
  server.failWith(502, { on: 'tasks/get', times: 1 });
  const heard: McpProgress[] = [];
  const running = result('t', {}, { onProgress: (progress) => void heard.push(progress) });
  await polled();
  const meta = received(server, 'tools/call')[0]?.message?.params?._meta as object;
  server.notify('notifications/progress', { ...meta, progress: 5, total: 10 });
  await expect.poll(() => heard).toHaveLength(2);
  task.status = 'completed';
  expect(await running).toEqual({ content });
  expect(heard).toEqual([
    { progress: 0, message: 'Queued' },
    { progress: 5, total: 10 },
  ]);
});

it("a task goes on although the caller's onProgress throws", async () => {
  const { server, task, content, result } = await withTask();
  const onProgress = vi.fn(() => expect.unreachable());
  const running = result('t', {}, { onProgress }).catch((error) => error);
  await expect.poll(() => onProgress).toHaveBeenCalled();
  task.status = 'completed';
  expect(await running).toEqual({ content });
  expect(received(server, 'tasks/cancel')).toEqual([]);
});

it('a task is cancelled with its call', async () => {
  const { server, call, polled } = await withTask();
  const stop = new AbortController();
  const failure = call('t', {}, { signal: stop.signal }).catch((error) => error);
  await polled();
  stop.abort();
  expect(await failure).toMatchObject({ code: 'cancelled' });
  await expect
    .poll(() => received(server, 'tasks/cancel'))
    .toMatchObject([{ message: { params: { taskId: 'job' } } }]);
});

it('a failed task says why', async () => {
  const { task, call } = await withTask();
  Object.assign(task, { status: 'failed', statusMessage: 'The disk is full' });
  await expect(call('t')).rejects.toThrow('The disk is full');
});

it('a task that is lost with its session is not started again', async () => {
  const { server, call } = await withTask();
  server.failWith(404, { on: 'tasks/get' });
  await expect(call('t')).rejects.toMatchObject({ code: 'server_failed' });
  expect(received(server, 'tools/call')).toHaveLength(1);
});

it('a server that declares no tasks gets a plain call', async () => {
  expect(await (await withTask({})).result('t')).toEqual({ content: [] });
});

it("server-everything's task is a plain tool at the gateway, question and all", async () => {
  const everything = await startEverything();
  onTestFinished(everything.stop);
  const { app, tenant } = await register(everything);
  const name = 's_simulate-research-query';
  await expect.poll(tenant.toolNames).toContain(name);
  const onQuestion = () => ({ action: 'accept', content: { interpretation: 'snake' } });
  const ask = async (era: 'legacy' | 'modern') => {
    const { sdk } = await connect(era, `${app.url}/mcp/gateway`, tenant.caller(), { onQuestion });
    const { tools } = await sdk.listTools();
    expect(tools.find((tool: any) => tool.name === name)).not.toHaveProperty('execution');
    const result = await sdk.callTool({ name, arguments: { topic: 'python', ambiguous: true } });
    expect(result.content[0].text).toContain('Research Report: python (snake)');
  };
  await Promise.all([ask('legacy'), ask('modern')]);
}, 60_000);

it("a task's result keeps its numbers digit for digit", async () => {
  const { server, task, result } = await withTask();
  task.status = 'completed';
  onNext(server, 'tasks/result', (exchange) => replyWith(exchange, BIG_RESULT));
  expect(stringifyExactJson(await result('t'))).toBe(BIG_RESULT);
});

describe('the tasks extension of 2026-07-28', () => {
  const done = { status: 'completed', result: { content: [{ type: 'text', text: 'done' }] } };
  const inputRequests = { who: { method: 'elicitation/create', params: NAME_FORM } };
  const ADA = { action: 'accept' as const, content: { name: 'Ada' } };

  /** A server that refuses a client without the extension, and routes by the task's id. */
  async function withExtension(state: object = {}) {
    const task = { taskId: 'job', status: 'working', pollIntervalMs: 10, ...state };
    const strictly = (answer) => (params, context) => {
      const { extensions } = context.meta['io.modelcontextprotocol/clientCapabilities'];
      if (!extensions?.['io.modelcontextprotocol/tasks']) {
        throw Object.assign(new Error('Tasks are required'), { code: -32021 });
      }
      if (context.headers['mcp-name'] !== (params.taskId ?? 't')) throw new Error('Wrong node');
      return answer();
    };
    const { taskId, status, pollIntervalMs } = task;
    const registered = await remote({
      era: 'modern',
      tools: [{ name: 't' }],
      methods: {
        'tools/call': strictly(() => ({ resultType: 'task', taskId, status, pollIntervalMs })),
        'tasks/get': strictly(() => task),
        'tasks/update': strictly(() => ({})),
        'tasks/cancel': strictly(() => ({})),
      },
    });
    const sent = (method: string) => received(registered.server, method).map((it) => it.message);
    const polled = (times = 1) =>
      expect.poll(() => sent('tasks/get').length).toBeGreaterThanOrEqual(times);
    return { ...registered, sent, polled, set: (next: object) => Object.assign(task, next) };
  }

  it('gives progress and the result, although a poll fails', async () => {
    const { server, result, sent, polled, set } = await withExtension({ statusMessage: 'Queued' });
    server.failWith(502, { on: 'tasks/get', times: 1 });
    const heard: McpProgress[] = [];
    const running = result('t', {}, { onProgress: (progress) => void heard.push(progress) });
    await polled(2);
    set(done);
    expect(await running).toEqual(done.result);
    expect(heard).toEqual([{ progress: 0, message: 'Queued' }]);
    expect(sent('tools/call')).toHaveLength(1);
  });

  it("goes on although the caller's onProgress throws", async () => {
    const { result, sent, set } = await withExtension({ statusMessage: 'Queued' });
    const onProgress = vi.fn(() => expect.unreachable());
    const running = result('t', {}, { onProgress }).catch((error) => error);
    await expect.poll(() => onProgress).toHaveBeenCalled();
    set(done);
    expect(await running).toEqual(done.result);
    expect(sent('tasks/cancel')).toEqual([]);
  });

  it('fetches the exact result of a task that was over at once', async () => {
    const { server, result } = await withExtension(done);
    const state = `{"resultType":"task","status":"completed","result":${BIG_RESULT}}`;
    onNext(server, 'tasks/get', (exchange) => replyWith(exchange, state));
    expect(stringifyExactJson(await result('t'))).toBe(BIG_RESULT);
  });

  it.each(ERAS)('asks a %s client of the gateway once, however often it polls', async (era) => {
    const { app, tenant, server, sent, polled, set } = await withExtension({
      status: 'input_required',
      inputRequests,
    });
    server.failWith(502, { on: 'tasks/update', times: 1 });
    const onQuestion = vi.fn(() => ADA);
    const client = await connect(era, `${app.url}/mcp/gateway`, tenant.caller(), { onQuestion });
    const running = client.call('s_t');
    await expect.poll(() => sent('tasks/update')).toHaveLength(2);
    await polled(sent('tasks/get').length + 2);
    set(done);
    expect(textOf(await running)).toBe('done');
    expect(onQuestion).toHaveBeenCalledOnce();
    const update = { params: { taskId: 'job', inputResponses: { who: ADA } } };
    expect(sent('tasks/update')).toMatchObject([update, update]);
  });

  it('takes its question back if the task ends first', async () => {
    const { call, sent, set } = await withExtension({ status: 'input_required', inputRequests });
    let shown!: AbortSignal;
    const onElicitation = (_, signal) => {
      shown = signal;
      set(done);
      return new Promise<never>(() => {});
    };
    expect(await call('t', {}, { onElicitation })).toBe('done');
    expect(shown.aborted).toBe(true);
    expect(sent('tasks/update')).toEqual([]);
  });

  it('cancels the task with its call', async () => {
    const { call, sent, polled } = await withExtension();
    const stop = new AbortController();
    const failure = call('t', {}, { signal: stop.signal }).catch((error) => error);
    await polled();
    stop.abort();
    expect(await failure).toMatchObject({ code: 'cancelled' });
    await expect.poll(() => sent('tasks/cancel')).toMatchObject([{ params: { taskId: 'job' } }]);
  });

  it.each([
    [{ status: 'failed', error: { code: -32603, message: 'No disk' } }, /task failed.*No disk/],
    [{ status: 'cancelled', statusMessage: 'By an admin' }, /was cancelled \("By an admin/],
    [{ status: 'completed' }, /has no result/],
    [{ status: 'input_required', inputRequests: { a: { method: 'roots/list' } } }, /roots/],
  ])('says why there is no result after %j', async (state, reason) => {
    await expect((await withExtension(state)).call('t')).rejects.toMatchObject({
      code: 'server_failed',
      message: expect.stringMatching(reason),
    });
  });

  it('refuses a task in answer to a prompt', async () => {
    const methods = { 'prompts/get': () => ({ resultType: 'task', taskId: 'job' }) };
    const { connection } = await remote({ era: 'modern', methods });
    const asking = (await connection()).request('prompts/get', { name: 'p' }, { timeout: 5000 });
    await expect(asking).rejects.toThrow('resultType is unknown');
  });
});
