import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import {
  McpEventsService,
  McpResourcesService,
  McpServersService,
  McpToolsService,
} from '../../src';
import { Database } from '../../src/core/database/database';
import { type TestApp, startApp, startServer } from '../support/app';
import { callAs, toolsOf, untilTools } from '../support/connectors';
import { ERAS, connect } from '../support/gateway';

const script = {
  tools: [{ name: 'salary' }],
  resources: [{ uri: 'doc://pay', name: 'pay', text: 'the payroll' }],
  prompts: [{ name: 'review', arguments: [{ name: 'who' }] }],
  listChanged: true,
};
const ALL = ['hr_salary', 'hr_read_resource'];

let app: TestApp;
beforeAll(async () => void (app = await startApp({ personalServers: true })));
afterAll(() => app.close());

/** `hr` as a server for a group and a user, or as one user's personal server. */
async function setUp(kind: string, fields = {}) {
  const [server, tenant] = [await startServer(script), app.tenant()];
  const member = { ...tenant.caller('agent', 'ann'), groups: ['people'] };
  const definition = { endpoint: server.url, requiresApproval: false, ...fields };
  if (kind === 'personal')
    await app.api(member).put('/my/mcp-servers/hr').send(definition).expect(200);
  else
    await tenant.register('hr', server, {
      ...definition,
      access: { groups: [' people '], users: ['cy'] },
    });
  await untilTools(app.api(member), ALL);
  return {
    server,
    tenant,
    member,
    outsider: { ...tenant.caller('agent', 'eve'), groups: ['sales', 'ann'] },
  };
}

const KINDS = ['limited', 'personal'];

it.each(KINDS)(
  'gives nobody else a %s server through the services, not even an admin',
  async (kind) => {
    const { server, tenant, member, outsider } = await setUp(kind);
    const [tools, resources] = [app.get(McpToolsService), app.get(McpResourcesService)];
    const uses = (caller) => [
      () => tools.call(caller, 'hr_salary'),
      () => tools.call(caller, 'hr_read_resource', { uri: 'doc://pay' }),
      () => tools.call(caller, 'hr_salary', {}, { toolset: { tools: ['hr_salary'] } }),
      () => tools.requestApproval(caller, 'hr_salary'),
      () => resources.list(caller, 'hr'),
      () => resources.read(caller, 'hr', 'doc://pay'),
      () => resources.listPrompts(caller, 'hr'),
      () => resources.getPrompt(caller, 'hr', 'review'),
      () =>
        resources.complete(caller, 'hr', {
          ref: { type: 'ref/prompt', name: 'review' },
          argument: { name: 'who', value: '' },
        }),
    ];
    const sent = server.requests.length;
    const rule = await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 'hr' });
    for (const caller of [outsider, tenant.caller('admin')]) {
      for (const use of uses(caller))
        await expect(use()).rejects.toMatchObject({ code: expect.stringMatching(/not_found$/) });
      await expect(
        resources.watch(caller, 'hr', 'doc://pay', () => {}, AbortSignal.abort()),
      ).rejects.toMatchObject({ code: 'not_found' });
      expect([await tools.list(caller), await tools.search(caller, 'salary')]).toEqual([[], []]);
      expect((await resources.buildContext(caller, ['hr:doc://pay'])).text).toBe('');
    }
    expect(server.requests).toHaveLength(sent);
    expect(await app.get(McpServersService).list(outsider)).toEqual([]);
    await tenant.admin.delete(`/approval-rules/${rule.body.id}`).expect(204);
    for (const use of uses(member)) await use();
    expect(await tools.search(member, 'salary')).toHaveLength(1);
  },
);

it.each(KINDS.flatMap((kind) => ERAS.map((era) => [kind, era])))(
  'gives nobody else a %s server at the gateway, in the %s era',
  async (kind, era) => {
    const { member, outsider } = await setUp(kind);
    const url = `${app.url}/mcp/gateway`;
    const { sdk, toolNames, call } = await connect(era, url, outsider);
    expect([
      await toolNames(),
      (await sdk.listResources()).resources,
      (await sdk.listPrompts()).prompts,
    ]).toEqual([[], [], []]);
    await expect(call('hr_salary')).rejects.toThrow('no tool named');
    await expect(sdk.readResource({ uri: 'mcp://hr/doc://pay' })).rejects.toThrow(
      'no server named',
    );
    await expect(sdk.getPrompt({ name: 'hr_review' })).rejects.toThrow('no prompt named');
    await expect(connect(era, `${url}/servers/hr`, outsider)).rejects.toThrow();

    const own = await connect(era, url, member);
    expect(await own.toolNames()).toEqual(ALL);
    expect((await own.sdk.readResource({ uri: 'mcp://hr/doc://pay' })).contents[0].text).toBe(
      'the payroll',
    );
  },
);

