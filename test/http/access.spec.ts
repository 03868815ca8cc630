import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ROLES } from '../../src/core/common/caller';
import { ScriptedMcpServer } from '../../src/testing';
import { type TestTenant, startServer } from '../support/app';
import { streamCall } from '../support/call-stream';
import { type OAuthApp, signIn, startOAuthApp, startProtected } from '../support/oauth';
import { guardedRoutes } from '../support/routes';

/** Every guarded route, its least role, and a body that it accepts. */
const ROUTES = [
  ['GET me', 'reader'],
  ['GET features', 'reader'],
  ['GET events', 'reader'],
  ['GET mcp-servers', 'reader'],
  ['GET mcp-servers/:name', 'reader'],
  ['GET mcp-servers/:name/oauth', 'reader'],
  ['GET tools', 'reader'],
  ['GET instructions', 'reader'],
  ['GET connectors', 'reader'],
  ['GET quotas', 'reader'],
  ['GET mcp-servers/:name/credentials', 'reader'],
  ['GET toolsets', 'reader'],
  ['GET toolsets/:name', 'reader'],
  ['GET openapi.json', 'reader'],
  ['POST tools/:name/call', 'agent', { arguments: { message: 'x' } }],
  ['POST elicitations/:id', 'agent', { action: 'decline' }],
  ['GET approvals', 'agent'],
  ['GET approvals/:id', 'agent'],
  ['DELETE approvals/:id', 'agent'],
  ['GET mcp-servers/:name/resources', 'agent'],
  ['GET mcp-servers/:name/resources/read', 'agent'],
  ['GET mcp-servers/:name/prompts', 'agent'],
  ['POST mcp-servers/:name/prompts/:prompt', 'agent'],
  ['POST context', 'agent', { mcpResourceUris: ['mine:doc://a'] }],
  ['POST toolsets/resolve', 'agent', { tools: ['*'] }],
  ['POST toolsets/:name/resolve', 'agent'],
  ['POST mcp-servers/:name/oauth/start', 'agent'],
  ['DELETE mcp-servers/:name/oauth', 'agent'],
  ['PUT mcp-servers/:name/credentials', 'agent', { headers: { 'X-Key': 'marked' } }],
  ['DELETE mcp-servers/:name/credentials', 'agent'],
  ['GET my/mcp-servers', 'agent'],
  ['GET my/mcp-servers/:name', 'agent'],
  ['PUT my/mcp-servers/:name', 'agent', { endpoint: 'http://127.0.0.1:PORT/mcp', enabled: false }],
  ['PATCH my/mcp-servers/:name', 'agent', { description: 'changed' }],
  ['DELETE my/mcp-servers/:name', 'agent'],
  ['POST my/mcp-servers/:name/refresh', 'agent'],
  ['POST my/mcp-servers/test', 'agent', { endpoint: 'http://127.0.0.1:PORT/mcp' }],
  ['GET my/mcp-servers/:name/held-tools', 'agent'],
  ['POST my/mcp-servers/:name/held-tools/accept', 'agent'],
  ['GET my/mcp-servers/:name/oauth', 'agent'],
  ['POST my/mcp-servers/:name/oauth/start', 'agent'],
  ['DELETE my/mcp-servers/:name/oauth', 'agent'],
  ['POST approvals/:id/decide', 'operator', { approved: true }],
  ['GET approval-rules', 'operator'],
  ['GET calls', 'operator'],
  ['GET calls/:id', 'operator'],
  ['GET usage', 'operator'],
  ['GET audit', 'admin'],
  ['GET feed', 'admin'],
  ['GET webhooks', 'admin'],
  ['GET webhooks/:name', 'admin'],
  [
    'PUT webhooks/:name',
    'admin',
    { url: 'http://127.0.0.1:PORT/hook', events: ['*'], enabled: false },
  ],
  ['DELETE webhooks/:name', 'admin'],
  ['POST webhooks/:name/rotate-secret', 'admin'],
  ['POST webhooks/:name/test', 'admin'],
  ['GET export', 'admin'],
  ['GET mcp-servers/:name/secrets', 'admin'],
  ['GET mcp-servers/:name/held-tools', 'admin'],
  ['POST mcp-servers/:name/held-tools/accept', 'admin'],
  ['POST mcp-servers/refresh', 'admin'],
  ['POST mcp-servers/:name/refresh', 'admin'],
  ['POST mcp-servers/test', 'admin', { endpoint: 'http://127.0.0.1:PORT/mcp' }],
  ['POST mcp-servers/import', 'admin', { mcpServers: {} }],
  ['POST approval-rules', 'admin', { effect: 'deny', server: 'other' }],
  ['POST approval-rules/check', 'admin', { effect: 'deny', server: 'other' }],
  ['DELETE approval-rules/:id', 'admin'],
  ['PATCH mcp-servers/:name', 'admin', { description: 'changed' }],
  ['PUT mcp-servers/:name', 'admin', { endpoint: 'http://127.0.0.1:PORT/mcp', enabled: false }],
  ['DELETE mcp-servers/:name', 'admin'],
  ['PUT connectors/:name', 'admin'],
  ['DELETE connectors/:name', 'admin'],
  ['GET personal-servers', 'admin'],
  ['PATCH personal-servers/:id', 'admin', { enabled: false }],
  ['DELETE personal-servers/:id', 'admin'],
  ['PUT toolsets/:name', 'admin', { tools: ['*'] }],
  ['DELETE toolsets/:name', 'admin'],
];

