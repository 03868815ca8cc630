import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { MAX_RULES_PER_TENANT } from '../../src/calls/rules/standing-rules';
import { type TestApp, startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    tools: [{ name: 'wipe', description: 'Wipes.', requiresApproval: true, handler: () => 'done' }],
  });
});
afterAll(() => app.close());

const TOOLS = [{ name: 'pay' }, { name: 'list', annotations: { readOnlyHint: true } }];

async function bank(requiresApproval = true) {
  const tenant = app.tenant();
  const server = await startServer({ tools: TOOLS });
  await tenant.register('bank', server, { requiresApproval });
  const post = (rule: object) => tenant.admin.post('/approval-rules').send(rule);
  const call = (args = {}, user = 'agent', tool = 'bank_pay') =>
    tenant.as('agent', user).post(`/tools/${tool}/call`).send({ arguments: args });
  return {
    tenant,
    server,
    post,
    call,
    add: async (rule: object) => (await post(rule).expect(200)).body,
    rules: async () => (await tenant.admin.get('/approval-rules').expect(200)).body,
    /** Has a call ask for approval, and returns the path that decides it. */
    ask: async (args = {}) =>
      `/approvals/${(await call(args).expect(202)).body.approval.id}/decide`,
  };
}

describe('a standing rule', () => {
  it('allows its tool until it is deleted, and both changes are audited', async () => {
    const { tenant, server, add, call, rules } = await bank();
    await call({}, 'agent', 'bank_list').expect(202);
    const rule = await add({ effect: ' Allow', tool: 'bank_pay ' });
    expect(await rules()).toEqual([rule]);
    expect(rule).toMatchObject({ effect: 'allow', state: 'active', createdBy: 'admin' });
    await call().expect(200);
    await call({}, 'agent', 'bank_list').expect(202);

    await tenant.admin.delete(`/approval-rules/${rule.id}`).expect(204);
    await call().expect(202);
    expect(server.calls).toHaveLength(1);
    expect((await tenant.admin.get('/audit?target=bank_pay')).body.items).toMatchObject([
      { action: 'rule.deleted', userId: 'admin', details: { id: rule.id } },
      { action: 'rule.created', userId: 'admin', details: { effect: 'allow' } },
    ]);
  });

  it('can be for one user, and for some arguments', async () => {
    const { add, call } = await bank();
    const conditions = [
      { path: 'amount', max: 100 },
      { path: 'to.country', oneOf: ['DE', 'FR'] },
    ];
    await add({ effect: 'allow', server: 'bank', userId: 'ann', conditions });
    const to = { country: 'FR' };
    await call({ amount: 100, to }, 'ann').expect(200);
    await call({ amount: 100, to }, 'Ann').expect(202);
    await call({ amount: 101, to }, 'ann').expect(202);
    await call({ amount: '1', to }, 'ann').expect(202);
    await call({ amount: 1 }, 'ann').expect(202);
  });

  it('ends at its time', async () => {
    const { add, call, rules } = await bank();
    const end = Date.now() + 60_000;
    await add({ effect: 'allow', tool: 'bank_pay', expiresAt: new Date(end).toISOString() });
    await call().expect(200);
    vi.setSystemTime(end);
    onTestFinished(() => void vi.useRealTimers());
    await call().expect(202);
    expect(await rules()).toMatchObject([{ state: 'expired' }]);
  });

  it('denies even an approved call, says why, and logs it', async () => {
    const { tenant, server, add, ask, call } = await bank();
    const decide = await ask();
    await tenant.admin.post(decide).send({ approved: true }).expect(200);
    await add({ effect: 'allow', tool: 'bank_pay' });
    await add({ effect: 'deny', server: 'bank', reason: 'Year-end freeze.' });
    const { body } = await call().expect(403);
    expect(body).toMatchObject({ code: 'call_denied', detail: expect.stringMatching(/freeze/) });
    expect(server.calls).toEqual([]);
    await expect
      .poll(async () => (await tenant.admin.get('/calls')).body.items)
      .toMatchObject([{ outcome: 'denied', errorCode: 'call_denied' }]);
  });

  it('asks where the server would not, also about a value of another type', async () => {
    const { add, call } = await bank(false);
    await add({ effect: 'allow', server: 'bank' });
    await add({ effect: 'ask', tool: 'bank_pay', conditions: [{ path: 'now', equals: true }] });
    await add({ effect: 'deny', tool: 'bank_pay', conditions: [{ path: 'amount', min: 100 }] });
    await call({ amount: 99 }).expect(200);
    await call({ amount: 99, now: true }).expect(202);
    await call({ amount: '500' }).expect(202);
    await call({ amount: 500, now: true }).expect(403);
  });

  it('applies to a code tool', async () => {
    const { add, call } = await bank();
    await call({}, 'agent', 'wipe').expect(202);
    await add({ effect: 'allow', tool: 'wipe' });
    await call({}, 'agent', 'wipe').expect(200);
  });

  it('outlives its server if it denies, and does not if it allows', async () => {
    const { tenant, server, add, call, rules } = await bank();
    await add({ effect: 'allow', server: 'bank' });
    await add({ effect: 'deny', tool: 'BANK_list' });
    await tenant.admin.delete('/mcp-servers/bank').expect(204);
    expect(await rules()).toMatchObject([{ state: 'dormant' }, { state: 'dormant' }]);
    await tenant.register('bank', server, { requiresApproval: true });
    await call({}, 'agent', 'bank_list').expect(403);
    await call().expect(202);
    expect(await rules()).toMatchObject([{ state: 'active' }, { state: 'outdated' }]);
  });

  it('still allows after its server was switched off, but not at another endpoint', async () => {
    const { tenant, server, add, call } = await bank();
    await add({ effect: 'allow', tool: 'bank_pay' });
    await tenant.admin.patch('/mcp-servers/bank').send({ enabled: false }).expect(200);
    await tenant.register('bank', server, { requiresApproval: true, description: 'Our bank' });
    await call().expect(200);
    await tenant.register('bank', await startServer({ tools: TOOLS }), { requiresApproval: true });
    await call().expect(202);
  });

  it('is made once, however often it is sent', async () => {
    const { add, rules } = await bank();
    const rule = { effect: 'allow', server: 'bank', conditions: [{ path: 'a', equals: null }] };
    const [first] = await Promise.all([add(rule), add(rule), add(rule)]);
    expect(await add(first)).toEqual(first);
    expect(await rules()).toEqual([first]);
  });

  it('belongs to its tenant, is written by admins and is read by operators', async () => {
    const [{ tenant, add }, other] = await Promise.all([bank(false), bank(false)]);
    const rule = await add({ effect: 'deny', server: 'bank' });
    await other.call().expect(200);
    expect(await other.rules()).toEqual([]);
    await other.tenant.admin.delete(`/approval-rules/${rule.id}`).expect(404);
    await tenant.admin.delete('/approval-rules/nonsense').expect(404);
    await tenant.as('operator').post('/approval-rules').send(rule).expect(403);
    await tenant.as('operator').delete(`/approval-rules/${rule.id}`).expect(403);
    await tenant.as('operator').get('/approval-rules').expect(200, [rule]);
    await tenant.as('agent').get('/approval-rules').expect(403);
  });

  it('is refused with the field that is wrong', async () => {
    const { post, rules } = await bank();
    const where = (...conditions: unknown[]) => ({ conditions });
    const cases: [object, string][] = [
      [{ effect: 'permit' }, 'effect'],
      [{ tool: null }, 'tool'],
      [{ server: 'bank' }, 'tool'],
      [{ tool: 'bank_*' }, 'tool'],
      [{ userId: '' }, 'userId'],
      [{ expiresAt: '2020-01-01' }, 'expiresAt'],
      [{ expiresAt: '2099-01-01T10:00' }, 'expiresAt'],
      [{ versions: ['x'] }, 'versions'],
      [{ when: [] }, 'when'],
      [{ conditions: { amount: 1 } }, 'conditions'],
      [where({ path: 'a' }), 'conditions[0]'],
      [where({ path: 'a', equals: 1, max: 2 }), 'conditions[0]'],
      [where({ path: 'a', min: 2, max: 1 }), 'conditions[0]'],
      [where({ path: 'a', min: 0 }, { path: 'a', max: '100' }), 'conditions[1].max'],
      [where({ path: 'a', equals: [] }), 'conditions[0].equals'],
      [where({ path: 'a', oneOf: [] }), 'conditions[0].oneOf'],
      [where({ path: 'a', oneOf: Array.from({ length: 101 }, () => 0) }), 'conditions'],
      [where({ path: 'a..b', equals: 1 }), 'conditions[0].path'],
      [where({ path: 'a', equals: 'x'.repeat(9000) }), 'conditions'],
    ];
    for (const [fields, field] of cases) {
      const { body } = await post({ effect: 'deny', tool: 'bank_pay', ...fields }).expect(400);
      expect(body.errors, JSON.stringify(fields)).toMatchObject([{ field }]);
    }
    await post({ effect: 'allow', tool: 'bank_nothing' }).expect(404);
    await post({ effect: 'allow', server: 'nothing' }).expect(404);
    expect(await rules()).toEqual([]);
  });

  it('is refused past the cap, which long-expired rules do not fill', async () => {
    const { tenant, post } = await bank();
    await app.sql(
      `INSERT INTO mcp.approval_rules
         (tenant_id, id, fingerprint, effect, tool, conditions, created_by, expires_at)
       SELECT $1, gen_random_uuid(), n, 'ask', 'tool' || n, '[]', 'admin',
         CASE WHEN n = 1 THEN now() - interval '8 days' END
       FROM generate_series(1, $2::int) AS n`,
      [tenant.id, MAX_RULES_PER_TENANT],
    );
    await post({ effect: 'deny', tool: 'one' }).expect(200);
    await post({ effect: 'deny', tool: 'two' }).expect(429).expect('retry-after', '60');
  });
});

