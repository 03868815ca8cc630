import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpEventsService, McpToolsService } from '../../src';
import { contentHash } from '../../src/core/common/json/json';
import { type TestApp, startApp, startServer } from '../support/app';
import { ownApp, untilTools } from '../support/connectors';

const policies = new Map();
let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    personalServers: true,
    approvalPolicy: { decide: ({ caller }) => policies.get(caller.tenantId) },
    approvalUrl: ({ tenantId, id }) => `https://app.example.com/${tenantId}/approvals/${id}`,
  });
});
afterAll(() => app.close());

const FINANCE = { groups: ['finance'] };

async function bank(fields = {}) {
  const tenant = app.tenant();
  const server = await startServer({ tools: [{ name: 'pay' }] });
  await tenant.register('bank', server, { requiresApproval: true, ...fields });
  const as = (role, userId, more = {}) => app.api({ ...tenant.caller(role, userId), ...more });
  const agent = tenant.as('agent');
  const call = (args = {}, runId?, api = agent) =>
    api.post('/tools/bank_pay/call').send({ arguments: args, context: { runId } });
  return {
    tenant,
    server,
    as,
    agent,
    call,
    ask: async (...args) => (await call(...args).expect(202)).body.approval,
    rule: (rule) =>
      tenant.admin.post('/approval-rules').send({ effect: 'ask', tool: 'bank_pay', ...rule }),
    change: (changes) => tenant.admin.patch('/mcp-servers/bank').send(changes),
  };
}

const decide = (api, { id }, approved = true, more = {}) =>
  api.post(`/approvals/${id}/decide`).send({ approved, ...more });
const inbox = async (api) => (await api.get('/approvals').expect(200)).body;

