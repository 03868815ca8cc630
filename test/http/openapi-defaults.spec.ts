import { afterAll, beforeAll, expect, it } from 'vitest';
import { CallRepository } from '../../src/calls/log/call.repository';
import document from '../../src/core/http/openapi/openapi.json';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { endedCalls } from '../support/feed';
import { newKey, startProtected } from '../support/oauth';
import { defaultsOf, operationsOf } from '../support/openapi';

/** More than any list has by default. */
const MANY = 1100;

let app: TestApp;
beforeAll(async () => {
  app = await startApp({ oauthCallbackBaseUri: 'http://127.0.0.1', encryptionKeys: [newKey()] });
});
afterAll(() => app.close());

/** The fields of each query, of each body without a name, and of each named type. */
const FIELDS: Record<string, object> = Object.fromEntries([
  ...[...operationsOf(document)].map(([route, { parameters, requestBody }]) => [
    route,
    {
      ...Object.fromEntries(
        parameters.map(({ name, description, schema }) => [name, { description, ...schema }]),
      ),
      ...requestBody?.content['application/json'].schema.properties,
    },
  ]),
  ...Object.entries<any>(document.components.schemas).map(([name, { properties = {} }]) => [
    name,
    properties,
  ]),
]);

const bodyOf = async (request) => (await request.expect(200)).body;

async function holdCall(tenant: TestTenant, body?: object) {
  await tenant.register('demo', await startServer({ tools: [{ name: 'echo' }] }), {
    requiresApproval: true,
  });
  return tenant.admin.post('/tools/demo_echo/call').send(body);
}

async function decide(tenant: TestTenant, fields: object) {
  const { approval } = (await holdCall(tenant)).body;
  await bodyOf(
    tenant.admin.post(`/approvals/${approval.id}/decide`).send({ approved: true, ...fields }),
  );
  return bodyOf(tenant.admin.get('/approval-rules'));
}

async function pageOfCalls({ id, admin }: TestTenant, path: string) {
  await app.get(CallRepository).end(endedCalls(id, MANY));
  return { limit: (await bodyOf(admin.get(path))).items.length };
}

async function savedServer({ admin }: TestTenant) {
  return bodyOf(admin.put('/mcp-servers/demo').send({ endpoint: (await startServer()).url }));
}

const savedToolset = ({ admin }: TestTenant) => bodyOf(admin.put('/toolsets/mine'));

