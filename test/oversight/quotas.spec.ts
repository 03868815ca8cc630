import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { McpToolsService } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';
import { callAs, untilTools } from '../support/connectors';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { startFleet } from '../support/fleet';
import { newKey } from '../support/oauth';

const plans = new Map();
let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    quotas: (tenantId) => plans.get(tenantId)?.(),
    tools: [{ name: 'local', handler: () => 'ok' }],
    encryptionKeys: [newKey()],
    personalServers: true,
  });
});
afterAll(() => app.close());

async function setUp(quotas, fields = {}) {
  const [server, tenant] = [await startServer({ tools: [{ name: 'echo' }] }), app.tenant()];
  plans.set(tenant.id, () => quotas);
  await tenant.register('s', server, fields);
  return {
    server,
    tenant,
    used: async (api = tenant.as('agent')) =>
      (await api.get('/quotas').expect(200)).body.map(({ used }) => used),
  };
}

const daily = (calls, fields = {}) => ({ calls, per: 'day', scope: 'tenant', ...fields });

it('lets exactly as many calls through as each quota allows, when they all come at once', async () => {
  const { server, tenant, used } = await setUp(
    [daily(25), daily(10, { scope: 'user' }), daily(99, { per: 'month' })],
    { capturePayloads: true },
  );
  const call = (user) =>
    app
      .get(McpToolsService)
      .call(tenant.caller('agent', user), 's_echo', { message: user })
      .catch(({ code }) => code);
  const answers = await Promise.all(
    ['ann', 'bob', 'cy'].flatMap((user) => Array.from({ length: 15 }, () => call(user))),
  );

  expect(answers.filter((answer) => answer === 'quota_exceeded')).toHaveLength(20);
  const sentBy = (user) => server.calls.filter((it) => it.arguments.message === user).length;
  expect(['ann', 'bob', 'cy'].map(sentBy)).toEqual([10, 10, 5]);
  expect(await used(tenant.as('agent', 'cy'))).toEqual([25, 5, 25]);
  expect((await tenant.admin.get('/calls?failed=false')).body.items).toHaveLength(25);
});

it('answers 429 with when it starts anew, and follows a change of plan at once', async () => {
  const { tenant } = await setUp([daily(0)]);
  const { body, headers } = await tenant.call('s_echo').expect(429);
  const midnight = new Date(new Date().setUTCHours(24, 0, 0, 0));
  expect(body).toMatchObject({
    code: 'quota_exceeded',
    detail: expect.stringContaining(midnight.toISOString()),
  });
  expect(Number(headers['retry-after'])).toBeCloseTo((midnight - Date.now()) / 1000, -2);

  plans.set(tenant.id, async () => [daily(3), daily(1)]);
  await tenant.call('s_echo').expect(200);
  await tenant.call('local').expect(429);
  plans.set(tenant.id, () => [daily(2)]);
  await tenant.call('local').expect(200);
  await tenant.call('local').expect(429);
  plans.delete(tenant.id);
  await tenant.call('local').expect(200);
});

it('counts only what is sent, and leaves the approval of a refused call good', async () => {
  const { server, tenant, used } = await setUp([daily(1, { server: 'S' })], {
    requiresApproval: true,
  });
  const approve = async (args) => {
    const { id } = (await tenant.call('s_echo', args).expect(202)).body.approval;
    await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  };
  await tenant.call('local').expect(200);
  await tenant.call('s_nope').expect(404);
  await tenant.as('agent').get('/mcp-servers/s/resources/read?uri=doc://none').expect(404);
  await approve({ message: 'a' });
  const undo = server.failWith(429, { on: 'tools/call' });
  expect((await tenant.call('s_echo', { message: 'a' }).expect(429)).body.code).toBe('server_busy');
  expect(await used()).toEqual([0]);

  undo();
  await tenant.call('s_echo', { message: 'a' }).expect(200);
  await approve({ message: 'b' });
  await tenant.call('s_echo', { message: 'b' }).expect(429);
  plans.set(tenant.id, () => [daily(2, { server: 's' })]);
  await tenant.call('s_echo', { message: 'b' }).expect(200);
});