it.each(KINDS)('tells nobody else of what happens on a %s server', async (kind) => {
  const { server, tenant, member, outsider } = await setUp(kind);
  const watch = (caller) => {
    const heard = [];
    app.get(McpEventsService).watch(caller, { onEvent: (event) => heard.push(event), onEnd() {} });
    return heard;
  };
  const [own, other, operator] = [
    watch(member),
    watch(outsider),
    watch({ ...outsider, role: 'operator' }),
  ];

  await callAs(app.api(member), 'hr_salary').expect(200);
  server.setTools([{ name: 'bonus' }]);
  server.notify('notifications/tools/list_changed');
  await expect.poll(() => own.map(({ type }) => type)).toEqual(['call.finished', 'tools.changed']);
  await (
    kind === 'personal'
      ? app.api(member).delete('/my/mcp-servers/hr')
      : tenant.admin.delete('/mcp-servers/hr')
  ).expect(204);
  await tenant.admin.put('/toolsets/last').send({}).expect(200);

  await expect
    .poll(() => [own, other, operator].map((heard) => heard.at(-1)?.type))
    .toEqual(Array(3).fill('toolsets.changed'));
  expect(own[2]).toEqual({
    type: 'server.changed',
    tenantId: tenant.id,
    serverId: expect.any(String),
    server: 'hr',
    connectionId: null,
  });
  expect(other).toHaveLength(1);
  // Operators oversee what users send to servers of their own.
  expect(operator).toHaveLength(kind === 'personal' ? 2 : 1);
});

it('lets a named user in, and follows each change of groups or access at once', async () => {
  const { tenant, member } = await setUp('limited');
  expect(await toolsOf(tenant.as('agent', 'cy'))).toEqual(ALL);
  expect(await toolsOf(app.api({ ...member, groups: [] }))).toEqual([]);
  expect((await tenant.admin.get('/mcp-servers/hr')).body).toMatchObject({
    access: { users: ['cy'], groups: ['people'] },
    status: { toolCount: 1 },
  });

  await tenant.admin.patch('/mcp-servers/hr').send({ access: {} }).expect(200);
  await callAs(app.api(member), 'hr_salary').expect(404);
  await tenant.admin.patch('/mcp-servers/hr').send({ access: null }).expect(200);
  expect(await tenant.toolNames()).toEqual(ALL);
});

it('sends no waiting call whose user has lost access, and takes its request from the inbox', async () => {
  const { server, tenant } = await setUp('limited', { requiresApproval: true });
  const waiting = tenant
    .as('agent', 'cy')
    .post('/tools/hr_salary/call')
    .send({ waitForApproval: true })
    .then((answer) => answer.status);
  await expect.poll(async () => (await tenant.admin.get('/approvals')).body).toHaveLength(1);
  await tenant.admin
    .patch('/mcp-servers/hr')
    .send({ access: { users: ['ann'] } })
    .expect(200);
  expect(await waiting).toBe(404);
  expect([(await tenant.admin.get('/approvals')).body, server.calls]).toEqual([[], []]);
});

it("lets an admin who is no member approve a member's call, and write rules for the server", async () => {
  const { tenant, member } = await setUp('limited', { requiresApproval: true });
  const { id } = (await callAs(app.api(member), 'hr_salary').expect(202)).body.approval;
  await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  await callAs(app.api(member), 'hr_salary').expect(200);
  const rule = await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'allow', server: 'hr' })
    .expect(200);
  expect(rule.body.state).toBe('active');
  await callAs(app.api(member), 'hr_salary').expect(200);
});

