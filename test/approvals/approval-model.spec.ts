import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { ChangeFeed } from '../../src/core/events/change-feed';
import { ScriptedMcpServer } from '../../src/testing';
import { startApp } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { PermissionModel } from '../support/permission-model';

// The embedded database admits one process, and takes over a second to restart.
const REPLICAS = POSTGRES_URL ? 2 : 1;
const RUNS = Number(process.env.MODEL_RUNS ?? (POSTGRES_URL ? 12 : 3));

let database;
const apps = [];
const startReplica = () => startApp({ database: database.options });
beforeAll(async () => {
  database = await createDatabase({ lasting: true });
  while (apps.length < REPLICAS) apps.push(await startReplica());
});
afterAll(() => Promise.all(apps.map((app) => app.close())).then(database.drop));

const STEPS = {
  call: 10,
  wait: 8,
  burst: 3,
  approve: 10,
  reject: 2,
  remember: 2,
  addRule: 4,
  dropRule: 5,
  toggle: 1,
  loosen: 1,
  move: 1,
  recreate: 1,
  redeploy: 2,
  turnAway: 2,
  restart: 1,
};

const step = fc.record({
  name: fc.constantFrom(
    ...Object.entries(STEPS).flatMap(([name, weight]) => Array(weight).fill(name)),
  ),
  replica: fc.nat(REPLICAS - 1),
  who: fc.constantFrom('ann', 'bob'),
  amount: fc.constantFrom(10, 1000),
  effect: fc.constantFrom('allow', 'allow', 'ask', 'deny'),
  pick: fc.nat(11),
});

