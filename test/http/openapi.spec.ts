import { Validator } from '@seriousme/openapi-schema-validator';
import supertest from 'supertest';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { type TestApp, startApp, startServer } from '../support/app';
import { buildConsole } from '../support/console';
import { Browser, newKey, startProtected } from '../support/oauth';
import { checkedClient, operationsOf, resolved } from '../support/openapi';
import { guardedRoutes } from '../support/routes';

let app: TestApp;
let document;
let operations;
beforeAll(async () => {
  const oauth = { oauthCallbackBaseUri: 'http://127.0.0.1', encryptionKeys: [newKey()] };
  app = await startApp(
    {
      routePrefix: 'tools',
      ...oauth,
      secretStore: 'database',
      personalServers: true,
      authorizationServers: ['http://127.0.0.1/issuer'],
      connectors: [
        {
          name: 'offered',
          endpoint: 'http://127.0.0.1/mcp',
          enabled: false,
          tenantHeaders: ['X-Key'],
        },
      ],
      quotas: [{ calls: 1000, per: 'day', scope: 'user', server: 'demo' }],
    },
    { configure: (nest) => nest.setGlobalPrefix('v1') },
  );
  const headers = callerHeaders({ role: 'reader' });
  document = await (await fetch(`${app.url}/v1/tools/api/openapi.json`, { headers })).json();
  operations = operationsOf(document);
});
afterAll(() => app.close());

const newClient = () => checkedClient(document, app.url, callerHeaders(app.tenant().caller()));
const isOfRestApi = (_, { base, 'x-role': role }) => base.endsWith('/api') && role !== undefined;

it('is valid OpenAPI 3.1, and names the address of the routes', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  expect(document.servers).toEqual([{ url: '/v1/tools/api' }]);
});

it('has every route that the app serves, at its address, and no other', () => {
  const { stack } = app.nest.getHttpAdapter().getInstance().router;
  const served = stack.flatMap(({ route }) =>
    Object.keys(route?.methods ?? {}).map(
      (method) => `${method.toUpperCase()} ${route.path.replace(/:\w+/g, '{}')}`,
    ),
  );
  const described = [...operations].map(([route, { base }]) =>
    route.replace(' ', ` ${base}`).replace(/{\w+}/g, '{}'),
  );
  expect(new Set(described)).toEqual(new Set(served));
});

