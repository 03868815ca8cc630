import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { ScriptedMcpServer } from '../../src/testing';
import { type TestApp, type TestTenant, startApp } from '../support/app';

const inputSchema = {
  type: 'object',
  properties: {
    amount: { type: 'integer', minimum: 1, maximum: 5000 },
    note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
    to: { $ref: '#/$defs/To' },
    tags: { type: 'array' },
    extra: { type: 'object' },
  },
  $defs: {
    To: { type: 'object', properties: { country: { enum: ['DE', 'RU', 'Korea, North'] } } },
  },
};

describe('warnings about rules', () => {
  let app: TestApp;
  let server: ScriptedMcpServer;
  let shared: TestTenant;
  const newTenant = async () => {
    const tenant = app.tenant();
    await tenant.register('bank', server, { requiresApproval: true });
    return tenant;
  };
  beforeAll(async () => {
    app = await startApp({ personalServers: true });
    server = await ScriptedMcpServer.start({
      tools: [{ name: 'ping' }, { name: 'pay', inputSchema }],
    });
  });
  beforeEach(async () => void (shared ??= await newTenant()));
  afterAll(() => Promise.all([app.close(), server.stop()]));
  const check = async (conditions: object[], subject: object = { tool: 'BANK_pay' }) => {
    const rule = { effect: 'deny', ...subject, conditions };
    return (await shared.admin.post('/approval-rules/check').send(rule).expect(200)).body.warnings;
  };

  it.each([
    [{ path: 'amuont', min: 1 }, 'no argument "amuont". There are: "amount", "note"'],
    [{ path: 'to.land', equals: 'DE' }, 'no argument "to.land"'],
    [{ path: 'amount', equals: '>1000' }, 'is a number, so it never equals ">1000"'],
    [{ path: 'amount', min: 6000 }, 'takes no "amount" in this range'],
    [{ path: 'note', min: 1 }, 'never in a range'],
    [{ path: 'tags', equals: 'a' }, 'is a list'],
    [{ path: 'tags.0', equals: 'a' }, 'cannot look inside'],
    [{ path: 'to.country', oneOf: ['DE', 'ru'] }, 'is never "ru"'],
    [{ path: 'note', equals: 'RU, KP' }, 'exactly the text'],
    [{ path: 'note', oneOf: ['RU; KP'] }, 'exactly the text'],
    [{ path: 'note', equals: "['eve', 'mallory']" }, 'exactly the text'],
    [{ path: 'extra.any', equals: '>1000' }, 'exactly the text'],
    [{ path: 'note', equals: '*@example.com' }, 'exactly the text'],
  ])('warns of %j', async (condition, warning) => {
    expect(await check([condition])).toEqual([expect.stringContaining(warning)]);
  });

  it('finds nothing wrong with sound conditions, and stores nothing', async () => {
    const conditions = [
      { path: 'amount', min: 10 },
      { path: 'amount', max: 10 },
      { path: 'note', oneOf: [null, '../etc'] },
      { path: 'to.country', equals: 'Korea, North' },
      { path: 'extra.any', equals: 1 },
    ];
    expect(await check(conditions)).toEqual([]);
    expect(await check(conditions, { server: 'bank' })).toEqual([]);
    await shared.admin.get('/approval-rules').expect(200, []);
  });

  it('warns of conditions that exclude each other, or fit no tool of a server', async () => {
    const both = ['DE', 'RU'].map((equals) => ({ path: 'to.country', equals }));
    expect(await check(both)).toEqual([expect.stringContaining('must hold at once')]);
    expect(await check([{ path: 'amuont', min: 1 }], { server: 'bank' })).toEqual([
      expect.stringContaining('No tool of this server'),
    ]);
  });

  it("quotes nothing from the schema of another user's personal server", async () => {
    const tenant = app.tenant();
    const ann = tenant.as('agent', 'ann');
    await ann.put('/my/mcp-servers/own').send({ endpoint: server.url }).expect(200);
    await ann.post('/my/mcp-servers/own/refresh').expect(200, { toolCount: 2 });
    const conditions = [{ path: 'to.country', equals: 'x' }];
    const rule = { effect: 'deny', tool: 'own_pay', userId: 'ann', conditions };
    await tenant.admin.post('/approval-rules/check').send(rule).expect(200, { warnings: [] });
    const made = await tenant.admin.post('/approval-rules').send(rule).expect(200);
    expect(made.body).toMatchObject({ state: 'active', warnings: [] });
    expect((await tenant.admin.get('/approval-rules').expect(200)).text).not.toContain('Korea');
  });

  it("answers a check alike whether or not another user's personal tool exists", async () => {
    const tenant = app.tenant();
    const ann = tenant.as('agent', 'ann');
    const answers = () =>
      Promise.all(
        [{ tool: 'own_pay' }, { tool: 'own_pai' }, { server: 'own' }].map(async (subject) => {
          const rule = { effect: 'allow', userId: 'ann', ...subject };
          const { status, body } = await tenant.admin.post('/approval-rules/check').send(rule);
          return [status, body.detail];
        }),
      );
    const before = await answers();
    await ann.put('/my/mcp-servers/own').send({ endpoint: server.url }).expect(200);
    await ann.post('/my/mcp-servers/own/refresh').expect(200, { toolCount: 2 });
    expect(await answers()).toEqual(before);
  });

  it('says when an ask rule leaves a remembered approval without effect', async () => {
    const { admin, call } = await newTenant();
    const ask = (await admin.post('/approval-rules').send({ effect: 'ask', server: 'bank' })).body;
    const { id } = (await call('bank_pay').expect(202)).body.approval;
    const { body } = await admin
      .post(`/approvals/${id}/decide`)
      .send({ approved: true, remember: true });
    expect(body.ruleWarnings).toEqual([expect.stringContaining('An ask rule covers every call')]);
    expect((await admin.get('/approval-rules')).body[0].warnings).toEqual(body.ruleWarnings);
    await admin.delete(`/approval-rules/${ask.id}`).expect(204);
    expect((await admin.get('/approval-rules')).body[0].warnings).toEqual([]);
  });
});
