import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpTenantsService } from '../../src';
import { CallLog } from '../../src/calls/log/call-log';
import { type TestApp, startApp, startServer } from '../support/app';
import { deployments, ownApp } from '../support/connectors';
import { connect } from '../support/gateway';
import { newKey } from '../support/oauth';
import { gate } from '../support/remote';

const KEY = 'planted-8Hs2Kq9Vb4';
const fail = (text) => () => ({
  isError: true,
  content: [
    { type: 'image', data: '' },
    { type: 'text', text },
  ],
});
const TOOLS = [
  { name: 'echo', inputSchema: { type: 'object', properties: { n: { type: 'integer' } } } },
  { name: 'leak', handler: fail(`Bad key ${KEY}\u0000\n${'x'.repeat(900)}`) },
  {
    name: 'crash',
    handler: () =>
      Promise.reject(Object.assign(new Error(`No access for ${KEY}`), { code: -32000 })),
  },
];

let app: TestApp;
beforeAll(
  async () => void (app = await startApp({ encryptionKeys: [newKey()], secretStore: 'database' })),
);
afterAll(() => app.close());

async function setUp(fields = {}, tools = TOOLS, own = app) {
  const [server, tenant] = [
    await startServer({
      tools,
      prompts: [{ name: 'greet', arguments: [{ name: 'who', required: true }] }],
    }),
    own.tenant(),
  ];
  await tenant.register('s', server, fields);
  return {
    server,
    tenant,
    log: async (query = '') => (await tenant.admin.get(`/calls${query}`).expect(200)).body.items,
  };
}

it('says why a call failed, briefly and without our credentials, and finds every failure with one filter', async () => {
  const { tenant, log } = await setUp({ secretHeaders: { 'X-Key': KEY } });
  const agent = tenant.as('agent');
  await tenant.call('s_echo').expect(200);
  await tenant.call('s_leak').expect(200);
  await tenant.call('s_crash').expect(502);
  await tenant.call('s_echo', { n: 'one' }).expect(400);
  await agent.post('/tools/s_echo/call').send({ arguments: [] }).expect(400);
  await tenant.call(encodeURIComponent(`no\u0000such${'!'.repeat(60)}`)).expect(404);
  await agent.post('/mcp-servers/s/prompts/greet').expect(400);
  await agent.get('/mcp-servers/gone/resources/read?uri=doc://a').expect(404);

  const failed = (await log('?failed=true')).toReversed();
  expect(failed).toMatchObject([
    { outcome: 'tool_error', errorMessage: expect.stringMatching(/^Bad key \[redacted\] x+…$/) },
    { outcome: 'failed', errorMessage: expect.stringContaining('No access for [redacted]') },
    {
      outcome: 'refused',
      tool: 's_echo',
      server: 's',
      errorMessage: 'arguments.n must be integer.',
    },
    { outcome: 'refused', tool: 's_echo', errorCode: 'invalid_arguments' },
    {
      outcome: 'refused',
      tool: `no such${'!'.repeat(60)}`,
      server: null,
      errorCode: 'tool_not_found',
    },
    {
      outcome: 'refused',
      kind: 'prompt',
      tool: 'greet',
      errorMessage: 'arguments.who is required.',
    },
    { outcome: 'refused', kind: 'resource', tool: 'doc://a', errorCode: 'not_found' },
  ]);
  expect(failed[0].errorMessage.length).toBeLessThanOrEqual(500);
  expect([await log('?failed=false'), await log('?kind=prompt')]).toMatchObject([
    [{ outcome: 'ok' }],
    [{ tool: 'greet' }],
  ]);
  expect(await app.dump()).not.toContain(KEY);
});

it("records an unknown name at one server's gateway URL", async () => {
  const { tenant, log } = await setUp();
  await expect(
    (await connect('modern', `${app.url}/mcp/gateway/servers/s`, tenant.caller())).call('nope'),
  ).rejects.toThrow();
  expect(await log()).toMatchObject([
    { tool: 's_nope', server: 's', outcome: 'refused', client: 'test' },
  ]);
});

it("bounds one user's refused calls, says so, and still records everyone else's", async () => {
  const { tenant, log } = await setUp();
  await Promise.all(
    Array.from({ length: 80 }, (_, index) => tenant.call(`nope${index}`).expect(404)),
  );
  await tenant.call('s_echo').expect(200);
  await tenant.as('agent', 'other').post('/tools/nope/call').expect(404);
  const rows = await log('?limit=100');
  expect(rows).toHaveLength(62);
  expect(rows[2].warning).toContain('More calls may have been refused');
});

it('shows a long call as running for as long as it runs', async () => {
  const { opened, open } = gate();
  const { tenant, log } = await setUp({}, [{ name: 'slow', handler: () => opened }]);
  const calling = tenant.call('s_slow').then(({ status }) => status);
  await expect.poll(() => log('?outcome=running')).toHaveLength(1);
  await app.sql(`UPDATE mcp.call_writers SET seen_at = now() - interval '5 seconds'`);
  await expect.poll(() => log('?outcome=running')).toHaveLength(1);
  expect([await log('?outcome=unknown'), await log('?failed=true')]).toEqual([[], []]);
  open('done');
  await calling;
  expect(await log()).toMatchObject([{ outcome: 'ok' }]);
  await expect.poll(() => app.sql('SELECT FROM mcp.call_writers')).toEqual([]);
});

it.each([
  ['run'],
  [{ run: 'a' }],
  [{ runId: {} }],
  [{ runId: 'x'.repeat(257) }],
  [{ agentId: 'a\u0000' }],
])('refuses the context %j', async (context) => {
  const { server, tenant } = await setUp();
  const { body } = await tenant.admin.post('/tools/s_echo/call').send({ context }).expect(400);
  expect([body.errors[0].field, server.calls]).toEqual([expect.stringMatching(/^context/), []]);
});

