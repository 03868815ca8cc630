import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020';
import { createParser } from 'eventsource-parser';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { type TestApp, startApp, startServer } from '../support/app';
import { newKey, startProtected } from '../support/oauth';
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
  operations = new Map(
    Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, one]) => [`${method.toUpperCase()} ${path}`, one]),
    ),
  );
});
afterAll(() => app.close());

it('is valid OpenAPI 3.1, and names the address of the routes', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  expect(document.servers).toEqual([{ url: '/v1/tools/api' }]);
});

it('has every guarded route, with its role', () => {
  const routes = guardedRoutes(app).map(
    ({ method, path, role }) => `${method} /${path.replace(/:(\w+)/g, '{$1}')} ${role}`,
  );
  const described = [...operations].map(([route, operation]) => `${route} ${operation['x-role']}`);
  expect(described.toSorted()).toEqual(routes.toSorted());
});

/** The document lets fields be added later. Here a field that it does not name is a fault. */
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    value?.type === 'object' && value.properties
      ? { additionalProperties: false, ...value }
      : value,
  );
}

/** Sends requests, and fails on a request or an answer that the document does not describe. */
function checkedClient() {
  const ajv = new Ajv({ allowUnionTypes: true, keywords: ['components'] });
  ajv.addSchema({ components: closed(document.components) }, 'api');
  const check = (schema, value, what) => {
    const linked = JSON.parse(JSON.stringify(closed(schema)).replaceAll('"#/', '"api#/'));
    expect(ajv.validate(linked, value) || ajv.errors, `${what}: ${JSON.stringify(value)}`).toBe(
      true,
    );
  };
  const caller = callerHeaders(app.tenant().caller());
  const seen = new Set();

  /** `send('GET /toolsets/{name=mine}')`. Resolves with the body, or with a stream's events so far. */
  async function send(request, body?, headers = {}, status?) {
    const [method, target] = request.split(' ');
    const route = request.replace(/=[^/}]+}/g, '}').split('?')[0];
    const { parameters, requestBody, responses } = operations.get(route);
    const url = new URL(document.servers[0].url + target.replace(/{\w+=(.+?)}/g, '$1'), app.url);
    expect(parameters.map(({ name }) => name)).toEqual(
      expect.arrayContaining([...url.searchParams.keys()]),
    );
    if (body && !status) check(requestBody.content['application/json'].schema, body, route);

    const closing = new AbortController();
    onTestFinished(() => closing.abort());
    const init = { method, headers: { ...caller, ...headers }, body: JSON.stringify(body) };
    const response = await fetch(url, { ...init, signal: closing.signal });
    if (status || !response.ok) expect(response.status, await response.clone().text()).toBe(status);
    seen.add(`${route} ${response.status}`);

    const listed = responses[response.status] ?? responses.default;
    const described = document.components.responses[listed.$ref?.split('/').at(-1)] ?? listed;
    expect(response.headers.has('etag'), route).toBe(described.headers?.ETag !== undefined);
    const type = response.headers.get('content-type')?.split(';')[0];
    if (!type) return expect(described.content).toBeUndefined();
    const { schema } = described.content[type];
    if (type !== 'text/event-stream') {
      const answer = await response.json();
      check(schema, answer, route);
      return answer;
    }
    const events = [];
    const parser = createParser({
      onEvent: ({ event, data }) => events.push({ event, data: JSON.parse(data) }),
    });
    const sink = new WritableStream({ write: (chunk) => parser.feed(chunk) });
    response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(sink)
      .catch(() => 'closed by the test');
    return async (name) => {
      await expect.poll(() => events.map(({ event }) => event)).toContain(name);
      check(schema, events, route);
      return events.find(({ event }) => event === name).data;
    };
  }
  return { send, seen };
}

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

it('describes the real answers of every route', async () => {
  const { send, seen } = checkedClient();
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

  const successes = [...operations].flatMap(([route, { responses }]) =>
    Object.keys(responses).flatMap((status) =>
      status.startsWith('2') ? `${route} ${status}` : [],
    ),
  );
  expect(seen).toEqual(new Set(successes));
});

it('describes failures', async () => {
  const { send } = checkedClient();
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