describe('approvers', () => {
  // The status for: an agent on their own call, an operator on their own, another agent, another
  // operator, a member of finance, and a confined admin in finance on their own.
  it.each([
    [undefined, [403, 200, 404, 200, 404, 403]],
    [' requester ', [200, 200, 404, 200, 404, 403]],
    ['OTHER', [403, 403, 404, 200, 404, 403]],
    [{ groups: [' finance ', 'legal'] }, [403, 403, 404, 403, 200, 403]],
  ])('%j says who may approve and reject, and each reader is told', async (approvers, statuses) => {
    const { tenant, as, ask } = await bank({ approvers });
    await tenant.admin
      .put('/toolsets/all')
      .send({ tools: ['*'] })
      .expect(200);
    const confined = as('admin', 'ann', { ...FINANCE, toolset: 'all' });
    const deciders = [
      as('agent', 'ann'),
      as('operator', 'ann'),
      as('agent', 'bob'),
      as('operator', 'bob'),
      as('agent', 'bob', FINANCE),
      confined,
    ];
    for (const [n, api] of deciders.entries()) {
      for (const approved of [true, false]) {
        const approval = await ask({ n, approved }, undefined, as('agent', 'ann'));
        const listed = (await inbox(api)).find(({ id }) => id === approval.id);
        expect(listed?.mayDecide).toBe({ 200: true, 403: false }[statuses[n]]);
        await decide(api, approval, approved).expect(statuses[n]);
      }
    }
  });

  it('refuses what names nobody, and approvers on a rule that does not ask', async () => {
    const { change, rule } = await bank();
    for (const approvers of [
      'Boss',
      '',
      null,
      { groups: [] },
      { groups: [' '] },
      { users: ['a'] },
    ]) {
      const { body } = await change({ approvers }).expect(400);
      expect(body.errors).toMatchObject([{ field: 'approvers' }]);
    }
    await rule({ effect: 'deny', approvers: 'Other' }).expect(400);
  });

  it('must all be met, and leave remember to admins', async () => {
    const { as, ask, rule, call } = await bank({ approvers: 'Other' });
    await rule({ approvers: FINANCE }).expect(200);
    const approval = await ask();
    expect(approval).toMatchObject({ approvers: ['Other', FINANCE], mayDecide: false });
    await decide(as('agent', 'bob', FINANCE), approval).expect(404);
    expect((await decide(as('admin', 'bob'), approval).expect(403)).text).toContain(
      'member of finance',
    );
    await decide(as('operator', 'bob', FINANCE), approval, true, { remember: true }).expect(403);
    await decide(as('operator', 'bob', FINANCE), approval).expect(200);
    await call().expect(200);
  });

  it('come from the rules alone where the server asks for nothing, and from every rule in doubt', async () => {
    const { ask, rule } = await bank({ requiresApproval: false });
    await rule({ approvers: 'Requester' }).expect(200);
    await rule({ approvers: FINANCE, conditions: [{ path: 'amount', min: 100 }] }).expect(200);
    await rule({ effect: 'deny', conditions: [{ path: 'to', equals: 'x' }] }).expect(200);
    expect((await ask({ amount: 5 })).approvers).toEqual(['Requester']);
    for (const args of [{ amount: 500 }, { amount: '500' }, { Amount: 500 }])
      expect((await ask(args)).approvers).toEqual(['Requester', FINANCE]);
    for (const args of [{ to: ['x'] }, { To: 'x' }])
      expect((await ask(args)).approvers).toEqual(['Operator']);
  });

  it('follow a change while a request is pending, or approved and not yet used', async () => {
    const { tenant, server, agent, ask, rule, change, call } = await bank({
      approvers: 'Requester',
    });
    const [pending, own, operators] = [
      await ask({ n: 1 }),
      await ask({ n: 2 }),
      await ask({ n: 3 }),
    ];
    await decide(agent, own).expect(200);
    await decide(tenant.admin, operators).expect(200);

    await change({ approvers: 'Other' }).expect(200);
    await decide(agent, pending).expect(403);
    expect((await ask({ n: 2 })).id).not.toBe(own.id);
    expect((await agent.get(`/approvals/${own.id}`)).body.status).toBe('expired');
    expect(server.calls).toEqual([]);
    await call({ n: 3 }).expect(200);

    await change({ approvers: 'Requester' }).expect(200);
    const { id } = (await rule({}).expect(200)).body;
    await decide(agent, pending).expect(403);
    await tenant.admin.delete(`/approval-rules/${id}`).expect(204);
    await decide(agent, pending).expect(200);
  });

  it('leave the fingerprint of a rule as it was, at their default', async () => {
    const { rule } = await bank();
    const { id } = (await rule({}).expect(200)).body;
    expect((await rule({ approvers: 'operator' })).body).toMatchObject({
      id,
      approvers: 'Operator',
    });
    expect((await rule({ approvers: 'Other' })).body.id).not.toBe(id);
    const unset = {
      server: null,
      userId: null,
      expiresAt: null,
      reason: null,
      versions: null,
      reach: null,
    };
    expect(await app.sql('SELECT fingerprint FROM mcp.approval_rules WHERE id = $1', [id])).toEqual(
      [{ fingerprint: contentHash({ effect: 'ask', tool: 'bank_pay', conditions: [], ...unset }) }],
    );
  });

  it('see, hear of and decide only the approvals of servers that they may use', async () => {
    const access = { users: ['agent', 'inside', 'bystander'] };
    const { tenant, as, ask } = await bank({ approvers: FINANCE, access });
    const hear = (userId, more) => {
      const heard = [];
      const onEvent = (event) => event.type.startsWith('approval.') && heard.push(event);
      const caller = { ...tenant.caller('agent', userId), ...more };
      onTestFinished(app.get(McpEventsService).watch(caller, { onEvent, onEnd() {} }));
      return heard;
    };
    const [outside, bystander, inside] = [
      hear('outside', FINANCE),
      hear('bystander', {}),
      hear('inside', FINANCE),
    ];
    const approval = await ask();
    expect(await inbox(as('agent', 'outside', FINANCE))).toEqual([]);
    await decide(as('operator', 'outside', FINANCE), approval).expect(404);
    await as('operator', 'outside').delete(`/approvals/${approval.id}`).expect(404);
    await decide(as('agent', 'inside', FINANCE), approval).expect(200);
    const about = {
      tenantId: tenant.id,
      approvalId: approval.id,
      userId: 'agent',
      tool: 'bank_pay',
    };
    await expect
      .poll(() => inside)
      .toEqual([
        { type: 'approval.requested', ...about },
        { type: 'approval.decided', approved: true, ...about },
      ]);
    expect([outside, bystander]).toEqual([[], []]);
  });

  it('of a personal server get its owner past neither a rule nor the policy', async () => {
    const { tenant, server, agent } = await bank();
    await agent
      .put('/my/mcp-servers/own')
      .send({ endpoint: server.url, approvers: 'Requester' })
      .expect(200);
    await agent.post('/my/mcp-servers/own/refresh').expect(200);
    const ask = async (n) => (await tenant.call('own_pay', { n }).expect(202)).body.approval;
    await decide(agent, await ask(1)).expect(200);
    policies.set(tenant.id, 'ask');
    await decide(agent, await ask(2)).expect(403);
    policies.delete(tenant.id);
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'ask', server: 'own', approvers: 'Other' })
      .expect(200);
    await decide(agent, await ask(3)).expect(403);
  });

  it('of a connector can only be tightened', async () => {
    const { url: endpoint } = await startServer();
    const host = await ownApp({
      connectors: [
        { name: 'a', endpoint, installed: true },
        { name: 'b', endpoint, installed: true, approvers: { groups: ['finance', 'legal'] } },
      ],
    });
    const { admin, call } = host.tenant();
    const set = (name, approvers) => admin.patch(`/mcp-servers/${name}`).send({ approvers });
    for (const [name, looser] of [
      ['a', 'Requester'],
      ['a', FINANCE],
      ['b', 'Other'],
      ['b', { groups: ['all'] }],
    ])
      expect((await set(name, looser)).body.code).toBe('connector_locked');
    await set('a', 'other').expect(200);
    await set('b', FINANCE).expect(200);
    await untilTools(admin, ['a_echo', 'b_echo']);
    expect((await call('a_echo', { message: 'hi' })).body.approval.approvers).toEqual(['Other']);
    expect((await call('b_echo', { message: 'hi' })).body.approval.approvers).toEqual([FINANCE]);
  });
});