it('gives an admin, and only an admin, what was captured, and audits that look', async () => {
  const { tenant } = await setUp({ capturePayloads: true, secretHeaders: { 'X-Key': KEY } });
  const texts = Array.from({ length: 20 }, (_, index) => `private ${index} \u0000\ud800`);
  const calls = await Promise.all(
    texts.map(async (text) => (await tenant.call('s_echo', { text }).expect(200)).body),
  );
  for (const [index, { callId, result }] of calls.entries()) {
    expect((await tenant.admin.get(`/calls/${callId}`)).body).toMatchObject({
      arguments: { text: texts[index] },
      result,
      argumentsTruncated: false,
    });
  }
  const { callId } = calls[0];
  expect((await tenant.as('operator').get(`/calls/${callId}`).expect(200)).text).not.toContain(
    'private',
  );
  expect((await tenant.admin.get('/calls')).text + (await app.dump())).not.toContain('private');
  const { items } = (await tenant.admin.get('/audit?action=call.viewed')).body;
  expect([items.length, items.at(-1)]).toMatchObject([
    20,
    { userId: 'admin', target: 's_echo', details: { callId } },
  ]);

  const leaked = (await tenant.call('s_leak')).body.callId;
  expect((await tenant.admin.get(`/calls/${leaked}`)).text).not.toContain(KEY);
  await tenant.admin.get('/calls/not-an-id').expect(404);
  await app.get(McpTenantsService).remove(tenant.caller());
  expect(await app.sql('SELECT FROM mcp.call_payloads WHERE tenant_id = $1', [tenant.id])).toEqual(
    [],
  );
});

it('keeps nothing of a call that ends after its tenant is removed', async () => {
  const [answered, released] = [gate(), gate()];
  const after = async () => {
    answered.open();
    await released.opened;
  };
  const own = await ownApp({ encryptionKeys: [newKey()], interceptors: [{ after }] });
  const { tenant } = await setUp({ capturePayloads: true }, TOOLS, own);
  const calling = tenant.call('s_echo').then(({ status }) => status);
  await answered.opened;
  await own.get(McpTenantsService).remove(tenant.caller());
  released.open();
  expect(await calling).toBe(200);
  await own.get(CallLog).flush();
  for (const table of ['calls', 'call_payloads', 'feed_backlog', 'feed_entries'])
    expect(await own.sql(`SELECT FROM mcp.${table}`), table).toEqual([]);
});

it('captures nothing by default, and cuts a large payload between characters', async () => {
  const { tenant } = await setUp();
  const look = async () =>
    (
      await tenant.admin.get(
        `/calls/${(await tenant.call('s_echo', { text: '😀'.repeat(50_000) })).body.callId}`,
      )
    ).body;
  expect(await look()).not.toHaveProperty('arguments');
  await tenant.admin.patch('/mcp-servers/s').send({ capturePayloads: true }).expect(200);
  const call = await look();
  expect(call).toMatchObject({
    argumentsTruncated: true,
    resultTruncated: true,
    arguments: expect.stringMatching(/^\{"text":"(😀)+$/u),
  });
  expect(Buffer.byteLength(call.arguments)).toBeGreaterThan(65_530);
});

it('does not capture without encryptionKeys', async () => {
  const { admin } = (await ownApp({})).tenant();
  const { body } = await admin
    .put('/mcp-servers/s')
    .send({ endpoint: (await startServer()).url, capturePayloads: true })
    .expect(400);
  expect(body.detail).toContain('needs the option encryptionKeys');
});

it('still shows an admin a call whose payloads have lost their key, and says so', async () => {
  const deploy = await deployments();
  const first = await deploy({ encryptionKeys: [newKey()] });
  const { tenant } = await setUp({ capturePayloads: true }, TOOLS, first);
  const { callId } = (await tenant.call('s_echo', { n: 1 })).body;
  const { admin } = (await deploy({ encryptionKeys: [newKey()] })).tenant(tenant.id);
  const { body } = await admin.get(`/calls/${callId}`).expect(200);
  expect(body).toMatchObject({
    outcome: 'ok',
    warning: expect.stringContaining('not in encryptionKeys'),
  });
  expect(body).not.toHaveProperty('arguments');
  expect(body).not.toHaveProperty('payloadsExpired');
});

it('moves payloads to a new key, goes on without any key, and deletes them after payloadRetention', async () => {
  const [old, next, deploy] = [newKey(), newKey(), await deployments()];
  const { tenant } = await setUp(
    { capturePayloads: true },
    TOOLS,
    await deploy({ encryptionKeys: [old] }),
  );
  const { callId } = (await tenant.call('s_echo', { n: 1 })).body;
  const look = async (own, id = callId) =>
    (await own.tenant(tenant.id).admin.get(`/calls/${id}`).expect(200)).body;

  await deploy({ encryptionKeys: [next, old] });
  expect(await look(await deploy({ encryptionKeys: [next] }))).toMatchObject({
    arguments: { n: 1 },
  });

  const last = await deploy({ payloadRetention: 1 });
  expect(await look(last)).not.toHaveProperty('arguments');
  expect(await look(last)).toHaveProperty('payloadsExpired', true);
  const uncaptured = (await last.tenant(tenant.id).call('s_echo').expect(200)).body.callId;
  expect((await look(last, uncaptured)).warning).toContain('Nothing was captured');
  await expect.poll(() => last.sql('SELECT FROM mcp.call_payloads')).toEqual([]);
});
