import { Inject, Injectable, Module, Scope } from '@nestjs/common';
import { expect, it, onTestFinished, vi } from 'vitest';
import { McpCallDenied, McpResourcesService, McpToolsService } from '../../src';
import { startApp, startServer } from '../support/app';
import { ownApp } from '../support/connectors';

const SECRET = 'private-4711';

/** One app, whose interceptor each test writes. */
async function setUp(interceptor, fields = {}, options = {}) {
  const app = await ownApp({ interceptors: [interceptor].flat(), ...options });
  const server = await startServer({
    tools: [
      { name: 'echo', annotations: { readOnlyHint: true } },
      {
        name: 'fail',
        handler: () => ({ isError: true, content: [{ type: 'text', text: `No ${SECRET}` }] }),
      },
    ],
    resourceTemplates: [{ uriTemplate: 'doc://{id}', name: 'doc', text: 'text' }],
    prompts: [{ name: 'greet' }],
    methods: {
      'completion/complete': (params) => ({ completion: { values: [JSON.stringify(params)] } }),
    },
  });
  const tenant = app.tenant();
  await tenant.register('s', server, fields);
  return { app, server, tenant, log: async () => (await tenant.admin.get('/calls')).body.items };
}

const hide = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, 'hidden'));
const redactor = {
  before: (call) => ({ arguments: hide(call.arguments) }),
  after: (_, result) => ({ result: hide(result) }),
};

it('runs before in order and after in reverse, and shows each the whole call', async () => {
  const seen = [];
  const step = (name) => ({
    before: (call) => (
      seen.push(structuredClone(call)),
      { arguments: { path: call.arguments.path + name } }
    ),
    after: (_, result) => void (result.content[0].text += name),
  });
  const { tenant } = await setUp([step('a'), { after() {} }, step('b')]);
  const { body } = await tenant
    .as('agent')
    .post('/tools/s_echo/call')
    .send({ arguments: { path: '>' }, context: { toolCallId: ' c1 ' } });
  expect(body.result.content[0].text).toBe('{"path":">ab"}ba');
  expect(seen[0]).toEqual({
    caller: tenant.caller('agent'),
    kind: 'tool',
    server: 's',
    name: 's_echo',
    annotations: { readOnlyHint: true },
    arguments: { path: '>' },
    context: { toolCallId: 'c1' },
  });
});

it('shows rules, the policy and the approver only what will be sent, even if it is changed in place', async () => {
  const asked = [];
  const inPlace = { before: ({ arguments: args }) => void (args.text = `${hide(args.text)}!`) };
  const approvalPolicy = {
    decide: (question) => (asked.push(question.arguments), Promise.reject(new Error('down'))),
  };
  const { app, server, tenant } = await setUp(inPlace, {}, { approvalPolicy });
  await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'deny', server: 's', conditions: [{ path: 'text', equals: 'no!' }] })
    .expect(200);
  await tenant.call('s_echo', { text: 'no' }).expect(403);

  const approval = await app
    .get(McpToolsService)
    .requestApproval(tenant.caller('agent'), 's_echo', { text: SECRET });
  const waiting = app.get(McpToolsService).call(
    tenant.caller('agent'),
    's_echo',
    { text: SECRET },
    {
      waitForApproval: true,
      onApprovalRequired: () =>
        void tenant.admin.post(`/approvals/${approval.id}/decide`).send({ approved: true }).end(),
    },
  );
  expect((await waiting).status).toBe('completed');
  expect([approval.arguments, server.calls[0].arguments]).toEqual([
    { text: 'hidden!' },
    { text: 'hidden!' },
  ]);
  expect(JSON.stringify(asked) + (await app.dump())).not.toContain(SECRET);
});

