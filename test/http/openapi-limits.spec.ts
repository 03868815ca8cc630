import { randomUUID } from 'node:crypto';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import document from '../../src/core/http/openapi/openapi.json';
import { ScriptedMcpServer, callerHeaders } from '../../src/testing';
import { type TestApp, type TestTenant, startApp } from '../support/app';
import { newKey, startProtected } from '../support/oauth';
import { operationsOf } from '../support/openapi';
import { type Subject, expectLimitsHold, hasLimits } from '../support/openapi-probes';

const operations = operationsOf(document);

let app: TestApp;
let server: ScriptedMcpServer;
beforeAll(async () => {
  server = await ScriptedMcpServer.start({
    tools: [{ name: 'echo' }],
    resources: [{ uri: 'doc://a', name: 'a', text: 'text' }],
    prompts: [{ name: 'greet' }],
  });
  app = await startApp({
    oauthCallbackBaseUri: 'http://127.0.0.1',
    encryptionKeys: [newKey()],
    secretStore: 'database',
    personalServers: true,
    gatewayApprovalWait: 0,
    connectors: [{ name: 'offered', endpoint: server.url, enabled: false }],
  });
});
afterAll(async () => {
  await app.close();
  await server.stop();
});

async function newTenant() {
  const tenant = app.tenant();
  await tenant.register('demo', server, { requiresApproval: true, forwardMeta: ['k'] });
  await tenant.admin.put('/toolsets/demo').expect(200);
  return tenant;
}

function commonExamples({ id }: TestTenant) {
  const url = `${server.url}/`;
  const key = `Tracon:McpSecrets:${id}:Key`;
  return {
    name: 'demo',
    toolset: 'demo',
    server: 'demo',
    prompt: 'greet',
    id: randomUUID(),
    uri: 'doc://a',
    mcpResourceUris: 'demo:doc://a',
    from: '2020-01-01',
    to: '2999-01-01T00:00:00Z',
    expiresAt: '2999-01-01T00:00+01:00',
    returnTo: '/',
    url,
    endpoint: url,
    oauthIssuer: url,
    oauthAuthorizationEndpoint: url,
    oauthTokenEndpoint: url,
    oauthResource: url,
    headerConfigurationKeys: key,
    queryConfigurationKeys: key,
    oauthClientSecretConfigurationKey: key,
    oauthPrivateKeyConfigurationKey: key,
    conditions: (field) => (field === 'oneOf' ? { path: 'a' } : { path: 'a', equals: 1 }),
  };
}

/** What a route needs beyond the common examples, so that only the limit under test can refuse. */
async function needsOf(route: string, { admin }: TestTenant): Promise<Partial<Subject>> {
  const servers = route.includes('/my/') ? '/my/mcp-servers' : '/mcp-servers';
  const definition = { endpoint: server.url, enabled: false };
  const name = 'subject';
  const save = (fields = {}) =>
    admin
      .put(`${servers}/${name}`)
      .send({ ...definition, ...fields })
      .expect(200);

  if (/mcp-servers\/({name}|test)$/.test(route)) {
    return {
      examples: { name, body: definition },
      // A save keeps the stored maps, whose names would clash with the next ones.
      prepare: () => admin.delete(`${servers}/${name}`).then(() => save()),
      except: route.includes('/my/') ? /access|userHeaders|ConfigurationKey/ : undefined,
    };
  }
  if (route.includes('/oauth')) {
    const { mcp } = (await startProtected()).server;
    await save({ endpoint: mcp.url, enabled: true, oauthEnabled: true, oauthGrantOwner: 'User' });
    return { examples: { name } };
  }
  if (route.includes('/credentials')) {
    return {
      examples: { name },
      prepare: ({ body }: any) =>
        save({ userHeaders: Object.keys(body?.headers ?? {}).slice(0, 32) }),
    };
  }
  if (route.includes('/held-tools')) {
    await save();
    return { examples: { name } };
  }
  if (route.includes('/approval-rules')) {
    const body = (field) => ({
      effect: field === 'versions' ? 'allow' : 'ask',
      ...(field !== 'server' && { tool: 'demo_echo' }),
    });
    return { examples: { body } };
  }
  if (route.includes('/gateway')) {
    // Only a call reads those headers, and its refusal is a tool's result. They have their own test.
    const body = { jsonrpc: '2.0', method: 'notifications/initialized' };
    return { examples: { body }, except: /^X-(Agent|Run)-Id/ };
  }
  // A header that the connector does not ask for is refused as locked, whatever its name.
  if (route.includes('/connectors'))
    return { examples: { name: 'offered' }, except: /secretHeaders\.key/ };
  if (route.includes('/webhooks'))
    return { examples: { body: { url: server.url, events: ['*'], enabled: false } } };
  const tenMinutes = { from: '2020-01-01T00:00:00Z', to: '2020-01-01T00:10:00Z' };
  return {
    'GET /feed': { lookups: /of this same feed/ },
    'GET /usage': { examples: { query: (field) => (field === 'interval' ? tenMinutes : {}) } },
    'GET /mcp-servers/{name}/resources/read': { examples: { query: { uri: 'doc://a' } } },
    'POST /context': { examples: { body: { mcpResourceUris: ['demo:doc://a'] } } },
    'POST /tools/{name}/call': { examples: { name: 'demo_echo' } },
    'POST /approvals/{id}/decide': { examples: { body: { approved: true } } },
    'PATCH /personal-servers/{id}': { examples: { body: { enabled: true } } },
  }[route];
}

const limited = [...operations].filter(([, operation]) => hasLimits(document, operation));