it("shows a user their own use, an operator anyone's, and nobody a server that they may not use", async () => {
  const { tenant, used } = await setUp([daily(5, { scope: 'user' }), daily(5, { server: 's' })], {
    access: { users: ['ann'] },
  });
  await callAs(tenant.as('agent', 'ann'), 's_echo').expect(200);
  expect([await used(tenant.as('agent', 'ann')), await used(tenant.as('reader'))]).toEqual([
    [1, 1],
    [0],
  ]);
  await tenant.as('agent').get('/quotas?userId=ann').expect(403);
  expect((await tenant.as('operator').get('/quotas?userId=ann')).body).toMatchObject([
    { calls: 5, used: 1, remaining: 4 },
  ]);
});

it("keeps a personal server out of the quota of the tenant's server of that name", async () => {
  const { tenant, used } = await setUp([daily(1, { server: 's' }), daily(5)], {
    access: { users: ['ann'] },
  });
  const [ann, eve] = [tenant.as('agent', 'ann'), tenant.as('agent', 'eve')];
  const own = { endpoint: (await startServer()).url, requiresApproval: false };
  await eve.put('/my/mcp-servers/s').send(own).expect(200);
  await untilTools(eve, ['local', 's_echo']);
  await callAs(eve, 's_echo').expect(200);
  await callAs(ann, 's_echo').expect(200);
  await callAs(eve, 's_echo').expect(200);
  expect(await used(ann)).toEqual([1, 3]);
});

it.each([
  ['throws', () => JSON.parse('')],
  ['rejects', () => Promise.reject(new Error('billing is down'))],
  ['returns a bad list', () => [{ calls: 5, per: 'week', scope: 'tenant' }]],
  ['returns no list', () => daily(5)],
])('sends nothing while the function %s', async (_, plan) => {
  const { server, tenant } = await setUp([]);
  plans.set(tenant.id, plan);
  await tenant.call('s_echo').expect(503);
  expect(server.calls).toEqual([]);
});

it('does not start with a quota that it cannot read', async () => {
  await expect(
    startApp({ quotas: [{ calls: 1.5, per: 'week', scope: 'tenant' }] }),
  ).rejects.toThrow(
    'quotas.0.calls must be a whole number that is not negative. quotas.0.per must be "day" or "month".',
  );
});

it.runIf(POSTGRES_URL)(
  'holds across two replicas when one is killed under load',
  { timeout: 180_000 },
  async () => {
    const [QUOTA, AT_ONCE] = [1000, 8];
    const database = await createDatabase();
    onTestFinished(database.drop);
    const quota = Object.entries({ Calls: QUOTA, Per: 'Month', Scope: 'Tenant' }).map(
      ([field, value]) => [`Tracon__Mcp__Quotas__0__${field}`, String(value)],
    );
    const { replicas } = await startFleet(2, {
      DATABASE_URL: database.options.url,
      ...Object.fromEntries(quota),
    });
    const [doomed, survivor] = replicas;
    let killing;
    const handler = () => {
      if (server.calls.length >= QUOTA / 3) killing ??= doomed.stop('SIGKILL');
      return 'done';
    };
    const server = await startServer({ tools: [{ name: 'work', handler }] });
    await survivor.register('s', server);
    await expect.poll(doomed.toolNames).toEqual(['s_work']);

    const load = async (replica) => {
      let status;
      do
        status = await replica.call('s_work').then(
          (answer) => answer.status,
          () => 'gone',
        );
      while (status === 200);
      return status;
    };
    const ends = await Promise.all(
      replicas.flatMap((replica) => Array.from({ length: AT_ONCE }, () => load(replica))),
    );
    expect(ends).toEqual([...Array(AT_ONCE).fill('gone'), ...Array(AT_ONCE).fill(429)]);
    expect(server.calls.length).toBeLessThanOrEqual(QUOTA);
    expect(server.calls.length).toBeGreaterThanOrEqual(QUOTA - AT_ONCE);

    // Each counted call has a row, and those of the killed replica do not stay running.
    const rows = async (query) =>
      (await survivor.api().get(`/calls?limit=1000&${query}`)).body.items;
    await expect
      .poll(async () => (await rows('failed=false')).filter(({ outcome }) => outcome !== 'ok'), {
        timeout: 60_000,
        interval: 500,
      })
      .toEqual([]);
    expect((await rows('outcome=ok')).length + (await rows('outcome=unknown')).length).toBe(QUOTA);
  },
);