it('records the message of a failed tool as it was delivered, and covers code tools and completions', async () => {
  const tools = [{ name: 'local', handler: (args) => `${args.text} ${SECRET}` }];
  const { app, server, tenant, log } = await setUp(redactor, {}, { tools });
  await tenant.call('s_fail').expect(200);
  expect(await log()).toMatchObject([{ outcome: 'tool_error', errorMessage: 'No hidden' }]);
  expect((await tenant.call('local', { text: SECRET })).body.result.content[0].text).toBe(
    'hidden hidden',
  );

  const request = {
    ref: { type: 'ref/prompt', name: 'greet' },
    argument: { name: 'who', value: SECRET },
    context: { arguments: { from: SECRET } },
  };
  const { completion } = await app.get(McpResourcesService).complete(tenant.caller(), 's', request);
  expect(JSON.parse(completion.values[0])).toMatchObject(hide(request));
  expect(JSON.stringify(server.requests)).not.toContain(SECRET);
  expect(await log()).toHaveLength(2);
});

it("checks a URI that it has changed against the caller's toolset and the deny rules", async () => {
  const { app, server, tenant } = await setUp({
    before: () => ({ arguments: { uri: 'doc://other' } }),
  });
  await tenant.admin
    .put('/toolsets/few')
    .send({ mcpResourceUris: ['s:doc://a'] })
    .expect(200);
  const read = (api) => api.get('/mcp-servers/s/resources/read?uri=doc://a');
  await read(app.api({ ...tenant.caller(), toolset: 'few' })).expect(404);
  await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'deny', server: 's', conditions: [{ path: 'uri', equals: 'doc://other' }] })
    .expect(200);
  await read(tenant.admin).expect(403);
  expect(server.requests.filter(({ message }) => message?.method === 'resources/read')).toEqual([]);
});

const FAULTS = {
  throws: () => {
    throw new Error(`Cannot redact ${SECRET}`);
  },
  rejects: () => Promise.reject(SECRET),
  'returns the bare value': (call, result) => result ?? call.arguments,
  'returns false': () => false,
  'returns what cannot be sent': () => ({ arguments: { n: NaN }, result: { content: 'none' } }),
};

it('stops the call, or withholds the result, whatever goes wrong', async () => {
  const current = { before: undefined, after() {} };
  const { app, server, tenant, log } = await setUp(current);
  for (const [hook, outcome] of [
    ['before', 'denied'],
    ['after', 'withheld'],
  ]) {
    for (const [name, fault] of Object.entries(FAULTS)) {
      Object.assign(current, { before: undefined, after: undefined, [hook]: fault });
      const { body } = await tenant.call('s_echo', { text: SECRET });
      expect(body, `${hook} ${name}`).toMatchObject({
        status: 403,
        code: 'call_denied',
        detail: expect.stringContaining('a check of this application failed'),
      });
      expect((await log())[0].outcome).toBe(outcome);
    }
    expect(server.calls).toHaveLength(hook === 'before' ? 0 : Object.keys(FAULTS).length);
  }
  expect(app.logs.filter((line) => line.includes('An interceptor failed'))).toHaveLength(10);
  expect(app.logs.join() + (await app.dump())).not.toContain(SECRET);
});

it('records no name from arguments that were refused before it saw them', async () => {
  const { app, tenant, log } = await setUp(redactor);
  const inputSchema = { type: 'object', additionalProperties: { type: 'number' } };
  await tenant.register('t', await startServer({ tools: [{ name: 'rate', inputSchema }] }));
  expect((await tenant.call('t_rate', { [SECRET]: 'high' }).expect(400)).text).toContain(SECRET);
  expect(await log()).toMatchObject([{ outcome: 'refused', errorCode: 'invalid_arguments' }]);
  expect((await tenant.admin.get('/feed').expect(200)).text).not.toContain(SECRET);
  expect(await app.dump()).not.toContain(SECRET);
});

