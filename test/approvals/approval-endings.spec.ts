import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import {
  McpApprovalsService,
  McpEventsService,
  McpTenantsService,
  McpToolsService,
} from '../../src';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { gate, onNext } from '../support/remote';

let app: TestApp;
let tenant: TestTenant;
let server;
let policy;
beforeAll(async () => void (app = await startApp({ approvalPolicy: { decide: () => policy() } })));
beforeEach(async () => {
  policy = () => undefined;
  tenant = app.tenant();
  server = await startServer();
  await tenant.register('s', server, { requiresApproval: true });
});
afterAll(() => app.close());

const args = { message: 'hi' };
const call = (given: object = args) => tenant.call('s_echo', given);
const ask = async (given?) => (await call(given).expect(202)).body.approval.id;
const decide = (id, body: object = { approved: true }) =>
  tenant.admin.post(`/approvals/${id}/decide`).send(body);
const inbox = async () => (await tenant.admin.get('/approvals')).body.map(({ id }) => id);
const read = async (id) => (await tenant.admin.get(`/approvals/${id}`)).body;
const addRule = async (rule) =>
  (
    await tenant.admin
      .post('/approval-rules')
      .send({ tool: 's_echo', ...rule })
      .expect(200)
  ).body.id;
const dropRule = (id) => tenant.admin.delete(`/approval-rules/${id}`).expect(204);
const patch = (fields) => tenant.admin.patch('/mcp-servers/s').send(fields).expect(200);
const refresh = () => tenant.admin.post('/mcp-servers/s/refresh').expect(200);

/** Starts a call that waits, and resolves once it does. */
async function startWaiting() {
  const asked = [];
  const outcome = app
    .get(McpToolsService)
    .call(tenant.caller('agent'), 's_echo', args, {
      waitForApproval: true,
      onApprovalRequired: ({ id }) => asked.push(id),
    })
    .then(
      ({ status }) => status,
      ({ code }) => code,
    );
  await expect.poll(() => asked).toHaveLength(1);
  return { asked, outcome };
}

describe('the first run uses an approval up', () => {
  it('when the decision was remembered', async () => {
    const id = await ask();
    const { ruleId } = (await decide(id, { approved: true, remember: true })).body;
    await call().expect(200);
    expect((await read(id)).status).toBe('used');
    expect((await tenant.admin.get('/calls')).body.items).toMatchObject([{ approvalId: id }]);
    await call().expect(200);
    await dropRule(ruleId);
    await call().expect(202);
    expect(server.calls).toHaveLength(2);
  });

  it.each([
    ['the policy allows it', (on) => (policy = () => (on ? 'allow' : undefined))],
    ['the server needs no approval', (on) => patch({ requiresApproval: !on })],
  ])('while %s', async (_, allow) => {
    await decide(await ask()).expect(200);
    await allow(true);
    await call().expect(200);
    await allow(false);
    await call().expect(202);
  });
});

describe('a rejection holds', () => {
  it.each([
    ['an allow rule', () => addRule({ effect: 'allow' })],
    ['the policy', () => (policy = () => 'allow')],
    ['a server that needs no approval', () => patch({ requiresApproval: false })],
  ])('against %s, for those arguments alone', async (_, allow) => {
    await decide(await ask(), { approved: false }).expect(200);
    await allow();
    expect((await call().expect(403)).body.code).toBe('approval_rejected');
    await call({ message: 'other' }).expect(200);
    expect(server.calls).toMatchObject([{ arguments: { message: 'other' } }]);
  });

  it('as a new question once the server has been switched off and on', async () => {
    await decide(await ask(), { approved: false }).expect(200);
    await addRule({ effect: 'allow' });
    await patch({ enabled: false });
    await patch({ enabled: true });
    await refresh();
    const again = await ask();
    expect(await inbox()).toEqual([again]);
    await decide(again).expect(200);
    await call().expect(200);
    await call().expect(200);
  });
});

const CHANGES = [
  ['an allow rule', () => addRule({ effect: 'allow' }), /rule .* allows/, 'completed'],
  ['a deny rule', () => addRule({ effect: 'deny' }), /rule .* denies/, 'call_denied'],
  [
    'approval switched off',
    () => patch({ requiresApproval: false }),
    /no longer needs/,
    'completed',
  ],
  ['a deleted server', () => tenant.admin.delete('/mcp-servers/s'), /deleted/, 'tool_not_found'],
  ['a disabled server', () => patch({ enabled: false }), /disabled/, 'tool_not_found'],
  [
    'a blocked tool',
    () => patch({ blockedTools: ['echo'] }),
    /no longer in the catalog/,
    'tool_not_found',
  ],
  [
    'a removed tool',
    () => (server.setTools([]), refresh()),
    /no longer in the catalog/,
    'tool_not_found',
  ],
];