it.each(limited)(
  'takes what is at a limit of %s, and nothing past it',
  async (route, operation) => {
    const tenant = await newTenant();
    const needs = await needsOf(route, tenant);
    await expectLimitsHold(document, route, operation, {
      origin: app.url,
      headers: callerHeaders(tenant.caller()),
      ...needs,
      examples: { ...commonExamples(tenant), ...needs?.examples },
    });
  },
);

it.each(['X-Agent-Id', 'X-Run-Id'])("holds a gateway's call to the limit of %s", async (header) => {
  const { parameters } = operations.get('POST /gateway');
  const { maxLength } = parameters.find(({ name }) => name === header).schema;
  const caller = callerHeaders((await newTenant()).caller());
  const call = (length: number) =>
    supertest(app.url)
      .post('/mcp/gateway')
      .set({ ...caller, [header]: 'a'.repeat(length) })
      .send({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'demo_echo' } });
  expect((await call(maxLength)).text).toContain('approval');
  expect((await call(maxLength + 1)).text).toContain(`at most ${maxLength} characters`);
});

describe('a limit that only a description can state', () => {
  const { info, components } = document;
  const of = (type: string, field: string) =>
    components.schemas[`Mcp${type}`].properties[field].description;
  const CONFIG_FILE = operations.get('POST /mcp-servers/import').requestBody.description;
  const INTERVAL = operations.get('GET /usage').parameters.find(({ name }) => name === 'interval');

  /** What `make` gives for a text so long that its JSON has this many bytes. */
  const sized = (bytes: number, make: (text: string) => unknown) =>
    make('a'.repeat(bytes - JSON.stringify(make('')).length));
  const nested = (depth: number) => (depth === 0 ? 0 : { a: nested(depth - 1) });
  const globs = (characters: number) => '*'.repeat(characters).match(/.{1,50}/g);
  const LOCAL = { mcpServers: { local: { command: 'npx' } } };

  let admin: TestTenant['admin'];
  const call = (body) => admin.post('/tools/demo_echo/call').send(body);
  const check = (conditions) =>
    admin.post('/approval-rules/check').send({ effect: 'deny', server: 'demo', conditions });
  const tryImport = (file) => admin.post('/mcp-servers/import?dryRun=true').send(file);

  it.each<[string, string, RegExp, (limit: number) => PromiseLike<{ status: number }>]>([
    [
      'a body',
      info.description,
      /(\d+) bytes/,
      (n) => admin.put('/toolsets/a').type('json').send('{}'.padEnd(n)),
    ],
    ['depth', info.description, /(\d+) levels/, (n) => call({ arguments: nested(n) })],
    [
      'arguments',
      of('CallRequest', 'arguments'),
      /(\d+) bytes/,
      (n) => call({ arguments: sized(n, (a) => ({ a })) }),
    ],
    [
      '_meta',
      of('CallRequest', '_meta'),
      /(\d+) bytes/,
      (n) => call({ _meta: sized(n, (k) => ({ k })) }),
    ],
    [
      'a form',
      of('ElicitationAnswerRequest', 'content'),
      /(\d+) bytes/,
      (n) =>
        admin
          .post(`/elicitations/${randomUUID()}`)
          .send({ action: 'accept', content: sized(n, (a) => ({ a })) }),
    ],
    [
      "a toolset's globs",
      of('ToolsetRequest', 'tools'),
      /(\d+) characters/,
      (n) => admin.put('/toolsets/a').send({ tools: globs(n) }),
    ],
    [
      "a server's globs",
      of('ServerInput', 'blockedTools'),
      /(\d+) characters/,
      (n) => admin.patch('/mcp-servers/demo').send({ blockedTools: globs(n) }),
    ],
    [
      'conditions',
      of('RuleRequest', 'conditions'),
      /(\d+) bytes/,
      (n) => check(sized(n, (equals) => [{ path: 'a', equals }])),
    ],
    [
      'oneOf',
      of('RuleRequest', 'conditions'),
      /(\d+) `oneOf`/,
      (n) => check([1, n - 1].map((length) => ({ path: 'a', oneOf: Array(length).fill(1) }))),
    ],
    [
      'points',
      INTERVAL.description,
      /(\d+) points\.$/,
      (n) =>
        admin
          .get('/usage')
          .query({ from: '1970-01-01', to: new Date(n * 1000).toISOString(), interval: '1s' }),
    ],
    // `LOCAL` is four values, and the list is one.
    [
      "a file's values",
      CONFIG_FILE,
      /(\d+) values/,
      (n) => tryImport({ ...LOCAL, more: Array(n - 5).fill(0) }),
    ],
    [
      "a file's depth",
      CONFIG_FILE,
      /(\d+) levels/,
      (n) => tryImport({ ...LOCAL, more: nested(n - 1) }),
    ],
    [
      "a file's servers",
      CONFIG_FILE,
      /(\d+) servers/,
      (n) =>
        tryImport({ mcpServers: Object.fromEntries(Array(n).fill({ command: 'npx' }).entries()) }),
    ],
    [
      'TOML',
      CONFIG_FILE,
      /(\d+) characters/,
      (n) => tryImport('[mcp_servers.local]\ncommand = "npx"\n#'.padEnd(n, 'a')).type('text'),
    ],
  ])('holds for %s', async (_, description, pattern, send) => {
    ({ admin } = await newTenant());
    const limit = Number(pattern.exec(description)[1]);
    expect([200, 202, 404]).toContain((await send(limit)).status);
    expect([400, 413]).toContain((await send(limit + 1)).status);
  });
});
