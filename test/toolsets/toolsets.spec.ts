import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { McpToolsService } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';
import { createDatabase } from '../support/database';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

const support = { tools: ['crm_get_*', 'crm_read_*'], mcpResourceUris: ['crm:doc://faq'] };
const namesOf = (items: { name: string }[]) => items.map(({ name }) => name);

async function setUp(fields = {}) {
  const server = await startServer({
    tools: [{ name: 'get_user' }, { name: 'get_order' }, { name: 'delete_user' }],
    resources: [
      { uri: 'doc://faq', text: 'Answers' },
      { uri: 'doc://pay', text: 'Salaries' },
    ],
    resourceTemplates: [{ uriTemplate: 'db://{id}' }],
    prompts: [{ name: 'greet' }],
  });
  const tenant = app.tenant();
  await tenant.register('crm', server, fields);
  await tenant.admin.put('/toolsets/support').send(support).expect(200);
  const caller = { ...tenant.caller('admin', 'bot'), toolset: 'support' };
  return { server, tenant, caller, confined: app.api(caller) };
}

it('stores, replaces and deletes a toolset, with an audit trail', async () => {
  const tenant = app.tenant();
  const put = (body: object) => tenant.admin.put('/toolsets/a').send(body);
  const { body } = await put({ tools: [' x_y ', 'x_y'] }).expect(200);
  expect(body).toMatchObject({ name: 'a', description: '', tools: ['x_y'], mcpResourceUris: [] });
  await put(body).expect(200, body);
  await tenant.as('reader').get('/toolsets').expect(200, [body]);
  await app.tenant().admin.get('/toolsets/a').expect(404);
  await tenant.as('operator').put('/toolsets/a').send({}).expect(403);

  await put({ tools: ['x_*'] }).expect(200);
  expect((await tenant.admin.get('/toolsets/a')).body.tools).toEqual(['x_*']);
  await tenant.admin.delete('/toolsets/a').expect(204);
  await tenant.admin.delete('/toolsets/a').expect(404);
  expect((await tenant.admin.get('/audit')).body.items).toMatchObject([
    { action: 'toolset.deleted', target: 'a', userId: 'admin' },
    {
      action: 'toolset.updated',
      details: { before: { tools: ['x_y'] }, after: { tools: ['x_*'] } },
    },
    { action: 'toolset.created' },
  ]);
});

it('honours If-Match and If-None-Match', async () => {
  const { id, admin } = app.tenant();
  const put = (header: string, value: string, description = '') =>
    admin.put('/toolsets/a').set(header, value).send({ description });
  await put('if-match', '*').expect(412);
  const { headers, body } = await put('if-none-match', '*').expect(200);
  expect(headers.etag).toBe(`"${body.version}"`);
  await put('if-none-match', '*', 'Another').expect(412);
  await admin.get('/toolsets/a').expect('etag', headers.etag).expect(200, body);

  const rivals = await Promise.all(['x', 'y'].map((text) => put('if-match', headers.etag, text)));
  expect(rivals.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412]);
  await admin.delete('/toolsets/a').set('if-match', headers.etag).expect(412);

  // As after the clock was set back.
  await app.sql(`UPDATE mcp.toolsets SET updated_at = '2100-01-01Z' WHERE tenant_id = $1`, [id]);
  const last = await put('if-match', '*', 'Last').expect(200);
  expect(last.body.version).toBe(Date.parse('2100-01-01') + 1);
  await admin.delete('/toolsets/a').set('if-match', last.headers.etag).expect(204);
});

it('names every invalid field', async () => {
  const { admin } = app.tenant();
  const { body } = await admin
    .put('/toolsets/a')
    .send({ tools: ['a.b'], mcpResourceUris: 'x', tool: [] })
    .expect(400);
  expect(body.errors.map(({ field }: any) => field)).toEqual(['tool', 'tools', 'mcpResourceUris']);
  await admin.put('/toolsets/a%00').send({}).expect(400);
  await admin
    .put('/toolsets/a')
    .send({ tools: Array(334).fill('*a*') })
    .expect(400);
});

it('resolves to tools and context, or refuses with the names that are missing', async () => {
  const agent = (await setUp()).tenant.as('agent');
  const { body } = await agent.post('/toolsets/support/resolve').expect(200);
  expect(namesOf(body.tools)).toEqual(['crm_get_user', 'crm_get_order', 'crm_read_resource']);
  expect(body.context.text).toContain('\nAnswers\n');

  const inline = (...tools: string[]) => agent.post('/toolsets/resolve').send({ tools });
  await inline('other_*').expect(200, { tools: [], context: { text: '', resources: [] } });
  expect((await inline('crm_get_user', 'crm_gone', 'x_y').expect(409)).body).toMatchObject({
    code: 'tools_not_registered',
    detail: expect.stringContaining('crm_gone, x_y.'),
  });
});

it('keeps a call inside the toolset that it goes through', async () => {
  const { server, tenant } = await setUp();
  const call = (tool: string, toolset: unknown) =>
    tenant.as('agent').post(`/tools/${tool}/call`).send({ toolset });
  await call('crm_get_user', 'support').expect(200);
  await call('crm_delete_user', 'support').expect(404);
  await call('crm_delete_user', { tools: ['crm_get_user'] }).expect(404);
  await call('crm_delete_user', {}).expect(404);
  for (const unknown of ['other', '']) await call('crm_delete_user', unknown).expect(404);
  await call('crm_delete_user', null).expect(400);
  expect(namesOf(server.calls)).toEqual(['get_user']);
});