it("keeps a deleted server's history from operators who could not use it", async () => {
  const { tenant, member } = await setUp('limited', { requiresApproval: true });
  const { id } = (await callAs(app.api(member), 'hr_salary').expect(202)).body.approval;
  await callAs(app.api(member), 'hr_mistyped').expect(404);
  await app.api(member).get('/mcp-servers/hr/resources/read?uri=doc://pay').expect(200);
  await tenant.admin.delete('/mcp-servers/hr').expect(204);
  await app.api(member).get('/mcp-servers/hr/resources/read?uri=doc://pay').expect(404);
  expect((await tenant.as('operator').get('/approvals?status=all')).body).toEqual([]);
  expect((await tenant.as('operator').get('/calls')).body.items).toEqual([]);
  expect((await tenant.as('operator', 'cy').get('/calls')).body.items).toHaveLength(3);
  await tenant.as('operator').get(`/approvals/${id}`).expect(404);
  await tenant.as('operator', 'cy').get(`/approvals/${id}`).expect(200);
});

it('asks the database nothing to check access', async () => {
  const { tenant, member } = await setUp('limited');
  const { dataSource } = app.get(Database);
  const queries = [];
  const subscriber = {
    beforeQuery: ({ query, parameters }) => {
      if (String(parameters).includes(tenant.id)) queries.push(query);
    },
  };
  await callAs(app.api(member), 'hr_salary').expect(200);
  dataSource.subscribers.push(subscriber);
  onTestFinished(() => void dataSource.subscribers.pop());

  const otherQueries = async () => {
    queries.length = 0;
    for (const caller of [member, { ...member, userId: randomUUID() }]) {
      expect(await toolsOf(app.api(caller))).toEqual(ALL);
      await callAs(app.api(caller), 'hr_salary').expect(200);
    }
    expect(queries.length).toBeGreaterThan(0);
    return queries.filter((query) => !/mcp\.(start|succeed|end)_calls/.test(query));
  };
  // The first try may meet the review of the inbox that follows a save.
  await expect.poll(otherQueries, { timeout: 3000 }).toEqual([]);
});

it.each([
  [[]],
  ['everyone'],
  [{ group: ['a'] }],
  [{ users: 'ann' }],
  [{ users: [''] }],
  [{ groups: [7] }],
])('refuses the access %j', async (access) => {
  const { body } = await app
    .tenant()
    .admin.put('/mcp-servers/hr')
    .send({ endpoint: (await startServer()).url, access })
    .expect(400);
  expect(body.errors).toMatchObject([{ field: 'access' }]);
});

it('refuses a caller whose groups are one string, of which any part could otherwise match', async () => {
  await app.api({ groups: 'people' }).get('/tools').expect(401);
  expect((await app.api({ groups: [7] }).get('/me')).body.groups).toEqual(['7']);
});

it('hides nothing about a personal server that has the name of a limited one', async () => {
  const { tenant, member, outsider } = await setUp('limited', { requiresApproval: true });
  const [eve, operator] = [app.api(outsider), tenant.as('operator')];
  await eve
    .put('/my/mcp-servers/hr')
    .send({ endpoint: (await startServer(script)).url })
    .expect(200);
  await untilTools(eve, ALL);
  const heard = [];
  const stop = app.get(McpEventsService).watch(tenant.caller('operator'), {
    onEvent: (event) => 'userId' in event && heard.push(event),
    onEnd() {},
  });
  await callAs(app.api(member), 'hr_salary').expect(202);
  await app.api(member).get('/mcp-servers/hr/resources/read?uri=doc://pay').expect(200);

  const { id } = (await callAs(eve, 'hr_salary').expect(202)).body.approval;
  expect((await operator.get('/approvals')).body).toMatchObject([{ id }]);
  await operator.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  const { callId } = (await callAs(eve, 'hr_salary').expect(200)).body;
  const again = (await callAs(eve, 'hr_salary').expect(202)).body.approval;
  await operator.delete(`/approvals/${again.id}`).expect(204);
  await expect
    .poll(() => heard.map(({ type, userId }) => `${userId} ${type}`))
    .toEqual([
      'eve approval.requested',
      'eve approval.decided',
      'eve call.finished',
      'eve approval.requested',
      'eve approval.closed',
    ]);
  expect(heard.filter((event) => 'isPersonal' in event)).toEqual([]);
  stop();

  await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 'hr' }).expect(200);
  await callAs(eve, 'hr_salary').expect(403);
  await eve.delete('/my/mcp-servers/hr').expect(204);
  expect((await operator.get('/calls')).body.items).toMatchObject([
    { outcome: 'denied' },
    { id: callId },
  ]);
  await operator.get(`/calls/${callId}`).expect(200);
  expect((await operator.get('/usage')).body.total.calls).toBe(2);
});