describe('remembering a decision', () => {
  it('allows that user that tool from then on', async () => {
    const { tenant, ask, call, rules } = await bank();
    const decide = await ask({ amount: 1 });
    const send = () => tenant.admin.post(decide).send({ approved: true, remember: true });
    const { ruleId } = (await send().expect(200)).body;
    await send().expect(200);
    expect(await rules()).toMatchObject([{ id: ruleId, userId: 'agent', tool: 'bank_pay' }]);
    await call({ amount: 2 }).expect(200);
    await call({ amount: 2 }, 'bob').expect(202);
    await call({}, 'agent', 'bank_list').expect(202);
  });

  it('denies after a rejection, as widely as it is told to', async () => {
    const { tenant, ask, call } = await bank();
    const remember = { everyUser: true, conditions: [{ path: 'amount', min: 100 }] };
    const decide = await ask({ amount: 500 });
    await tenant.admin.post(decide).send({ approved: false, remember }).expect(200);
    await call({ amount: 100 }, 'bob').expect(403);
    await call({ amount: 99 }, 'bob').expect(202);
  });

  it('decides nothing when the rule is refused', async () => {
    const { tenant, ask, call, rules } = await bank();
    const decide = await ask();
    await tenant.as('operator').post(decide).send({ approved: true, remember: true }).expect(403);
    const remember = { expiresAt: 'soon' };
    const { body } = await tenant.admin.post(decide).send({ approved: true, remember }).expect(400);
    expect(body.errors).toMatchObject([{ field: 'remember.expiresAt' }]);
    await call().expect(202);
    expect(await rules()).toEqual([]);
  });
});

it.skipIf(!POSTGRES_URL)('brings a new rule to a replica that has the rules cached', async () => {
  const database = await createDatabase();
  const options = { database: database.options };
  const [one, two] = await Promise.all([startApp(options), startApp(options)]);
  onTestFinished(() => Promise.all([one.close(), two.close()]).then(database.drop));
  await one.tenant('acme').register('bank', await startServer({ tools: TOOLS }));
  const status = async () => (await two.tenant('acme').call('bank_pay')).status;
  await expect.poll(status).toBe(200);
  await one.tenant('acme').admin.post('/approval-rules').send({ effect: 'deny', server: 'bank' });
  await expect.poll(status).toBe(403);
});
