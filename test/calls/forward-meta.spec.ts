import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { ScriptedMcpServer } from '../../src/testing';
import type { ScriptedHandler } from '../../src/testing/script';
import { type TestApp, startApp, startServer } from '../support/app';
import { ERA_PAIRS, connect, textOf } from '../support/gateway';

const forwardMeta = ['openai/locale', 'com.example.mcp/thread'];
const LISTED = { 'openai/locale': 'de', 'com.example.mcp/thread': { id: 7, parent: null } };
const _meta = { ...LISTED, 'openai/userLocation': 'Bonn', baggage: 'a=b' };

/** Answers with the keys of `_meta` that are not the protocol's. */
const handler: ScriptedHandler = (_, { meta }) =>
  JSON.stringify(meta, (key, value) =>
    /^(progressToken|io\.model)/.test(key) ? undefined : value,
  );
const script = {
  tools: [{ name: 'meta', handler }],
  prompts: [{ name: 'meta', handler }],
  resources: [{ uri: 'doc://meta', handler }],
};

let app: TestApp;
let product: ScriptedMcpServer;
beforeAll(async () => {
  product = await ScriptedMcpServer.start(script);
  const connector = {
    name: 'product',
    endpoint: product.url,
    requiresApproval: false,
    forwardMeta,
  };
  const before = (call: any) => {
    if (call.server !== 'checked') return;
    delete call._meta['com.example.mcp/thread'];
    call._meta.unlisted = 1;
  };
  const decide = ({ _meta }: any) => (_meta?.['openai/locale'] === 'xx' ? 'deny' : undefined);
  app = await startApp({
    connectors: [connector],
    interceptors: [{ before }],
    approvalPolicy: { decide },
  });
});
afterAll(async () => {
  await app.close();
  await product.stop();
});

it.each(ERA_PAIRS)(
  'passes listed keys from a $client client to a $server server',
  async ({ client, server: era }) => {
    const [tenant, server] = [app.tenant(), await startServer({ ...script, era })];
    await tenant.register('a', server, { forwardMeta });
    await tenant.register('b', server);
    const onQuestion = () => ({ action: 'cancel' });
    const { sdk, call } = await connect(client, `${app.url}/mcp/gateway`, tenant.caller('agent'), {
      onQuestion,
    });

    const texts = [
      textOf(await call('a_meta', {}, {}, _meta)),
      (await sdk.getPrompt({ name: 'a_meta', _meta })).messages[0].content.text,
      (await sdk.readResource({ uri: 'mcp://a/doc://meta', _meta })).contents[0].text,
      textOf(await call('b_meta', {}, {}, _meta)),
    ];
    expect(texts.map((text) => JSON.parse(text))).toEqual([LISTED, LISTED, LISTED, {}]);
  },
);

it('passes them from REST and the service, within a limit', async () => {
  const [tenant, server] = [app.tenant(), await startServer(script)];
  await tenant.register('a', server, { forwardMeta: forwardMeta.map((key) => ` ${key} `) });
  const post = (_meta: unknown) => tenant.admin.post('/tools/a_meta/call').send({ _meta });
  const long = 'x'.repeat(20_000);

  const answer: any = await app.get(McpToolsService).call(tenant.caller(), 'a_meta', {}, { _meta });
  const prompt = await tenant.admin.post('/mcp-servers/a/prompts/meta').send({ _meta });
  const texts = [
    textOf(answer.result),
    textOf((await post({ ..._meta, long })).body.result),
    prompt.body.messages[0].content.text,
  ];
  expect(texts.map((text) => JSON.parse(text))).toEqual([LISTED, LISTED, LISTED]);

  expect((await post({ 'openai/locale': long }).expect(400)).body.detail).toContain('16 KiB');
  expect((await post('de').expect(400)).body.detail).toContain('_meta must be a JSON object');
  expect(server.calls).toHaveLength(2);
});

it.each([
  'progressToken',
  'traceparent',
  'Baggage',
  'io.modelcontextprotocol/related-task',
  'dev.mcp/a',
  'mcp.dev/a',
  'nestjs-mcp-catalog/approval',
  '__proto__',
  'openai/*',
  '',
])('refuses to forward %j', async (key) => {
  const definition = { endpoint: product.url, forwardMeta: [key] };
  const { body } = await app.tenant().admin.put('/mcp-servers/a').send(definition).expect(400);
  expect(body.errors).toMatchObject([{ field: 'forwardMeta' }]);
});

it("is the host's to set on a connector", async () => {
  const tenant = app.tenant();
  await tenant.admin.put('/connectors/product').send({}).expect(200);
  await expect.poll(tenant.toolNames).toContain('product_meta');

  const { body } = await tenant.admin.post('/tools/product_meta/call').send({ _meta });
  expect(JSON.parse(textOf(body.result))).toEqual(LISTED);
  await tenant.admin
    .patch('/mcp-servers/product')
    .send({ forwardMeta: ['more'] })
    .expect(403);
});

it('is exported and imported', async () => {
  const [from, to] = [app.tenant(), app.tenant()];
  await from.register('a', product, { forwardMeta });
  await to.admin
    .post('/mcp-servers/import')
    .send((await from.admin.get('/export').expect(200)).body)
    .expect(200);
  expect((await to.admin.get('/mcp-servers/a')).body.forwardMeta).toEqual(forwardMeta);
});

it('binds an approval to them, and shows them to the approver', async () => {
  const [tenant, server] = [app.tenant(), await startServer(script)];
  await tenant.register('a', server, { forwardMeta, requiresApproval: true });
  const post = (_meta?: object) => tenant.admin.post('/tools/a_meta/call').send({ _meta });
  const service = app.get(McpToolsService);

  const { id } = (await post(_meta).expect(202)).body.approval;
  expect((await tenant.admin.get(`/approvals/${id}`)).body._meta).toEqual(LISTED);
  await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  await post({ ...LISTED, 'openai/locale': 'fr' }).expect(202);
  expect((await post().expect(202)).body.approval).not.toHaveProperty('_meta');
  expect(server.calls).toEqual([]);
  await post({ ...LISTED, unlisted: 1 }).expect(200);

  const options = { _meta, context: { toolCallId: 'call-1' } };
  const caller = tenant.caller('operator');
  await service.requestApproval(caller, 'a_meta', {}, options);
  await service.answerApproval(caller, 'a_meta', {}, { ...options, approved: true });
  expect((await service.call(caller, 'a_meta', {}, options)).status).toBe('completed');
});

it('shows them to the policy, and lets an interceptor change them', async () => {
  const [tenant, server] = [app.tenant(), await startServer(script)];
  await tenant.register('checked', server, { forwardMeta });
  const post = (_meta: object) => tenant.admin.post('/tools/checked_meta/call').send({ _meta });

  const { body } = await post(_meta).expect(200);
  expect(JSON.parse(textOf(body.result))).toEqual({ 'openai/locale': 'de' });
  await post({ 'openai/locale': 'xx' }).expect(403);
});
