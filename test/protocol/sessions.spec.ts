import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpConfigFilesService, McpResourcesService } from '../../src';
import { contentHash } from '../../src/core/common/json/json';
import { McpServerRepository } from '../../src/registry/servers/mcp-server.repository';
import { destinationOf } from '../../src/registry/servers/server-changes';
import { type TestApp, startApp, startServer } from '../support/app';
import { gate, onNext, received } from '../support/remote';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

const sessionOf = ({ headers }) => headers['mcp-session-id'];
const handler = (_, context) => sessionOf(context) ?? 'none';
const WHERE = { name: 'where', handler };

async function scene(script = {}, fields = {}, host = app) {
  const server = await startServer({ tools: [WHERE], ...script });
  const tenant = host.tenant();
  await tenant.register('s', server, fields);
  const call = (user, tool = 'where') =>
    tenant.as('agent', user).post(`/tools/s_${tool}/call`).send({ arguments: {} });
  const where = async (user) => (await call(user).expect(200)).body.result.content[0].text;
  const ended = () => received(server, 'DELETE').map(sessionOf);
  return { server, tenant, call, where, ended };
}

async function appWith(options) {
  const own = await startApp(options);
  onTestFinished(own.close);
  return own;
}

describe('a server that keeps sessions', () => {
  it("gives each user one that lasts, and none of them discovery's", async () => {
    const { server, tenant, where } = await scene();
    const [ada, again, bo] = await Promise.all(['ada', 'ada', 'bo'].map(where));
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    expect([again, await where('ada'), await where('bo')]).toEqual([ada, ada, bo]);
    expect(new Set([ada, bo, ...received(server, 'tools/list').map(sessionOf)]).size).toBe(3);
  });

  it('does the same over legacy SSE', async () => {
    const { server, where } = await scene({ transport: 'sse' });
    for (const user of ['ada', 'bo', 'ada']) await where(user);
    const [ada, bo, again] = received(server, 'tools/call').map(({ path }) => path);
    expect([again === ada, bo === ada]).toEqual([true, false]);
  });

  it("lists, reads, prompts, completes and watches in the user's own", async () => {
    const { server, tenant, where } = await scene({
      capabilities: { tools: {}, prompts: {}, resources: { subscribe: true } },
      prompts: [{ name: 'p', handler }],
      methods: {
        'resources/list': (_, it) => ({ resources: [{ uri: `page:${sessionOf(it)}`, name: 'a' }] }),
        'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'page' }] }),
        'completion/complete': () => ({ completion: { values: [] } }),
      },
    });
    const resources = app.get(McpResourcesService);
    const watching = new AbortController();
    onTestFinished(() => watching.abort());
    expect(await where('ada')).not.toBe(await where('bo'));
    for (const user of ['ada', 'bo']) {
      const caller = tenant.caller('agent', user);
      const session = await where(user);
      const uri = `page:${session}`;
      const before = server.requests.length;
      expect(await resources.list(caller, 's')).toMatchObject([{ uri }]);
      await resources.read(caller, 's', uri);
      await resources.getPrompt(caller, 's', 'p');
      await resources.complete(caller, 's', {
        ref: { type: 'ref/prompt', name: 'p' },
        argument: { name: 'a', value: '' },
      });
      await resources.watch(caller, 's', uri, () => {}, watching.signal);
      expect(
        (await tenant.as('agent', user).post('/tools/s_read_resource/call').send({})).text,
      ).toContain(uri);
      expect(new Set(server.requests.slice(before).map(sessionOf))).toEqual(new Set([session]));
    }
  });

  it('follows a change of sessionScope at once', async () => {
    const { tenant, where, ended } = await scene({}, { sessionScope: 'Shared' });
    const shared = await where('ada');
    expect(await where('bo')).toBe(shared);
    await tenant.admin.patch('/mcp-servers/s').send({ sessionScope: 'User' }).expect(200);
    expect(new Set([shared, await where('ada'), await where('bo')]).size).toBe(3);
    await expect.poll(ended).toEqual([shared]);
    await tenant.admin.patch('/mcp-servers/s').send({ sessionScope: 'Team' }).expect(400);
  });

  it("shares one user's Retry-After with the others", async () => {
    const { server, call } = await scene();
    server.failWith(429, { on: 'tools/call', times: 1, headers: { 'retry-after': '60' } });
    expect((await call('ada')).body.code).toBe('server_busy');
    const sent = server.requests.length;
    expect((await call('bo')).body.code).toBe('server_busy');
    expect(server.requests).toHaveLength(sent);
  });

  it.each([
    [400, {}],
    [503, {}],
    [429, { 'retry-after': '60' }],
  ])(
    'goes on in the sessions that it has when it refuses another with %i',
    async (status, headers) => {
      const { server, call, where } = await scene();
      const ada = await where('ada');
      server.failWith(status, { on: 'initialize', headers });
      expect((await call('bo')).body.detail).toContain('sessionScope: "Shared"');
      expect(await where('ada')).toBe(ada);
    },
  );

  it("keeps a user's session when only discovery's has failed", async () => {
    const { server, tenant, where } = await scene();
    const ada = await where('ada');
    onNext(server, 'tools/list', (exchange) => exchange.respond(500));
    await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
    expect(await where('ada')).toBe(ada);
  });

  it('closes one that is idle, but not under a call', async () => {
    const { opened, open } = gate();
    const tools = [WHERE, { name: 'slow', handler: () => opened }];
    const host = await appWith({ sessionIdleTimeout: 200 });
    const { server, call, where, ended } = await scene({ tools }, {}, host);
    const slow = call('ada', 'slow').then(({ status }) => status);
    await expect.poll(() => server.calls).toHaveLength(1);
    const bo = await where('bo');
    await expect.poll(ended).toEqual([bo]);
    open('done');
    expect(await slow).toBe(200);
    await expect.poll(ended).toEqual([bo, sessionOf(server.calls[0])]);
  });

  it('closes the one idle longest at a limit, and refuses when all are busy', async () => {
    const { opened, open } = gate();
    const tools = [WHERE, { name: 'slow', handler: () => opened }];
    const host = await appWith({ maxUserSessionsPerServer: 2, maxUserSessions: 3 });
    const quiet = await scene({}, {}, host);
    const { server, call, where, ended } = await scene({ tools }, {}, host);
    const oldest = await quiet.where('dee');
    const [ada, bo] = [await where('ada'), await where('bo'), await where('ada')];
    await where('cy');
    await expect.poll(ended).toEqual([bo]);

    await quiet.where('eve');
    await expect.poll(ended).toEqual([bo, ada]);
    expect(await quiet.where('dee')).toBe(oldest);

    const slow = Promise.all([call('cy', 'slow'), call('ada', 'slow')]);
    await expect.poll(() => server.calls.filter(({ name }) => name === 'slow')).toHaveLength(2);
    expect((await call('bo').expect(503)).text).toContain('maxUserSessionsPerServer');
    open('done');
    expect(await slow).toMatchObject([{ status: 200 }, { status: 200 }]);
  });
});