let app: OAuthApp;
let server: ScriptedMcpServer;
beforeAll(async () => {
  const resources = [{ uri: 'doc://a', name: 'a', text: 'marked text' }];
  server = await ScriptedMcpServer.start({ resources, prompts: [{ name: 'greet' }] });
  const connectors = [{ name: 'offered', endpoint: server.url, enabled: false }];
  app = await startOAuthApp({
    connectors,
    secretStore: 'database',
    personalServers: true,
    quotas: [{ calls: 100, per: 'day', scope: 'user' }],
  });
});
afterAll(() => app.close().then(() => server.stop()));

/** A tenant with one of everything, each marked so that a leak shows. */
async function populate() {
  const tenant = app.tenant();
  await tenant.register('mine', server, { requiresApproval: true, description: 'marked' });
  await tenant.admin
    .put('/toolsets/mine')
    .send({ tools: ['*'], description: 'marked' })
    .expect(200);
  const rule = await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'deny', server: 'marked' });
  const asked = await tenant.call('mine_echo', { message: 'marked' }).expect(202);
  return { tenant, ruleId: rule.body.id, id: asked.body.approval.id };
}

const PER_USER = { oauthEnabled: true, oauthGrantOwner: 'User' };

async function withSignIn(tenant: TestTenant) {
  await tenant.register('signed', (await startProtected()).server, PER_USER);
  await signIn(tenant.as('agent'), 'signed');
  return { name: 'signed' };
}

async function withHeldTool(tenant: TestTenant) {
  const changing = await startServer();
  await tenant.register('pinned', changing, { pinTools: true });
  changing.setTools([{ name: 'marked' }]);
  await tenant.admin.post('/mcp-servers/pinned/refresh').expect(200);
  const [held] = (await tenant.admin.get('/mcp-servers/pinned/held-tools').expect(200)).body;
  return { name: 'pinned', body: { versions: [held.version] } };
}

async function withQuestion(tenant: TestTenant) {
  const question = { message: 'marked', requestedSchema: { type: 'object', properties: {} } };
  const ask = { name: 'ask', handler: async (_, { elicit }) => (await elicit(question)).action };
  await tenant.register('asking', await startServer({ tools: [ask] }));
  const stream = await streamCall(app, tenant, 'asking_ask', { elicitation: true });
  return { id: (await stream.first()).id };
}

async function withCall(tenant: TestTenant) {
  await tenant.register('open', server);
  return {
    name: 'open',
    id: (await tenant.call('open_echo', { message: 'hi' }).expect(200)).body.callId,
  };
}

async function withWebhook(tenant: TestTenant) {
  const definition = { url: `http://${server.host}/hook`, events: ['*'], enabled: false };
  await tenant.admin.put('/webhooks/hook').send(definition).expect(200);
  return { name: 'hook' };
}

async function withUserKeys(tenant: TestTenant) {
  await tenant.register('keyed', server, { userHeaders: ['X-Key'] });
  return { name: 'keyed' };
}