describe('a request that no decision could change', () => {
  it.each(CHANGES)('leaves the inbox after %s, and says why', async (_, change, why) => {
    const id = await ask();
    await change();
    expect((await decide(id, { approved: false }).expect(409)).body.detail).toMatch(why);
    expect(await inbox()).toEqual([]);
    expect(await read(id)).toMatchObject({
      status: 'expired',
      decidedBy: null,
      reason: expect.stringMatching(why),
    });
    const audit = await tenant.admin.get('/audit?action=approval.closed');
    expect(audit.body.items).toMatchObject([{ details: { approvalId: id } }]);
  });

  it.each(CHANGES)('wakes its waiter after %s', async (_, change, _why, ending) => {
    const { outcome } = await startWaiting();
    await change();
    expect(await outcome).toBe(ending);
  });

  it('is asked again about a changed tool', async () => {
    const { asked, outcome } = await startWaiting();
    server.setTools([{ name: 'echo', description: 'Now also sends mail.' }]);
    await refresh();
    await expect.poll(() => asked).toHaveLength(2);
    expect((await read(asked[0])).reason).toMatch(/tool has changed/);
    expect(await inbox()).toEqual([asked[1]]);
    await decide(asked[1]).expect(200);
    expect(await outcome).toBe('completed');
  });

  it('is announced without anyone looking', async () => {
    const closed = [];
    const stop = app
      .get(McpEventsService)
      .subscribe('approval.closed', (event) => closed.push(event));
    const approvalId = await ask();
    await patch({ headers: { 'X-Region': 'us' } });
    await expect
      .poll(() => closed)
      .toMatchObject([{ approvalId, tool: 's_echo', userId: 'agent' }]);
    stop();
  });

  it('is not one that the conditions of a rule miss, or that the policy insists on', async () => {
    const missed = await ask({ message: 'missed' });
    policy = () => 'ask';
    const insisted = await ask();
    await addRule({ effect: 'allow', conditions: [{ path: 'message', equals: 'hi' }] });
    expect(await inbox()).toEqual([insisted, missed]);
  });

  it('includes one whose call has run without it', async () => {
    const id = await ask();
    policy = () => 'allow';
    await call().expect(200);
    await decide(id).expect(409);
  });
});

it('hands an approval to the next waiter when the server turns the first away', async () => {
  const waiters = [await startWaiting(), await startWaiting()];
  const held = gate();
  onNext(server, 'tools/call', held.open);
  await decide(waiters[0].asked[0]).expect(200);
  const exchange = await held.opened;
  await expect.poll(inbox).toHaveLength(1);
  exchange.respond(429);
  const outcomes = await Promise.all(waiters.map(({ outcome }) => outcome));
  expect(new Set(outcomes)).toEqual(new Set(['completed', 'server_busy']));
  expect(server.calls).toHaveLength(1);
  expect(await inbox()).toEqual([]);
});

it('wakes a waiter whose tenant is removed', async () => {
  const { outcome } = await startWaiting();
  await app.get(McpTenantsService).remove(tenant.caller());
  expect(await outcome).toBe('tool_not_found');
});

it('does not send a call whose server was disabled while the policy thought', async () => {
  policy = async () => {
    await patch({ enabled: false });
    // A call is checked again only if its checks took this long.
    await sleep(550);
    return 'allow';
  };
  await call().expect(404);
  expect(server.calls).toEqual([]);
});

describe('a list of approvals that ends early says so', () => {
  async function follow(query) {
    const pages = [];
    for (let next = query; next;) {
      const { body, headers } = await tenant.admin.get(`/approvals${next}`).expect(200);
      pages.push(body.map(({ id }) => id));
      next = /^<(.+)>; rel="next"$/.exec(headers.link ?? '')?.[1];
    }
    return pages;
  }

  it('for its size', async () => {
    const ids = [];
    for (let n = 0; n < 7; n++) ids.unshift(await ask({ message: String(n).repeat(3_000_000) }));
    expect(await follow('?status=pending')).toEqual([ids.slice(0, 5), ids.slice(5)]);
    const first = await app.get(McpApprovalsService).list(tenant.caller());
    expect([first.length, first.nextCursor]).toEqual([5, ids[4]]);
  });

  it('for its limit', async () => {
    const ids = [
      await ask({ message: '1' }),
      await ask({ message: '2' }),
      await ask({ message: '3' }),
    ].toReversed();
    expect(await follow('?limit=2')).toEqual([ids.slice(0, 2), ids.slice(2)]);
    expect(await follow('?limit=3')).toEqual([ids]);
  });
});

it('wakes a waiter when the ask rule that held it runs out', async () => {
  await patch({ requiresApproval: false });
  await addRule({ effect: 'ask', expiresAt: new Date(Date.now() + 1000).toISOString() });
  const { outcome } = await startWaiting();
  expect(await outcome).toBe('completed');
  expect(await inbox()).toEqual([]);
});

it.each([
  ['a deny rule', () => addRule({ effect: 'deny' }), 403],
  ['a disabled server', () => patch({ enabled: false }), 404],
])('does not send a call that meets %s while its session opens', async (_, change, status) => {
  const id = await ask();
  await decide(id).expect(200);
  server.intercept(async ({ message }) => {
    if (message?.method !== 'initialize') return false;
    await change();
    await sleep(550);
    return false;
  });
  await call().expect(status);
  expect(server.calls).toEqual([]);
  expect((await read(id)).status).toBe('approved');
});

describe('an approval from before schema version 7', () => {
  const age = (id) =>
    app.sql(
      'UPDATE mcp.approvals SET call_hash = NULL, connection_id = NULL, overrides_allow = DEFAULT WHERE id = $1',
      [id],
    );

  it('stays pending, since the policy may have asked for it', async () => {
    const id = await ask();
    await age(id);
    await patch({ requiresApproval: false });
    expect(await inbox()).toEqual([id]);
  });

  it('holds as a rejection until the call is approved', async () => {
    const id = await ask();
    await decide(id, { approved: false }).expect(200);
    await age(id);
    await patch({ headers: { 'X-Region': 'us' }, requiresApproval: false });
    await refresh();
    await call({ message: 'other' }).expect(200);
    await decide(await ask()).expect(200);
    await call().expect(200);
    await call().expect(200);
  });
});