it("confines a caller's tools, searches and toolsets", async () => {
  const { server, tenant, confined } = await setUp();
  await tenant.admin
    .put('/toolsets/all')
    .send({ tools: ['*'] })
    .expect(200);
  expect(await tenant.toolNames()).toHaveLength(4);
  const listed = async (path: string) => namesOf((await confined.get(path).expect(200)).body);
  expect(await listed('/tools')).toEqual(['crm_get_user', 'crm_get_order', 'crm_read_resource']);
  expect(await listed('/tools?q=crm_delete_user')).not.toContain('crm_delete_user');
  expect(await listed('/toolsets')).toEqual(['support']);

  for (const toolset of [undefined, 'all', { tools: ['*'] }]) {
    await confined.post('/tools/crm_delete_user/call').send({ toolset }).expect(404);
  }
  await confined
    .post('/toolsets/resolve')
    .send({ tools: ['crm_delete_user'] })
    .expect(409);
  await confined
    .put('/toolsets/support')
    .send({ tools: ['*'] })
    .expect(403);
  expect(server.calls).toEqual([]);
});

it("confines a caller's resources, context and prompts", async () => {
  const { confined } = await setUp();
  expect(namesOf((await confined.get('/mcp-servers/crm/resources')).body)).toEqual(['doc://faq']);
  const read = (uri: string) => confined.get('/mcp-servers/crm/resources/read').query({ uri });
  await read('doc://faq').expect(200);
  for (const uri of ['doc://pay', 'db://1']) await read(uri).expect(404);
  await confined.get('/mcp-servers/crm/prompts').expect(200, []);
  await confined.post('/mcp-servers/crm/prompts/greet').send({}).expect(404);

  const both = { mcpResourceUris: ['crm:doc://pay', 'crm:doc://faq'] };
  for (const path of ['/context', '/toolsets/resolve']) {
    const { text } = await confined.post(path).send(both).expect(200);
    expect(text).toContain('Answers');
    expect(text).not.toContain('Salaries');
  }
});

it('answers a confined caller alike for a server that is working, disabled or unknown', async () => {
  const { server, tenant, confined } = await setUp();
  await tenant.register('on', server);
  await tenant.register('off', server, { enabled: false });
  const answersAbout = async (name: string) => {
    const path = `/mcp-servers/${name}`;
    const answers = await Promise.all([
      confined.get(`${path}/resources`),
      confined.get(`${path}/resources/read?uri=doc://faq`),
      confined.get(`${path}/prompts`),
      confined.get(`${path}/oauth`),
      confined.post(`${path}/oauth/start`),
      confined.post(`${path}/prompts/greet`).send({}),
      confined.post('/context').send({ mcpResourceUris: [`${name}:doc://faq`] }),
    ]);
    return answers.map(({ status, body }) => [status, body.detail, body.resources?.[0].error]);
  };
  const unknown = await answersAbout('unknown');
  expect(await answersAbout('on')).toEqual(unknown);
  expect(await answersAbout('off')).toEqual(unknown);
});

it('opens all resources to read_resource only if the toolset names that tool in full', async () => {
  const { tenant, confined } = await setUp();
  const named = { tools: ['crm_read_resource'] };
  const read = async (uri?: string, toolset?: object) =>
    (
      await confined
        .post('/tools/crm_read_resource/call')
        .send({ arguments: { uri }, toolset })
        .expect(200)
    ).text;
  expect(await read('doc://faq')).toContain('Answers');
  expect(await read()).not.toContain('doc://pay');
  expect(await read('doc://pay')).toContain('"isError":true');
  expect(await read('doc://pay', named)).toContain('"isError":true');

  await tenant.admin.put('/toolsets/support').send(named).expect(200);
  expect(await read('doc://pay')).toContain('Salaries');
  await confined.get('/mcp-servers/crm/resources/read?uri=doc://pay').expect(404);
});

it('leaves a caller nothing once its toolset is deleted, even a call that was waiting', async () => {
  const { server, tenant, caller, confined } = await setUp({ requiresApproval: true });
  const waiting = app
    .get(McpToolsService)
    .call(caller, 'crm_get_user', {}, { waitForApproval: true })
    .catch((error: unknown) => error);
  const pending = async () => (await tenant.admin.get('/approvals')).body;
  await expect.poll(pending).toHaveLength(1);
  await tenant.admin.delete('/toolsets/support').expect(204);
  await tenant.admin.post(`/approvals/${(await pending())[0].id}/decide`).send({ approved: true });

  expect(await waiting).toMatchObject({ code: 'tool_not_found' });
  await confined.get('/tools').expect(200, []);
  await confined.get('/mcp-servers/crm/resources').expect(200, []);
  expect(server.calls).toEqual([]);
});

it.skipIf(!process.env.TEST_DATABASE_URL)('follows a change made on another replica', async () => {
  const database = await createDatabase();
  const options = { database: database.options, tools: [{ name: 'now', handler: () => 'noon' }] };
  const [one, two] = [await startApp(options), await startApp(options)];
  onTestFinished(() => Promise.all([one.close(), two.close()]).then(database.drop));
  const listed = async () => namesOf((await two.api({ toolset: 'clock' }).get('/tools')).body);
  expect(await listed()).toEqual([]);
  await one
    .api({})
    .put('/toolsets/clock')
    .send({ tools: ['now'] })
    .expect(200);
  await expect.poll(listed).toEqual(['now']);
});