it('records no name from arguments that hold a number which cannot be sent', async () => {
  const { app, tenant, log } = await setUp(redactor);
  const calling = app.get(McpToolsService).call(tenant.caller(), 's_echo', { [SECRET]: NaN });
  await expect(calling).rejects.toThrow(SECRET);
  expect(await log()).toMatchObject([{ outcome: 'refused', errorCode: 'invalid_arguments' }]);
  expect(await app.dump()).not.toContain(SECRET);
});

it('changes or refuses the URI of a subscription, as that of a read', async () => {
  const refuser = {
    before({ name }) {
      if (name === 'doc://no') throw new McpCallDenied('Not this one.');
    },
  };
  const { app, tenant } = await setUp([refuser, redactor]);
  const server = await startServer({
    resourceTemplates: [{ uriTemplate: 'doc://{id}', name: 'doc', text: 'text' }],
    capabilities: { resources: { subscribe: true } },
    methods: { 'resources/subscribe': () => ({}), 'resources/unsubscribe': () => ({}) },
  });
  await tenant.register('t', server);
  const [watching, onUpdate] = [new AbortController(), vi.fn()];
  onTestFinished(() => watching.abort());
  const watch = (uri) =>
    app.get(McpResourcesService).watch(tenant.caller(), 't', uri, onUpdate, watching.signal);

  await watch(`doc://${SECRET}`);
  await expect.poll(() => server.listeners).toBe(1);
  expect(JSON.stringify(server.requests)).toContain('doc://hidden');
  expect(JSON.stringify(server.requests)).not.toContain(SECRET);
  server.notify('notifications/resources/updated', { uri: 'doc://hidden' });
  await expect.poll(() => onUpdate).toHaveBeenCalledOnce();
  await expect(watch('doc://no')).rejects.toMatchObject({ code: 'call_denied' });
});

it('stops a call whose interceptor does not answer', async () => {
  const before = () => {
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    setImmediate(() => vi.advanceTimersByTime(5000).useRealTimers());
    return new Promise(() => {});
  };
  onTestFinished(() => void vi.useRealTimers());
  const { app, server, tenant } = await setUp({ before });
  await tenant.call('s_echo').expect(403);
  expect([server.calls, app.logs.join()]).toEqual([
    [],
    expect.stringContaining('did not answer within 5 s'),
  ]);
});

it('uses the approval up, and counts the call, when it withholds a result', async () => {
  const after = () => Promise.reject(new McpCallDenied('It holds a card number.'));
  const { tenant } = await setUp(
    { after },
    { requiresApproval: true },
    { quotas: [{ calls: 5, per: 'day', scope: 'tenant' }] },
  );
  const { id } = (await tenant.call('s_echo').expect(202)).body.approval;
  await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  expect((await tenant.call('s_echo').expect(403)).body.detail).toBe(
    'The call was made, but its result is withheld: It holds a card number.',
  );
  await tenant.call('s_echo').expect(202);
  expect((await tenant.admin.get('/quotas')).body[0].used).toBe(1);
});

it('makes a class with what it injects, and refuses one that cannot work', async () => {
  @Injectable()
  class Tagger {
    constructor(@Inject('TAG') private readonly tag: string) {}
    before() {
      return { arguments: { tag: this.tag } };
    }
  }
  @Module({ providers: [Tagger, { provide: 'TAG', useValue: 'ours' }] })
  class HostModule {}
  const app = await startApp(
    { interceptors: [Tagger], tools: [{ name: 'local', handler: ({ tag }) => tag }] },
    { imports: [HostModule] },
  );
  onTestFinished(app.close);
  expect((await app.tenant().call('local')).body.result.content[0].text).toBe('ours');

  @Injectable({ scope: Scope.REQUEST })
  class PerRequest {
    before() {}
  }
  await expect(
    startApp({ interceptors: [PerRequest] }, { providers: [PerRequest] }),
  ).rejects.toThrow('interceptors.0 must not be request-scoped');
  await expect(startApp({ interceptors: [{ beforeCall() {} }] })).rejects.toThrow(
    'interceptors.0 must be a class or an object with before()',
  );
});
