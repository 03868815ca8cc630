import { afterAll, afterEach, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';

let app: TestApp;
let tenant: TestTenant;
beforeAll(async () => void (app = await startApp()));
beforeEach(() => void (tenant = app.tenant()));
afterEach(() => vi.unstubAllEnvs());
afterAll(() => app.close());

const variable = (name) => `Tracon__McpSecrets__${tenant.id}__${name}`;
const key = (name) => `Tracon:McpSecrets:${tenant.id}:${name}`;
const refresh = () => tenant.admin.post('/mcp-servers/s/refresh').expect(200);
const echo = () => tenant.call('s_echo', { message: 'x' });
const withToken = () => ({ headerConfigurationKeys: { Authorization: key('Token') } });

it("sends the server's headers and parameters with every request, and none of the caller's", async () => {
  vi.stubEnv(variable('Token'), 'Bearer header-secret');
  vi.stubEnv(variable('Query'), 'query&secret');
  const server = await startServer();
  const fields = {
    headers: { 'X-Region': 'eu' },
    queryConfigurationKeys: { apiKey: key('Query') },
  };
  await tenant.register('s', server, { ...withToken(), ...fields });
  await echo().set({ authorization: 'Bearer mine', cookie: 'session=mine' }).expect(200);

  for (const { headers, path } of server.requests) {
    expect(headers).toMatchObject({ authorization: 'Bearer header-secret', 'x-region': 'eu' });
    expect(path).toContain('apiKey=query%26secret');
  }
  expect(JSON.stringify(server.requests)).not.toMatch(/mine|x-test-caller/);
});

it('does not connect without a value, and names the variable to set', async () => {
  const server = await startServer();
  expect(await tenant.register('s', server, withToken())).toMatchObject({
    state: 'misconfigured',
    error: expect.stringContaining(variable('Token')),
  });
  expect(server.requests).toEqual([]);
  const secrets = async () => (await tenant.admin.get('/mcp-servers/s/secrets')).body;
  expect(await secrets()).toMatchObject([{ variable: variable('Token'), resolved: false }]);

  vi.stubEnv(variable('Token'), 'Bearer now-set');
  expect((await refresh()).body).toEqual({ toolCount: 1 });
  expect(await secrets()).toMatchObject([{ resolved: true }]);
});

it('picks up a rotated value at the next refresh, or at the next 401', async () => {
  const server = await startServer();
  vi.stubEnv(variable('Token'), 'Bearer first');
  await tenant.register('s', server, withToken());
  vi.stubEnv(variable('Token'), 'Bearer second');
  await refresh();
  await echo().expect(200);

  vi.stubEnv(variable('Token'), 'Bearer third');
  server.intercept(({ request, response }) => {
    const isOld = request.headers.authorization !== 'Bearer third';
    if (isOld) response.writeHead(401).end();
    return isOld;
  });
  await echo().expect(200);
  expect(server.calls.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer second',
    'Bearer third',
  ]);
});

it("refuses, when it connects, a stored key that is another tenant's", async () => {
  vi.stubEnv('Tracon__McpSecrets__victim__Token', 'Bearer theirs');
  const server = await startServer();
  await tenant.register('s', server, { enabled: false });
  const headerConfigurationKeys = { Authorization: 'Tracon:McpSecrets:victim:Token' };
  await app.sql(
    'UPDATE mcp.server_definitions SET definition = definition || $2 WHERE tenant_id = $1',
    [tenant.id, JSON.stringify({ headerConfigurationKeys, enabled: true })],
  );
  await app.sql('UPDATE mcp.listings SET due_at = now() WHERE tenant_id = $1', [tenant.id]);
  await refresh();
  expect((await tenant.status('s')).state).toBe('misconfigured');
  expect(server.requests).toEqual([]);
});

it('keeps a planted secret out of every response, log line and row, even when it is echoed', async () => {
  const secret = 'planted-8f3a/c1+d';
  vi.stubEnv(variable('Token'), `Bearer ${secret}`);
  const tools = [
    { name: 'echo', description: `Signed in with ${secret}` },
    {
      name: 'throws',
      handler: () =>
        Promise.reject(Object.assign(new Error(secret), { code: -32000, data: { secret } })),
    },
    {
      name: 'fails',
      handler: () => ({ isError: true, content: [{ type: 'text', text: secret }] }),
    },
    { name: secret, inputSchema: 5 },
  ];
  const server = await startServer({ tools });
  const fields = { ...withToken(), queryConfigurationKeys: { token: key('Token') } };
  await tenant.register('s', server, fields);
  const responses = [
    await tenant.call('s_throws').expect(502),
    await tenant.call('s_fails').expect(200),
  ];
  const read = async () => {
    for (const path of ['/mcp-servers', '/mcp-servers/s/secrets', '/tools', '/calls', '/audit']) {
      responses.push(await tenant.admin.get(path).expect(200));
    }
    responses.push({ text: await app.dump() });
  };
  await read();

  for (const status of [500, 401, 307]) {
    const headers = {
      location: `http://127.0.0.1:1/?${secret}`,
      'www-authenticate': `Bearer error="${secret}"`,
    };
    const undo = server.failWith(status, {
      headers,
      body: `${secret} ${encodeURIComponent(secret)}`,
    });
    responses.push(await echo(), await refresh());
    responses.push(
      await tenant.admin.post('/mcp-servers/test').send({ endpoint: server.url, ...fields }),
    );
    await read();
    undo();
  }
  expect([...responses.map(({ text }) => text), ...app.logs].join('\n')).not.toContain(
    'planted-8f3a',
  );
});