async function withConnector(tenant: TestTenant) {
  await tenant.admin.put('/connectors/offered').expect(200);
  return { name: 'offered' };
}

/** The server `own` of the user `agent`. */
async function withPersonal(tenant: TestTenant, fields = {}) {
  const owner = tenant.as('agent');
  const definition = { endpoint: server.url, description: 'marked', ...fields };
  const { id } = (await owner.put('/my/mcp-servers/own').send(definition).expect(200)).body;
  await owner.post('/my/mcp-servers/own/refresh').expect(200);
  return { name: 'own', id };
}

async function withPersonalHeldTool(tenant: TestTenant) {
  const changing = await startServer({ tools: [{ name: `marked${randomUUID()}` }] });
  await withPersonal(tenant, { endpoint: changing.url, pinTools: true });
  const [held] = (await tenant.as('agent').get('/my/mcp-servers/own/held-tools').expect(200)).body;
  return { name: 'own', body: { versions: [held.version] } };
}

const withPersonalSignIn = async (tenant: TestTenant) =>
  withPersonal(tenant, { endpoint: (await startProtected()).server.url, oauthEnabled: true });

const isAboutPersonal = (route: string) => /my\/|personal-servers/.test(route);

/** What these routes act on, which `populate()` does not make. */
const SUBJECTS = {
  ...Object.fromEntries(
    ROUTES.filter(([route]) => isAboutPersonal(route)).map(([route]) => [route, withPersonal]),
  ),
  'POST my/mcp-servers/:name/held-tools/accept': withPersonalHeldTool,
  'POST my/mcp-servers/:name/oauth/start': withPersonalSignIn,
  'PUT mcp-servers/:name/credentials': withUserKeys,
  'GET calls/:id': withCall,
  ...Object.fromEntries(
    ROUTES.filter(([route]) => route.includes('webhooks')).map(([route]) => [route, withWebhook]),
  ),
  'PUT connectors/:name': async () => ({ name: 'offered' }),
  'DELETE connectors/:name': withConnector,
  'GET mcp-servers/:name/oauth': withSignIn,
  'POST mcp-servers/:name/oauth/start': withSignIn,
  'DELETE mcp-servers/:name/oauth': withSignIn,
  'POST mcp-servers/:name/held-tools/accept': withHeldTool,
  'POST elicitations/:id': withQuestion,
};

function send(api, [route, , usualBody], { ruleId, id, name = 'mine', body = usualBody }) {
  const [method, pattern] = route.split(' ');
  const path = pattern
    .replace('tools/:name/call', 'tools/mine_echo/call')
    .replace('approval-rules/:id', `approval-rules/${ruleId}`)
    .replace('/read', '/read?uri=doc://a')
    .replace(':id', id)
    .replace(':name', name)
    .replace(':prompt', 'greet');
  const request = api[method.toLowerCase()](`/${path}`);
  if (route === 'GET events')
    request.buffer(true).parse((stream, done) => (done(null, {}), stream.destroy()));
  return request.send(
    body && JSON.parse(JSON.stringify(body).replace('127.0.0.1:PORT', server.host)),
  );
}

const stateOf = (tenant: TestTenant) =>
  Promise.all(
    [
      '/mcp-servers',
      '/personal-servers',
      '/toolsets',
      '/approvals',
      '/approval-rules',
      '/audit',
    ].map(async (path) => (await tenant.admin.get(path)).body),
  );

it('covers every guarded route', () => {
  const routes = guardedRoutes(app).map(({ method, path }) => `${method} ${path}`);
  expect(new Set(routes)).toEqual(new Set(ROUTES.map(([route]) => route)));
});