/** One tenant and one server. The model learns of a permission before it is given, and of its end after. */
async function startWorld() {
  const model = new PermissionModel();
  const wrongCalls = [];
  const waiters = new Set();
  const stop = new AbortController();
  const tools = () => [
    {
      name: 'pay',
      description: `Definition ${model.definition}`,
      handler: (args) => {
        const why = model.run(args);
        if (why) wrongCalls.push({ args, why });
        return 'paid';
      },
    },
  ];
  const server = await ScriptedMcpServer.start({ tools: tools() });
  const tenantId = apps[0].tenant().id;
  const on = (replica) => apps[replica].tenant(tenantId);
  const catchUp = () => Promise.all(apps.map((app) => app.get(ChangeFeed).catchUp()));
  const refresh = (replica) => on(replica).admin.post('/mcp-servers/s/refresh').expect(200);
  const patch = (replica, fields) =>
    on(replica).admin.patch('/mcp-servers/s').send(fields).expect(200);
  const register = (replica) =>
    on(replica).register('s', server, { requiresApproval: model.requiresApproval });
  /** From the table, since a request to the API would tidy the inbox first. */
  const pending = () =>
    apps[0].sql(
      `SELECT id, arguments::json AS args FROM mcp.approvals WHERE tenant_id = $1 AND status = 'pending' ORDER BY id`,
      [tenantId],
    );
  const call = ({ replica, who, amount }, options = {}) =>
    apps[replica]
      .get(McpToolsService)
      .call(on(replica).caller('agent', who), 's_pay', { who, amount }, options)
      .catch((error) =>
        expect(error.code).toMatch(
          /^(call_denied|approval_rejected|tool_not_found|server_busy|cancelled)$/,
        ),
      );

  async function decide({ replica, pick }, decision) {
    const requests = await pending();
    const request = requests[pick % requests.length];
    if (!request) return;
    model.decisions.push(model.bound({ ...request.args, ...decision }));
    const rule = model.bound({ effect: 'allow', userId: request.args.who });
    if (decision.remember) model.rules.push(rule);
    const { body } = await on(replica)
      .admin.post(`/approvals/${request.id}/decide`)
      .send(decision)
      .expect(200);
    rule.id = body.ruleId;
  }

  const steps = {
    call,
    burst: (given) =>
      Promise.all([0, 1, 2, 3].map((n) => call({ ...given, replica: n % REPLICAS }))),
    wait(given) {
      const waiter = { approvalId: undefined };
      waiters.add(waiter);
      const onApprovalRequired = ({ id }) => (waiter.approvalId = id);
      waiter.done = call(given, {
        waitForApproval: true,
        onApprovalRequired,
        signal: stop.signal,
      }).then(() => waiters.delete(waiter));
    },
    approve: (given) => decide(given, { approved: true }),
    reject: (given) => decide(given, { approved: false }),
    remember: (given) => decide(given, { approved: true, remember: true }),
    async addRule({ replica, effect, who, amount, pick }) {
      if (!model.isOn) return;
      const rule = model.bound({
        effect,
        userId: pick % 2 ? who : undefined,
        max: pick % 3 ? undefined : amount,
      });
      model.rules.push(rule);
      const target = pick < 6 ? { tool: 's_pay' } : { server: 's' };
      const conditions = rule.max ? [{ path: 'amount', max: rule.max }] : [];
      const made = await on(replica)
        .admin.post('/approval-rules')
        .send({ effect, userId: rule.userId, conditions, ...target })
        .expect(200);
      rule.id = made.body.id;
    },
    async dropRule({ replica, pick }) {
      const id = model.rules[pick % model.rules.length]?.id;
      if (!id) return;
      model.rules = model.rules.filter((rule) => rule.id !== id);
      await on(replica).admin.delete(`/approval-rules/${id}`).expect(204);
    },
    async toggle({ replica }) {
      model.isOn = !model.isOn;
      model.connection++;
      await patch(replica, { enabled: model.isOn });
      await refresh(replica);
    },
    loosen: ({ replica }) =>
      patch(replica, { requiresApproval: (model.requiresApproval = !model.requiresApproval) }),
    async move({ replica }) {
      model.connection++;
      await patch(replica, { headers: { 'X-Region': `r${++model.address}` } });
      await refresh(replica);
    },
    async recreate({ replica }) {
      Object.assign(model, {
        address: model.address + 1,
        connection: model.connection + 1,
        isOn: true,
      });
      await on(replica).admin.delete('/mcp-servers/s').expect(204);
      await register(replica);
    },
    async redeploy({ replica, pick }) {
      model.definition = pick % 3;
      server.setTools(tools());
      await refresh(replica);
    },
    turnAway: () => void server.failWith(429, { on: 'tools/call', times: 1 }),
    async restart({ replica }) {
      await apps[replica].close();
      apps[replica] = await startReplica();
    },
  };

  /** What is wrong with the inbox. Nothing is, once every change has had its effect. */
  async function loose() {
    await catchUp();
    const requests = await pending();
    const needsPerson = ({ args }) => {
      const effect = model.effectOn(args);
      return model.isOn && (effect === 'ask' || (effect === 'allow' && model.wasRejected(args)));
    };
    const versions = await apps[0].sql(
      `SELECT a.id FROM mcp.approvals a LEFT JOIN mcp.server_definitions s ON s.tenant_id = a.tenant_id
       WHERE a.tenant_id = $1 AND status = 'pending'
       AND (a.connection_id IS DISTINCT FROM s.connection_id OR a.definition NOT LIKE $2)`,
      [tenantId, `%Definition ${model.definition}%`],
    );
    return {
      pointless: [...requests.filter((request) => !needsPerson(request)), ...versions],
      stranded: [...waiters].filter(
        ({ approvalId }) => !requests.some(({ id }) => id === approvalId),
      ),
    };
  }

  await register(0);
  await catchUp();
  return {
    async take(given) {
      await steps[given.name](given);
      await expect.poll(loose, { timeout: 10_000 }).toEqual({ pointless: [], stranded: [] });
      expect(wrongCalls).toEqual([]);
    },
    async end() {
      stop.abort();
      await Promise.all([...waiters].map(({ done }) => done));
      await on(0).admin.delete('/mcp-servers/s');
      await server.stop();
      const twice = await apps[0].sql(
        `SELECT approval_id FROM mcp.calls WHERE tenant_id = $1 AND approval_id IS NOT NULL AND failure IS NULL AND duration_ms IS NOT NULL
         GROUP BY 1 HAVING count(*) > 1`,
        [tenantId],
      );
      expect(twice).toEqual([]);
      return {
        ran: server.calls.length,
        onApproval: model.decisions.filter(({ isUsed }) => isUsed).length,
      };
    },
  };
}

it(
  'runs no call without a live permission, no approval twice, and strands no waiter',
  { timeout: 30_000 * RUNS },
  async () => {
    const totals = { ran: 0, onApproval: 0 };
    const history = fc.array(step, { minLength: 50, maxLength: 50 });
    await fc.assert(
      fc.asyncProperty(history, async (steps) => {
        const world = await startWorld();
        try {
          for (const given of steps) await world.take(given);
        } finally {
          const { ran, onApproval } = await world.end();
          totals.ran += ran;
          totals.onApproval += onApproval;
        }
      }),
      { numRuns: RUNS, endOnFailure: true, unbiased: true },
    );
    // The histories must have exercised both kinds of permission.
    expect(totals.onApproval).toBeGreaterThan(RUNS);
    expect(totals.ran).toBeGreaterThan(totals.onApproval);
  },
);
