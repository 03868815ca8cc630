import supertest from 'supertest';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { McpResourcesService } from '../../src';
import { callerHeaders } from '../../src/testing';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';

let app: TestApp;
let tenant: TestTenant;
let server;
beforeAll(async () => void (app = await startApp()));
beforeEach(async () => {
  tenant = app.tenant();
  server = await startServer({
    resources: ['a', 'b'].map((name) => ({ uri: `doc://${name}`, text: `text ${name}` })),
    prompts: [{ name: 'greet' }],
  });
  await tenant.register('s', server);
});
afterAll(() => app.close());

const deny = (rule) =>
  tenant.admin
    .post('/approval-rules')
    .send({ effect: 'deny', ...rule })
    .expect(200);
const read = (name, userId?) =>
  tenant
    .as('agent', userId)
    .get('/mcp-servers/s/resources/read')
    .query({ uri: `doc://${name}` });
const prompt = (args = {}) =>
  tenant.as('agent').post('/mcp-servers/s/prompts/greet').send({ arguments: args });

it('denies everything of a server that a rule denies', async () => {
  await deny({ server: 'S', reason: 'Under review' });
  const sent = server.requests.length;
  const agent = tenant.as('agent');
  for (const request of [
    read('a'),
    prompt(),
    agent.get('/mcp-servers/s/resources'),
    agent.get('/mcp-servers/s/prompts'),
  ]) {
    expect((await request.expect(403)).body).toMatchObject({
      code: 'call_denied',
      detail: expect.stringContaining('Under review'),
    });
  }
  const context = await agent
    .post('/context')
    .send({ mcpResourceUris: ['s:doc://a'] })
    .expect(200);
  expect(context.body).toMatchObject({ text: '', resources: [{ error: { code: 'call_denied' } }] });

  const [resources, caller] = [app.get(McpResourcesService), tenant.caller('agent')];
  const completion = {
    ref: { type: 'ref/prompt', name: 'greet' },
    argument: { name: 'a', value: '' },
  };
  const denied = { code: 'call_denied' };
  await expect(resources.complete(caller, 's', completion)).rejects.toMatchObject(denied);
  await expect(
    resources.watch(caller, 's', 'doc://a', () => {}, AbortSignal.timeout(5000)),
  ).rejects.toMatchObject(denied);
  expect(server.requests).toHaveLength(sent);
});

it("keeps to the rule's user and conditions", async () => {
  await deny({ server: 's', userId: 'eve' });
  await deny({ server: 's', conditions: [{ path: 'uri', equals: 'doc://b' }] });
  await read('a', 'eve').expect(403);
  await read('a').expect(200);
  await read('b').expect(403);
  await prompt().expect(200);
});

it('denies what a rule leaves in doubt, since nobody can be asked', async () => {
  await deny({ server: 's', conditions: [{ path: 'amount', min: 100 }] });
  await prompt({ amount: '500' }).expect(403);
  await prompt({ Amount: '500' }).expect(403);
  await prompt({ name: 'Ann' }).expect(200);
});

it('denies a direct read of what the read_resource tool may not read', async () => {
  await deny({ tool: 's_read_resource' });
  await read('a').expect(403);
  await prompt().expect(200);
});

it('leaves reads to go on under an ask rule, or a rule for another tool', async () => {
  await deny({ tool: 's_echo' });
  await deny({ server: 's', effect: 'ask' });
  await read('a').expect(200);
});

it('says when a server has more resources than can be listed', async () => {
  const listed = await tenant.as('agent').get('/mcp-servers/s/resources').expect(200);
  expect(listed.headers['x-list-incomplete']).toBeUndefined();

  const page = { resources: [{ uri: 'doc://a' }], nextCursor: 'again' };
  const endless = await startServer({ resources: [], methods: { 'resources/list': () => page } });
  await tenant.register('endless', endless);
  await tenant
    .as('agent')
    .get('/mcp-servers/endless/resources')
    .expect('x-list-incomplete', 'true');
  expect((await tenant.call('endless_read_resource')).text).toContain('This list is incomplete');
  const { body } = await supertest(app.url)
    .post('/mcp/gateway')
    .set(callerHeaders(tenant.caller('agent')))
    .send({ jsonrpc: '2.0', id: 1, method: 'resources/list' });
  expect(body.result._meta).toEqual({ 'nestjs-mcp-catalog/incomplete': ['endless'] });
});
