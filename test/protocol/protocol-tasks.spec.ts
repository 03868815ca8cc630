import { expect, it, onTestFinished } from 'vitest';
import type { McpProgress } from '../../src';
import { startEverything } from '../support/everything';
import { connect } from '../support/gateway';
import { received, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();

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