describe('a server that keeps no sessions', () => {
  it.each([{ era: 'modern' }, { sessions: false }])(
    'costs nothing per user: %j',
    async (script) => {
      const resources = [{ uri: 'file:///a', text: 'a' }];
      const { server, tenant, where } = await scene({ ...script, resources });
      const before = server.requests.length;
      const users = ['ada', 'bo', 'cy'];
      await Promise.all(users.map(where));
      expect(server.requests).toHaveLength(before + users.length);
      for (const user of users)
        await app.get(McpResourcesService).list(tenant.caller('agent', user), 's');
      expect(received(server, 'resources/list')).toHaveLength(1);
    },
  );

  it('gives each user a session once it is replaced by one that does', async () => {
    const { server, where } = await scene({ sessions: false });
    await where('ada');
    Object.assign(server['script'], { sessions: true });
    await server.restart();
    const [ada, bo] = await Promise.all(['ada', 'bo'].map(where));
    expect(ada).not.toBe(bo);
    expect(await where('ada')).toBe(ada);
  });
});

it('reads a definition stored without sessionScope, and keeps what is bound to it', async () => {
  const { tenant, where } = await scene();
  const [row] = await app.sql(
    `WITH old AS (UPDATE mcp.server_definitions SET definition = definition - '{sessionScope,access,userHeaders,capturePayloads,approvers,oauthIssuer,oauthAuthorizationEndpoint,oauthTokenEndpoint,oauthResource,forwardMeta}'::text[]
       WHERE tenant_id = $1 RETURNING id, definition, connection_id) SELECT * FROM old`,
    [tenant.id],
  );
  const unbound = /^(description|requiresApproval|pinTools|allowedTools|blockedTools|enabled)$/;
  const bound = Object.entries(row.definition).filter(([field]) => !unbound.test(field));
  const reach = contentHash([row.id, Object.fromEntries(bound)]);

  for (const edit of [{}, { description: 'New' }, { sessionScope: 'Shared' }]) {
    await tenant.admin.patch('/mcp-servers/s').send(edit).expect(200);
    const stored = await app.get(McpServerRepository).find(tenant.id, 's');
    expect(stored.definition.sessionScope).toBe(edit.sessionScope ?? 'User');
    expect([destinationOf(stored), stored.connectionId]).toEqual([reach, row.connection_id]);
    expect((await where('ada')) === (await where('bo'))).toBe('sessionScope' in edit);
  }
});

it.each(['User', 'Shared'])('exports and imports sessionScope %s', async (sessionScope) => {
  const { tenant } = await scene({}, { sessionScope });
  const files = app.get(McpConfigFilesService);
  const file = await files.export(tenant.caller());
  // The default is left out, so a file that names no scope gives each user a session.
  expect('sessionScope' in file.mcpServers.s.mcpCatalog).toBe(sessionScope === 'Shared');
  const other = app.tenant();
  await files.import(other.caller(), JSON.stringify(file));
  expect((await other.admin.get('/mcp-servers/s')).body.sessionScope).toBe(sessionScope);
});