describe('withdrawing', () => {
  it('ends a call that waits, and is audited and announced', async () => {
    const { tenant, agent } = await bank();
    const closed = [];
    onTestFinished(
      app.get(McpEventsService).subscribe('approval.closed', (it) => closed.push(it.approvalId)),
    );
    const waiting = app
      .get(McpToolsService)
      .call(tenant.caller('agent'), 'bank_pay', {}, { waitForApproval: true })
      .catch((error) => error);
    await expect.poll(() => inbox(agent)).toHaveLength(1);
    const [approval] = await inbox(agent);
    await agent.delete(`/approvals/${approval.id}`).expect(204);
    await agent.delete(`/approvals/${approval.id}`).expect(204);
    expect((await waiting).message).toContain('withdrawn');
    expect(await inbox(agent)).toEqual([]);
    await decide(tenant.admin, approval).expect(409);
    expect(closed).toContain(approval.id);
    const { items } = (await tenant.admin.get('/audit')).body;
    expect(items.filter(({ action }) => action === 'approval.withdrawn')).toMatchObject([
      { userId: 'agent' },
    ]);
  });

  it('takes back an unused approval, and leaves lifting a rejection to operators', async () => {
    const { tenant, as, agent, ask, call } = await bank({ approvers: FINANCE });
    const member = as('agent', 'bob', FINANCE);
    const first = await ask();
    await decide(member, first).expect(200);
    await member.delete(`/approvals/${first.id}`).expect(403);
    await agent.delete(`/approvals/${first.id}`).expect(204);
    const second = await ask();
    await decide(member, second, false).expect(200);
    await agent.delete(`/approvals/${second.id}`).expect(403);
    await call().expect(403);
    await tenant.as('operator').delete(`/approvals/${second.id}`).expect(204);
    const third = await ask();
    await decide(member, third).expect(200);
    await call().expect(200);
    await agent.delete(`/approvals/${third.id}`).expect(409);
  });
});

describe('a run', () => {
  it('has approvals and rejections of its own', async () => {
    const { tenant, ask, call } = await bank();
    const [one, two] = [await ask({}, 'one'), await ask({}, 'two')];
    expect(one.context).toEqual({ runId: 'one' });
    await decide(tenant.admin, one).expect(200);
    await decide(tenant.admin, two, false).expect(200);
    await call().expect(202);
    await call({}, 'three').expect(202);
    await call({}, 'two').expect(403);
    await call({}, 'one').expect(200);
  });

  it('does not get past a rejection that was given without one', async () => {
    const { tenant, server, ask, call, change } = await bank();
    await decide(tenant.admin, await ask({}, 'early')).expect(200);
    await decide(tenant.admin, await ask(), false).expect(200);
    await call({}, 'early').expect(403);
    await change({ requiresApproval: false }).expect(200);
    await call({}, 'late').expect(403);
    server.setTools([{ name: 'pay', description: 'Changed.' }]);
    await tenant.admin.post('/mcp-servers/refresh').expect(200);
    await decide(tenant.admin, await ask({}, 'late')).expect(200);
    await call({}, 'later').expect(202);
    expect(server.calls).toEqual([]);
  });
});

it("shows the policy's reason to a denied caller, or to the approver, with the host's page", async () => {
  const { tenant, ask, call } = await bank({ requiresApproval: false });
  policies.set(tenant.id, { effect: 'deny', reason: 'Outside office hours' });
  expect((await call().expect(403)).body.detail).toContain('Outside office hours');
  policies.set(tenant.id, { effect: 'ask', reason: 'A new payee' });
  const { id, url, askReason } = await ask();
  expect([url, askReason]).toEqual([`https://app.example.com/${tenant.id}/approvals/${id}`, null]);
  expect(await inbox(tenant.admin)).toMatchObject([{ askReason: 'A new payee', url }]);
});
