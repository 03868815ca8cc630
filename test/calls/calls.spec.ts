import { NotFoundException } from '@nestjs/common';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { McpToolsService } from '../../src';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';

let behave;
const codeTool = {
  name: 'local',
  inputSchema: { properties: { id: { type: 'integer' } } },
  handler: (args, context) => behave(args, context),
};
const untilAborted = (_, { signal }) =>
  new Promise((resolve) => signal.addEventListener('abort', () => resolve('')));

let app: TestApp;
let tenant: TestTenant;
beforeAll(async () => void (app = await startApp({ tools: [codeTool], toolCallTimeout: '2s' })));
beforeEach(() => void (tenant = app.tenant()));
afterAll(() => app.close());

const log = async (query = {}) => (await tenant.admin.get('/calls').query(query)).body.items;
const call = (name, args?, options?) =>
  app.get(McpToolsService).call(tenant.caller('agent'), name, args, options);
async function serve(handler, fields = {}) {
  const server = await startServer({ tools: [{ name: 't', handler, ...fields }] });
  await tenant.register('s', server);
  return server;
}

describe('a remote call', () => {
  it('returns the result unchanged, and records everything but arguments and results', async () => {
    const result = {
      content: [{ type: 'future', data: 'private-out' }],
      extra: 1,
      _meta: { a: 1 },
    };
    await serve(() => result);
    const { body } = await tenant.call('s_t', { a: 'private-in' }).expect(200);
    expect(body).toEqual({ status: 'completed', callId: expect.any(String), result });

    expect(await log()).toEqual([
      {
        id: body.callId,
        startedAt: expect.stringMatching(/^\d{4}-.*Z$/),
        userId: 'agent',
        kind: 'tool',
        tool: 's_t',
        server: 's',
        context: {},
        client: null,
        errorMessage: null,
        approvalId: null,
        outcome: 'ok',
        errorCode: null,
        warning: null,
        durationMs: expect.any(Number),
        requestBytes: 18,
        responseBytes: expect.toSatisfy((bytes) => bytes >= JSON.stringify(result).length),
      },
    ]);
    expect(await app.dump()).not.toContain('private-');
  });

  it('has its row committed, as running, before the server sees it', async () => {
    await serve(async () => JSON.stringify(await log()));
    const { result } = await call('s_t');
    expect(JSON.parse(result.content[0].text)).toMatchObject([
      { outcome: 'running', durationMs: null },
    ]);
  });

  it('is not sent if its row cannot be written', async () => {
    const server = await serve(() => 'ran');
    await app.sql(
      `ALTER TABLE mcp.calls ADD CONSTRAINT refuse CHECK (tenant_id <> '${tenant.id}')`,
    );
    onTestFinished(() => app.sql('ALTER TABLE mcp.calls DROP CONSTRAINT refuse'));
    await expect(call('s_t')).rejects.toThrow(/refuse/);
    expect(server.calls).toEqual([]);
  });

  it('is not sent with an unknown name or bad arguments', async () => {
    const server = await serve(() => '', { inputSchema: { type: 'object', required: ['a', 'b'] } });
    expect((await tenant.call('s_missing').expect(404)).body.code).toBe('tool_not_found');
    expect((await tenant.call('s_t').expect(400)).body).toMatchObject({
      code: 'invalid_arguments',
      errors: [{ field: 'arguments.a' }, { field: 'arguments.b' }],
    });
    const cyclic = { a: 1, b: 1, self: {} };
    cyclic.self = cyclic;
    for (const args of [[], 'text', { a: 1n, b: 1 }, cyclic]) {
      await expect(call('s_t', args)).rejects.toMatchObject({ code: 'invalid_arguments' });
    }
    expect(server.calls).toEqual([]);
  });

  it('sends the arguments as they were when it was made, whatever their keys', async () => {
    const server = await serve(() => '');
    const text = '{"constructor":1,"__proto__":{"a":2},"list":[3]}';
    await tenant
      .as('agent')
      .post('/tools/s_t/call')
      .type('json')
      .send(`{"arguments":${text}}`)
      .expect(200);
    const args = JSON.parse(text);
    const calling = call('s_t', args);
    args.list.push(4);
    await calling;
    expect(server.calls.map((sent) => JSON.stringify(sent.arguments))).toEqual([text, text]);
  });

  it('tells a tool error, a failure and a time-out apart', async () => {
    await serve(({ how }, context) => {
      if (how === 'error') return { isError: true, content: [] };
      if (how === 'throw') throw Object.assign(new Error('No such city'), { code: -32602 });
      return untilAborted({}, context);
    });
    await tenant.call('s_t', { how: 'error' }).expect(200);
    expect((await tenant.call('s_t', { how: 'throw' }).expect(502)).body.detail).toContain(
      'No such city',
    );
    await tenant.call('s_t', { how: 'hang' }).expect(504);

    expect((await log()).map(({ outcome }) => outcome)).toEqual([
      'timeout',
      'failed',
      'tool_error',
    ]);
    expect(await log({ outcome: 'failed', server: 's' })).toMatchObject([
      { errorCode: 'server_failed' },
    ]);
    expect(await log({ outcome: 'ok' })).toEqual([]);
  });

  it('is cancelled at the server when its caller disconnects', async () => {
    let signal;
    await serve((_, context) => untilAborted(_, ({ signal } = context)));
    const request = tenant.call('s_t');
    request.end(() => {});
    await expect.poll(() => signal).toBeDefined();
    request.abort();
    await expect.poll(() => signal.aborted).toBe(true);
    await expect.poll(log).toMatchObject([{ outcome: 'cancelled' }]);
  });

  it('delivers a result that misses its output schema, with a warning on its record', async () => {
    const outputSchema = { type: 'object', properties: { n: { type: 'number' } } };
    await serve(() => ({ content: [], structuredContent: { n: 'one' } }), { outputSchema });
    expect((await call('s_t')).result.structuredContent).toEqual({ n: 'one' });
    expect(await log()).toMatchObject([
      { outcome: 'ok', warning: expect.stringContaining('output schema') },
    ]);
  });

  it('gives each of many concurrent calls its own result and its own row', async () => {
    await serve(({ n }) => String(n));
    const numbers = Array.from({ length: 300 }, (_, n) => n);
    const answers = await Promise.all(numbers.map((n) => call('s_t', { n })));
    expect(answers.map(({ result }) => Number(result.content[0].text))).toEqual(numbers);
    expect(await log({ outcome: 'ok', limit: 1000 })).toHaveLength(300);
  });
});

