import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp, startServer } from '../support/app';
import {
  ERAS,
  NAME_FORM,
  connect,
  initialize,
  postLegacy,
  postModern,
  textOf,
} from '../support/gateway';

const ISSUER = 'https://login.example.com';
const PING = { id: 1, method: 'ping' };

it.each(PLATFORMS)('the gateway on %s names the scopes to ask for', async (platform) => {
  const gatewayScopes = ['api://tools/use', 'openid', 'offline_access'];
  const app = await startApp({ authorizationServers: [ISSUER], gatewayScopes }, { platform });
  try {
    const { headers } = await initialize(`${app.url}/mcp/gateway`).expect(401);
    const metadata = `${app.url}/.well-known/oauth-protected-resource/mcp/gateway`;
    expect(headers['www-authenticate']).toBe(
      `Bearer resource_metadata="${metadata}", scope="api://tools/use openid"`,
    );
    const { body } = await supertest(metadata).get('').expect(200);
    expect(body.scopes_supported).toEqual(['api://tools/use', 'openid']);
  } finally {
    await app.close();
  }
});

describe.each(PLATFORMS)('the gateway on %s', (platform) => {
  let app: TestApp;
  let url: string;
  beforeAll(async () => {
    const options = {
      authorizationServers: [ISSUER],
      allowedOrigins: ['https://app.example.com'],
      allowedHosts: ['tools.example.com'],
      gatewayApprovalWait: 50,
    };
    app = await startApp(options, { platform, configure: (nest) => nest.setGlobalPrefix('v1') });
    url = `${app.url}/v1/mcp/gateway`;
  });
  afterAll(() => app.close());

  const agentOf = () => app.tenant().caller('agent');
  const api = (tenantId: string) =>
    supertest.agent(`${app.url}/v1/mcp/api`).set(callerHeaders({ tenantId }));

  async function register(script: Parameters<typeof startServer>[0], requiresApproval: boolean) {
    const [agent, server] = [agentOf(), await startServer(script)];
    const admin = api(agent.tenantId);
    await admin.put('/mcp-servers/a').send({ endpoint: server.url, requiresApproval }).expect(200);
    await admin.post('/mcp-servers/a/refresh').expect(200);
    return { agent, server, admin };
  }

  it.each(['', '/servers/a', '/toolsets/b'])('says where to get a token for "%s"', async (path) => {
    const { headers } = await initialize(`${url}${path}?mode=search`).expect(401);
    const metadata = `${app.url}/.well-known/oauth-protected-resource/v1/mcp/gateway${path}`;
    expect(headers['www-authenticate']).toBe(`Bearer resource_metadata="${metadata}"`);
    const { body } = await supertest(metadata).get('').expect(200);
    expect(body).toMatchObject({ resource: url + path, authorization_servers: [ISSUER] });
  });

  it('authenticates every request, and needs the agent role', async () => {
    const agent = agentOf();
    const session = { 'mcp-session-id': (await initialize(url, agent)).headers['mcp-session-id']! };
    const expired = await postLegacy(url, undefined, PING)
      .set(session)
      .auth('old', { type: 'bearer' });
    expect(expired.status).toBe(401);
    expect(expired.headers['www-authenticate']).toMatch(/^Bearer error="invalid_token", resource_/);
    await supertest(url).get('').set(session).expect(401);
    await supertest(url).delete('').set(session).expect(401);
    await initialize(url, { ...agent, role: 'reader' }).expect(403);
  });

  it.each([
    [{ host: 'evil.example.com' }, /allowedHosts/],
    [{ host: 'evil.example.com', origin: 'http://evil.example.com' }, /allowedHosts/],
    [{ host: 'evil.example.com', 'x-forwarded-host': 'localhost' }, /allowedHosts/],
    [{ host: 'localhost.evil.example.com' }, /allowedHosts/],
    [{ origin: 'https://evil.example.com' }, /allowedOrigins/],
    [{ origin: 'null' }, /allowedOrigins/],
  ])('refuses %j and names the option', async (headers, option) => {
    const { body } = await postLegacy(url, agentOf(), PING).set(headers).expect(403);
    expect(body.error.message).toMatch(option);
  });

  it.each([
    { host: 'localhost:3000', origin: 'http://localhost:3000' },
    { host: 'Tools.Example.com:8443' },
    { origin: 'https://app.example.com' },
  ])('accepts %j', async (headers) => {
    const { body } = await postLegacy(url, agentOf(), PING).set(headers);
    expect(body).toEqual({ jsonrpc: '2.0', id: 1, result: {} });
  });

  it('binds a session to its caller, until it is ended', async () => {
    const agent = agentOf();
    const id = (await initialize(url, agent)).headers['mcp-session-id']!;
    const ping = (caller = agent, session = id) =>
      postLegacy(url, caller, PING).set('mcp-session-id', session);

    await ping().expect(200);
    await ping({ ...agent, userId: 'other' }).expect(404);
    await ping(agentOf()).expect(404);
    await ping(agent, `${id}x`).expect(404);
    expect(await app.dump()).not.toContain(id);
    await supertest(url).delete('').set(callerHeaders(agent)).set('mcp-session-id', id).expect(200);
    await ping().expect(404);
  });

  it.each([
    ['{"jsonrpc":', -32700],
    ['', -32700],
    ['null', -32600],
    ['{"hello":"world"}', -32600],
  ])('answers the body %j with error %i', async (body, code) => {
    const answer = await supertest(url)
      .post('')
      .set(callerHeaders(agentOf()))
      .type('json')
      .send(body);
    expect([answer.status, answer.body.error.code]).toEqual([400, code]);
  });

  it('refuses what it does not serve, and says why', async () => {
    const agent = agentOf();
    const messageOf = async (path: string, status: number) =>
      (await initialize(url + path, agent).expect(status)).body.error.message;
    expect(await messageOf('/servers/nothing', 404)).toMatch(/no server named "nothing"/);
    expect(await messageOf('/toolsets/nothing', 404)).toMatch(/no toolset named "nothing"/);
    expect(await messageOf('?mode=serach', 400)).toMatch(/mode must be search/);
    expect((await initialize(`${url}/toolsets/`, agent)).ok).toBe(false);
    await supertest(url).get('').set(callerHeaders(agent)).expect(405);
    await postLegacy(url, agent, PING).set('mcp-protocol-version', '2020-01-01').expect(400);
    await postLegacy(url, agent, { ...PING, params: { text: 'x'.repeat(5e6) } }).expect(413);
  });

  it('sends an agent to the console if they may decide their own call', async () => {
    const { agent, server, admin } = await register({}, true);
    const definition = { endpoint: server.url, approvers: 'Requester' };
    await admin.put('/mcp-servers/a').send(definition).expect(200);
    await admin.post('/mcp-servers/refresh').expect(200);
    const { call } = await connect('legacy', url, agent);
    expect(textOf(await call('a_echo', { message: 'hi' }))).toContain(`${app.url}/v1/mcp/console`);
  });

  it.each(ERAS)('tells a %s client that approval is pending, and runs the repeat', async (era) => {
    const { agent, server, admin } = await register({}, true);
    const { call } = await connect(era, url, agent);

    const waiting = await call('a_echo', { message: 'hi' });
    const { id } = waiting._meta['nestjs-mcp-catalog/approval'];
    expect(waiting.isError).toBe(true);
    expect(textOf(waiting)).toMatch(/Approval is pending.*repeat the call/);
    expect(textOf(waiting)).not.toContain('console');
    const operator = await connect(era, url, { ...agent, userId: 'olga', role: 'operator' });
    expect(textOf(await operator.call('a_echo', { message: 'hi' }))).toContain(
      `${app.url}/v1/mcp/console`,
    );
    expect(server.calls).toEqual([]);

    await admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
    expect(textOf(await call('a_echo', { message: 'hi' }))).toBe('hi');
    expect(server.calls).toHaveLength(1);
  });

  it('shuts down with a stream open and a question unanswered', async () => {
    let answer: unknown;
    const handler = async (_: unknown, { elicit }: any) =>
      String((answer = await elicit(NAME_FORM)));
    const { agent, server } = await register({ tools: [{ name: 'ask', handler }] }, false);
    const { sdk } = await connect('modern', url, agent);
    const subscription = await sdk.listen({ toolsListChanged: true });
    const { body } = await postModern(url, agent, 'tools/call', { name: 'a_ask' });
    expect([body.result.resultType, answer]).toEqual(['input_required', undefined]);

    await app.nest.close();
    expect(await subscription.closed).toBe('graceful');
    await expect
      .poll(() => server.requests.map(({ message }) => message?.method))
      .toContain('notifications/cancelled');
  });
});