it("has nothing of the standalone server's", () => {
  expect(JSON.stringify(document)).not.toMatch(/"\/api-keys|McpApiKey|X-Api-Key|healthz/);
});

it('gives every parameter and every field of a body a type', () => {
  for (const [route, { parameters, requestBody }] of operations) {
    const { properties = {} } = resolved(
      document,
      requestBody?.content['application/json'].schema ?? {},
    );
    const schemas = parameters.map(({ name, schema }) => [name, schema]);
    for (const [name, schema] of [...schemas, ...Object.entries(properties)])
      expect(schema.type ?? schema.anyOf ?? schema.$ref, `${route} ${name}`).toBeDefined();
  }
});

it('has every guarded route, with its role', () => {
  const routes = guardedRoutes(app).map(
    ({ method, path, role }) => `${method} /${path.replace(/:(\w+)/g, '{$1}')} ${role}`,
  );
  const described = [...operations]
    .filter(([route, operation]) => isOfRestApi(route, operation))
    .map(([route, operation]) => `${route} ${operation['x-role']}`);
  expect(described.toSorted()).toEqual(routes.toSorted());
});

const QUESTION = {
  message: 'Which city?',
  requestedSchema: { type: 'object', properties: { city: { type: 'string' } } },
};
const SCRIPT = {
  tools: [
    { name: 'echo', description: 'Echoes', annotations: { readOnlyHint: true } },
    {
      name: 'ask',
      async handler(_, { progress, log, elicit }) {
        progress(1, 2, 'half');
        log('asking');
        await elicit(QUESTION);
        throw Object.assign(new Error('It broke'), { code: -32000 });
      },
    },
  ],
  resources: [{ uri: 'doc://a', name: 'a', text: 'text' }],
  resourceTemplates: [{ uriTemplate: 'doc://b/{id}', name: 'b', text: 'text' }],
  prompts: [{ name: 'greet', arguments: [{ name: 'who' }] }],
};

it('describes the real answers of every route of the REST API', async () => {
  const { send, expectSuccessesSeen } = newClient();
  const server = await startServer(SCRIPT);
  const SERVER = '/mcp-servers/{name=demo}';
  const STREAM = { accept: 'text/event-stream' };
  const tenantEvent = await send('GET /events');
  await send('GET /me');
  await send('GET /features');
  await send('GET /openapi.json');

  await send('POST /mcp-servers/test', { endpoint: server.url });
  await send(`PUT ${SERVER}`, { endpoint: server.url, headers: { 'X-Team': 'a' } });
  await send(`POST ${SERVER}/refresh`);
  await send('POST /mcp-servers/refresh');
  await send('GET /mcp-servers');
  await send(`GET ${SERVER}`);
  await send('GET /export');
  const secret = { url: server.url, headers: { 'X-Api-Key': '${KEY}' } };
  await send('POST /mcp-servers/import?overwrite=true', {
    mcpServers: { secret, local: { command: 'npx' } },
  });
  expect(await send('GET /mcp-servers/{name=secret}/secrets')).toHaveLength(1);
  for (const query of [
    '',
    '?q=echo&limit=1',
    '?format=openai',
    '?format=anthropic',
    '?format=gemini',
  ])
    await send(`GET /tools${query}`);
  await send('GET /instructions');

  const ECHO = 'POST /tools/{name=demo_echo}/call';
  const { approval } = await send(ECHO, { arguments: { a: 1 } });
  const waiting = await send(ECHO, { arguments: { a: 1 }, waitForApproval: '1m' }, STREAM);
  await waiting('approval');
  await send('GET /approvals?status=pending');
  await send(`GET /approvals/{id=${approval.id}}`);
  await send(`POST /approvals/{id=${approval.id}}/decide`, { approved: true, reason: 'Fine' });
  await waiting('result');
  const unwanted = await send(ECHO, { arguments: { a: 77 } });
  await send(`DELETE /approvals/{id=${unwanted.approval.id}}`);
  const rule = await send('POST /approval-rules', {
    effect: 'allow',
    tool: 'demo_echo',
    conditions: [{ path: 'a', max: 5 }],
  });
  await send('GET /approval-rules');
  await send('POST /approval-rules/check', { effect: 'deny', server: 'demo' });
  await send(ECHO, { arguments: { a: 1 } });
  await send(`DELETE /approval-rules/{id=${rule.id}}`);

  await send(`PATCH ${SERVER}`, { requiresApproval: false, pinTools: true });
  const asking = await send('POST /tools/{name=demo_ask}/call', { elicitation: true }, STREAM);
  const { id } = await asking('elicitation');
  await send(`POST /elicitations/{id=${id}}`, { action: 'accept', content: { city: 'Oslo' } });
  await asking('error');

  server.setTools([{ name: 'echo', description: 'Changed' }, { name: 'added' }]);
  await send(`POST ${SERVER}/refresh`);
  const [{ version }] = await send(`GET ${SERVER}/held-tools`);
  await send(`POST ${SERVER}/held-tools/accept`, { versions: [version] });

  await send(`GET ${SERVER}/resources`);
  await send(`GET ${SERVER}/resources/read?uri=doc://a`);
  await send(`GET ${SERVER}/prompts`);
  await send(`POST ${SERVER}/prompts/{prompt=greet}`, { arguments: { who: 'Ada' } });
  await send('POST /context', { mcpResourceUris: ['demo:doc://a', 'demo:doc://missing'] });

  const toolset = { tools: ['demo_*'], mcpResourceUris: ['demo:doc://a'] };
  await send('PUT /toolsets/{name=mine}', toolset);
  await send('GET /toolsets');
  await send('GET /toolsets/{name=mine}');
  await send('POST /toolsets/{name=mine}/resolve');
  await send('POST /toolsets/resolve', toolset);
  await send('DELETE /toolsets/{name=mine}');

  const { server: guarded } = await startProtected();
  await send('PUT /mcp-servers/{name=guarded}', { endpoint: guarded.mcp.url, oauthEnabled: true });
  await send('POST /mcp-servers/{name=guarded}/oauth/start');
  await send('GET /mcp-servers/{name=guarded}/oauth');
  await send('DELETE /mcp-servers/{name=guarded}/oauth');

  await send('PUT /connectors/{name=offered}', {
    secretHeaders: { 'X-Key': 'a-key' },
    access: { groups: ['staff'] },
  });
  await send('GET /connectors');
  await send('DELETE /connectors/{name=offered}');
  await send('PUT /mcp-servers/{name=keyed}', { endpoint: server.url, userHeaders: ['X-Key'] });
  await send('PUT /mcp-servers/{name=keyed}/credentials', { headers: { 'X-Key': 'a-key' } });
  await send('GET /mcp-servers/{name=keyed}/credentials');
  await send('DELETE /mcp-servers/{name=keyed}/credentials');

  const MINE = '/my/mcp-servers/{name=mine}';
  await send('POST /my/mcp-servers/test', { endpoint: server.url });
  await send(`PUT ${MINE}`, {
    endpoint: server.url,
    pinTools: true,
    secretQuery: { key: 'a-key' },
  });
  await send(`POST ${MINE}/refresh`);
  const [own] = await send(`GET ${MINE}/held-tools`);
  await send(`POST ${MINE}/held-tools/accept`, { versions: [own.version] });
  await send(`PATCH ${MINE}`, {
    endpoint: guarded.mcp.url,
    oauthEnabled: true,
    queryConfigurationKeys: {},
  });
  await send(`POST ${MINE}/oauth/start`, { returnTo: '/settings' });
  await send(`GET ${MINE}/oauth`);
  await send(`DELETE ${MINE}/oauth`);
  await send('GET /my/mcp-servers');
  await send(`GET ${MINE}`);
  await send(`DELETE ${MINE}`);
  await send(`PUT ${MINE}`, { endpoint: server.url });
  const [personal] = await send('GET /personal-servers');
  await send(`PATCH /personal-servers/{id=${personal.id}}`, { enabled: false });
  await send(`DELETE /personal-servers/{id=${personal.id}}`);

  await send(`PATCH ${SERVER}`, { capturePayloads: true });
  const { callId } = await send(ECHO, { arguments: { a: 1 }, context: { runId: 'run' } });
  await send(`GET /calls/{id=${callId}}`);
  await send('GET /quotas');
  await tenantEvent('call.finished');
  await send('GET /calls?limit=1');
  await send('GET /usage?interval=1h');
  await send('GET /audit');
  const HOOK = '/webhooks/{name=hook}';
  await send(`PUT ${HOOK}`, { url: `http://${server.host}/hook`, events: ['*'], enabled: false });
  await send(`POST ${HOOK}/test`);
  await send(`POST ${HOOK}/rotate-secret`);
  await send(`GET ${HOOK}`);
  await send('GET /webhooks');
  await send(`DELETE ${HOOK}`);
  await send('GET /feed?limit=1000');
  await send(`DELETE ${SERVER}`);

  expectSuccessesSeen(isOfRestApi);
});

it('describes the real answers of the sign-in pages, without credentials', async () => {
  const { send, expectSuccessesSeen } = checkedClient(document, app.url, {});
  const caller = callerHeaders(app.tenant().caller());
  const api = supertest.agent(`${app.url}/v1/tools/api/mcp-servers/guarded`).set(caller);
  const { server } = await startProtected();
  await api.put('').send({ endpoint: server.mcp.url, oauthEnabled: true }).expect(200);
  const OAUTH = '/mcp-servers/{name=guarded}/oauth';

  /** Signs in at the issuer. Resolves with the callback, and the cookie of the browser that started. */
  async function authorize(options = {}) {
    const started = await api.post('/oauth/start').send(options).expect(200);
    const { search } = await new Browser().authorize(started.body.authorizationUri);
    const [cookie] = started.get('Set-Cookie')[0].split(';');
    return { callback: `GET ${OAUTH}/callback${search}`, cookie };
  }
  async function confirmation(options?) {
    const page = await send((await authorize(options)).callback);
    return `POST ${OAUTH}/confirm?confirmation=${/confirmation=([\w-]+)/.exec(page)[1]}`;
  }

  await send(`GET ${OAUTH}/client-metadata.json`);
  await send(`${await confirmation()}&answer=decline`);
  await send(`${await confirmation({ returnTo: '/done' })}&answer=accept`, undefined, {}, 303);
  const { callback, cookie } = await authorize({ returnTo: '/done' });
  expect(await send(callback, undefined, { cookie }, 303)).toContain('/done?oauth=connected');
  await send(callback, undefined, {}, 400);
  expectSuccessesSeen((route, { security }) => security && route.includes('/oauth/'));
});

it('describes the real answers of the gateway', async () => {
  const caller = callerHeaders(app.tenant().caller());
  const { send, expectSuccessesSeen } = checkedClient(document, app.url, caller);
  const api = supertest.agent(`${app.url}/v1/tools`).set(caller);
  await api.put('/api/toolsets/mine').expect(200);
  const { url } = await startServer();
  await api.put('/api/mcp-servers/demo').send({ endpoint: url }).expect(200);
  const JSON_ONLY = { accept: 'application/json' };
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  const clientInfo = { name: 'test', version: '1' };
  const params = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo };

  for (const target of ['', '/toolsets/{toolset=mine}', '/servers/{server=demo}']) {
    const started = await api
      .post(`/gateway${target.replace(/{\w+=|}/g, '')}`)
      .send({ ...ping, method: 'initialize', params })
      .expect(200);
    const session = { 'mcp-session-id': started.get('Mcp-Session-Id') };
    const POST = `POST /gateway${target}`;
    await send(POST, { jsonrpc: '2.0', method: 'notifications/initialized' }, session);
    await send(`${POST}?mode=search`, ping, JSON_ONLY);
    await (
      await send(POST, [ping], { accept: 'text/event-stream' })
    )('message');
    await send(POST, ping, { 'x-test-caller': '' }, 401);
    await send(`GET /gateway${target}`, undefined, {}, 405);
    await send(`GET /gateway${target}`, undefined, session);
    await send(`DELETE /gateway${target}`, undefined, session);
    await send(`GET /.well-known/oauth-protected-resource/v1/tools/gateway${target}`);
  }
  expectSuccessesSeen((route) => route.includes('/gateway'));
});

it("describes the real answers of the console's routes", async () => {
  await buildConsole();
  const { send, expectSuccessesSeen } = checkedClient(document, app.url, {});
  const [script] = /[\w-]+\.js/.exec(await send('GET /console'));
  await send(`GET /console/{file=${script}}`);
  await send('GET /console/{file=missing.js}', undefined, {}, 404);
  expectSuccessesSeen((route) => route.includes('/console'));
});

it('describes failures', async () => {
  const { send } = newClient();
  const PUT = 'PUT /mcp-servers/{name=demo}';
  const definition = { endpoint: (await startServer()).url };
  const problems = [
    await send(PUT, { endpoint: 1 }, {}, 400),
    await send(PUT, definition, { 'x-test-caller': '' }, 401),
    await send(PUT, definition, callerHeaders({ role: 'reader' }), 403),
    await send(PUT, definition, { 'if-match': '"7"' }, 412),
  ];
  expect(problems.map(({ code }) => code)).toEqual([
    'invalid_request',
    'unauthenticated',
    'forbidden',
    'precondition_failed',
  ]);
});