describe('a code tool', () => {
  it('gets checked arguments and its caller, and may return any value', async () => {
    behave = ({ id }, { caller }) => ({ id, tenantId: caller.tenantId });
    await tenant.call('local', { id: 'x' }).expect(400);
    const value = { id: 1, tenantId: tenant.id };
    expect((await call('local', { id: 1 })).result).toEqual({
      content: [{ type: 'text', text: JSON.stringify(value) }],
      structuredContent: value,
    });
    expect(await log()).toMatchObject([
      { tool: 'local', server: null, outcome: 'ok' },
      { tool: 'local', outcome: 'refused' },
    ]);
  });

  it('shows its caller only an error that was meant for them', async () => {
    behave = () => Promise.reject(new NotFoundException('No such order'));
    expect((await call('local')).result).toEqual({
      isError: true,
      content: [{ type: 'text', text: 'No such order' }],
    });
    behave = () => Promise.reject(new Error('connect to db.internal failed'));
    const { result } = await call('local');
    expect(result.isError).toBe(true);
    expect(JSON.stringify(result)).not.toContain('db.internal');
    expect(app.logs.join()).toContain('db.internal');
  });

  it.each([
    ['throws', () => expect.unreachable('no screen')],
    ['rejects', () => Promise.reject(new Error('no screen'))],
  ])('finishes although onProgress %s', async (_, onProgress) => {
    behave = (_args, context) => (context.reportProgress({ progress: 1 }), 'done');
    const { result } = await call('local', {}, { onProgress });
    expect(result.content).toEqual([{ type: 'text', text: 'done' }]);
    expect(app.logs.at(-1)).toContain('no screen');
  });

  it('times out, reports progress and can be cancelled', async () => {
    behave = (_, context) => (context.reportProgress({ progress: 1 }), untilAborted(_, context));
    await expect(call('local')).rejects.toMatchObject({ code: 'server_timeout' });
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort() };
    await expect(call('local', {}, options)).rejects.toMatchObject({ code: 'cancelled' });
  });
});