it.each(ROUTES.map((route) => [route[0], route[1], route]))(
  '%s needs %s, within the tenant',
  async (name, least, route) => {
    const { tenant, ...common } = await populate();
    const subject = async () => ({ ...common, ...(await SUBJECTS[name]?.(tenant)) });
    const ids = await subject();
    const before = await stateOf(tenant);

    await send(app.api(), route, ids).expect(401);
    for (const role of ROLES.slice(0, ROLES.indexOf(least)))
      await send(tenant.as(role), route, ids).expect(403);

    const foreign = await send(app.tenant().admin, route, ids);
    const namesAnObject = name.includes(':') && !/^PUT .*:name$/.test(name);
    expect(namesAnObject ? [404] : [200, 201], foreign.text).toContain(foreign.status);
    expect(foreign.text ?? '').not.toContain('marked');
    expect(await stateOf(tenant)).toEqual(before);

    for (const role of ROLES.slice(ROLES.indexOf(least))) {
      // A success may use the subject up, as an answer does a question.
      const target = role === least ? ids : await subject();
      const { status, text } = await send(tenant.as(role, 'agent'), route, target);
      expect([200, 201, 202, 204], `${role}: ${text}`).toContain(status);
    }
  },
);

const byName = (route) => [route[0], route];
/** Toolsets are the admin's own text, and a stream has no body to look into. */
const BELOW_ADMIN = ROUTES.filter(
  ([route, role]) =>
    role !== 'admin' &&
    !isAboutPersonal(route) &&
    !/GET toolsets|events|elicitations|openapi/.test(route),
);
const hiding =
  (name: string) =>
  ({ text = '' }) =>
    text.replaceAll(name, 'NAME');

it.each(BELOW_ADMIN.map(byName))(
  '%s shows a non-member nothing of a server',
  async (name, route) => {
    const { tenant, ...common } = await populate();
    await tenant.admin
      .put('/toolsets/mine')
      .send({ tools: ['*'] })
      .expect(200);
    await tenant.admin.delete(`/approval-rules/${common.ruleId}`).expect(204);
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'ask', server: 'mine', reason: 'marked' })
      .expect(200);
    await tenant.admin
      .post('/approval-rules')
      .send({ effect: 'deny', tool: 'mine_read_resource', userId: 'agent' })
      .expect(200);
    await tenant.call('mine_read_resource').expect(403);
    const ids = { ...common, ...(await SUBJECTS[name]?.(tenant)) };
    for (const limited of new Set(['mine', ids.name ?? 'mine'])) {
      await tenant.admin
        .patch(`/mcp-servers/${limited}`)
        .send({ access: { groups: ['hr'] } })
        .expect(200);
    }
    const before = await stateOf(tenant);
    const outsider = { ...tenant.caller('operator', 'eve'), groups: ['sales', 'HR'] };

    // The answer is that of a tenant which has no such server.
    const other = app.tenant();
    await other.admin
      .put('/toolsets/mine')
      .send({ tools: ['*'] })
      .expect(200);
    const [answer, expected] = [
      await send(app.api(outsider), route, ids),
      await send(app.api({ ...outsider, tenantId: other.id }), route, ids),
    ];
    expect([answer.status, hiding(tenant.id)(answer)]).toEqual([
      expected.status,
      name === 'GET usage' ? expect.stringContaining('"servers":[]') : hiding(other.id)(expected),
    ]);
    expect(await stateOf(tenant)).toEqual(before);

    const member = await send(app.api({ ...outsider, groups: ['sales', 'hr'] }), route, ids);
    expect([200, 202, 204], member.text).toContain(member.status);
  },
);

it.each(
  ROUTES.filter(
    ([route]) => /mcp-servers|tools|context|export/.test(route) && !/toolsets/.test(route),
  ).map(byName),
)("%s gives an admin no use of another user's personal server", async (name, route) => {
  const tenant = app.tenant();
  const subject = isAboutPersonal(name) ? SUBJECTS[name] : withPersonal;
  const ids = await subject(tenant);
  const owned = async () => (await tenant.as('agent').get('/my/mcp-servers')).body;
  const before = await owned();

  const forOwn = JSON.parse(
    JSON.stringify(route).replace('mine:', 'own:').replace(':name/call', 'own_echo/call'),
  );
  const { status, text = '' } = await send(tenant.admin, forOwn, ids);
  const namesIt = /:name/.test(name) && !/^PUT .*:name$/.test(name);
  expect(status, text).toBe(namesIt ? 404 : 200);
  expect(text).not.toMatch(namesIt ? /marked/ : /marked|own_echo/);
  if (name !== 'PUT mcp-servers/:name') expect(await owned()).toEqual(before);
});