/** Each sends a request that leaves its fields out, and tells from what happens which values were used. */
const OBSERVERS: Record<string, (tenant: TestTenant) => Promise<object>> = {
  'GET /calls': (tenant) => pageOfCalls(tenant, '/calls'),
  'GET /feed': (tenant) => pageOfCalls(tenant, '/feed'),
  async 'GET /audit'({ id, admin }) {
    await app.sql(
      `INSERT INTO mcp.audit (tenant_id, id, action, target, details)
       SELECT $1, gen_random_uuid(), 'toolset.created', 'mine', '{}' FROM generate_series(1, $2::int)`,
      [id, MANY],
    );
    return { limit: (await bodyOf(admin.get('/audit'))).items.length };
  },
  async 'GET /approvals'(tenant) {
    const { approval } = (await holdCall(tenant)).body;
    const columns =
      'tenant_id, user_id, tool, server, reach, connection_id, tool_version, owner, definition, tool_changes, arguments, expires_at';
    await app.sql(
      `INSERT INTO mcp.approvals (id, fingerprint, status, ${columns})
       SELECT gen_random_uuid(), n::text, CASE WHEN n % 2 = 0 THEN 'pending' ELSE 'used' END, ${columns}
       FROM mcp.approvals, generate_series(1, $2::int) n WHERE id = $1`,
      [approval.id, 2 * MANY],
    );
    const approvals = await bodyOf(tenant.admin.get('/approvals'));
    const statuses = new Set(approvals.map(({ status }) => status));
    return { limit: approvals.length, status: [...statuses].join() };
  },
  async 'GET /tools'(tenant) {
    const tools = Array.from({ length: 200 }, (_, index) => ({ name: `find_${index}` }));
    const appOnly = { name: 'save', _meta: { ui: { visibility: ['app'] } } };
    await tenant.register('demo', await startServer({ tools: [appOnly, ...tools] }));
    return {
      limit: (await bodyOf(tenant.admin.get('/tools?q=find'))).length,
      includeAppOnly: (await tenant.toolNames()).includes('demo_save'),
    };
  },
  'GET /usage': async ({ admin }) => ({ byTool: 'tools' in (await bodyOf(admin.get('/usage'))) }),
  async 'POST /mcp-servers/import'({ admin }) {
    const [first, second] = [await startServer(), await startServer()];
    for (const { url } of [first, second])
      await bodyOf(admin.post('/mcp-servers/import').send({ mcpServers: { demo: { url } } }));
    const { status, body } = await admin.get('/mcp-servers/demo');
    return { dryRun: status === 404, overwrite: body.endpoint === second.url };
  },
  async 'DELETE /mcp-servers/{name}/oauth'(tenant) {
    const { server } = await startProtected();
    await tenant.register('demo', server.mcp, { oauthEnabled: true, oauthGrantOwner: 'User' });
    // Only an admin may disconnect everyone.
    return { all: (await tenant.as('agent').delete('/mcp-servers/demo/oauth')).status !== 204 };
  },

  McpServerInput: savedServer,
  // A test shows no definition. It reads its body as a save does.
  'POST /mcp-servers/test': savedServer,
  'POST /my/mcp-servers/test': savedServer,
  McpToolsetRequest: savedToolset,
  McpToolsetDefinition: savedToolset,
  McpWebhookRequest: async ({ admin }) =>
    bodyOf(
      admin.put('/webhooks/hook').send({ url: (await startServer()).url, events: ['approval.*'] }),
    ),
  McpRuleRequest: ({ admin }) =>
    bodyOf(admin.post('/approval-rules').send({ effect: 'deny', server: 'demo' })),
  McpDecisionRequest: async (tenant) => ({ remember: (await decide(tenant, {})).length > 0 }),
  async McpRememberRequest(tenant) {
    const [rule] = await decide(tenant, { remember: {} });
    return { ...rule, everyUser: rule.userId === null };
  },
  async McpCallRequest(tenant) {
    const { status, body } = await holdCall(tenant);
    // Outside an event stream, `elicitation` is refused.
    return { ...body.approval, waitForApproval: status !== 202, elicitation: status === 400 };
  },
  async McpPromptRequest(tenant) {
    await tenant.register('demo', await startServer({ prompts: [{ name: 'greet' }] }));
    const { messages } = await bodyOf(tenant.admin.post('/mcp-servers/demo/prompts/greet'));
    return { arguments: JSON.parse(messages[0].content.text) };
  },
};

it('observes every default that the document gives', () => {
  const withDefaults = Object.keys(FIELDS).filter(
    (name) => Object.keys(defaultsOf(FIELDS[name])).length > 0,
  );
  expect(Object.keys(OBSERVERS).toSorted()).toEqual(withDefaults.toSorted());
});

it.each(Object.keys(OBSERVERS))('gives the real defaults of %s', async (name) => {
  const documented = defaultsOf(FIELDS[name]);
  const real = await OBSERVERS[name](app.tenant());
  expect(Object.fromEntries(Object.keys(documented).map((key) => [key, real[key]]))).toEqual(
    documented,
  );
});

it('says the same in a description as in the keywords beside it', () => {
  for (const [name, fields] of Object.entries(FIELDS)) {
    for (const [field, schema] of Object.entries(fields)) {
      const words = (schema.description ?? '').replace(/(?<=\d),(?=\d)|[`"]/g, '');
      const [, said] = /Default (\w+|{})\./.exec(words) ?? [];
      const [, ...range] = /^(\d+) to (\d+)\./.exec(words) ?? [];
      const what = `${name} ${field}`;
      if (said && 'default' in schema && !['none', 'never'].includes(said))
        expect(said, what).toBe(JSON.stringify(schema.default).replaceAll('"', ''));
      if (range.length > 0)
        expect(range.map(Number), what).toEqual([schema.minimum, schema.maximum]);
    }
  }
});
