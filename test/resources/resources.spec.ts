import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpResourcesService } from '../../src';
import type { ScriptedMcpServer } from '../../src/testing';
import { type TestApp, startApp, startServer } from '../support/app';
import { startEverything } from '../support/everything';

let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    maxResourceBytesPerResource: 60,
    maxResourceBytesTotal: 100,
    maxCallsInFlightPerServer: 4,
    maxQueuedCallsPerServer: 1,
  });
});
afterAll(() => app.close());

const guide = { uri: 'doc://guide', mimeType: 'text/plain', text: 'Read me.' };
const users = { uriTemplate: 'db://users/{id}', handler: ({ uri }: any) => `Row ${uri}` };

async function setUp(script: Parameters<typeof startServer>[0] = {}, fields = {}, host = app) {
  const server = await startServer({ resources: [guide], resourceTemplates: [users], ...script });
  const tenant = host.tenant();
  await tenant.register('docs', server, fields);
  const agent = tenant.as('agent');
  const read = (uri: string) => agent.get('/mcp-servers/docs/resources/read').query({ uri });
  const list = async () => (await agent.get('/mcp-servers/docs/resources').expect(200)).body;
  return { server, tenant, agent, read, list };
}

const count = (server: ScriptedMcpServer, method: string) =>
  server.requests.filter(({ message }) => message?.method === method).length;

describe.each(['legacy', 'modern'] as const)('in the %s era', (era) => {
  it('lists resources and templates, and reads only those', async () => {
    const { server, read, list } = await setUp({ era });
    expect(await list()).toEqual([
      { uri: 'doc://guide', name: 'doc://guide', mimeType: 'text/plain' },
      { uriTemplate: 'db://users/{id}', name: 'db://users/{id}' },
    ]);
    expect((await read('doc://guide').expect(200)).body.contents).toEqual([guide]);
    expect((await read('db://users/7').expect(200)).body.contents[0].text).toBe('Row db://users/7');
    expect(count(server, 'resources/list')).toBe(1);

    for (const uri of ['doc://other', 'db://users/7/keys', 'db://users/..'])
      await read(uri).expect(404);
    expect(count(server, 'resources/read')).toBe(2);
  });

  it('follows list_changed', async () => {
    const resources = [guide];
    const { server, list } = await setUp({ era, resources, listChanged: true });
    expect(await list()).toHaveLength(2);
    resources.pop();
    await expect.poll(() => server.listeners).toBe(era === 'legacy' ? 2 : 1);
    server.notify('notifications/resources/list_changed');
    await expect.poll(list).toHaveLength(1);
  });
});

it('lists again for an unknown URI, but not for each of a flood', async () => {
  // The other app's queues are too short for a flood.
  const host = await startApp();
  onTestFinished(() => host.close());
  const resources = [guide];
  const { server, read, list } = await setUp({ resources }, {}, host);
  await list();
  resources.push({ ...guide, uri: 'doc://new' });
  await read('doc://new').expect(200);
  await Promise.all(Array.from({ length: 30 }, (_, at) => read(`doc://${at}`).expect(404)));
  expect(count(server, 'resources/list')).toBeLessThan(10);
});

it('leaves out malformed items and fields, and refuses malformed contents', async () => {
  const resources: any = [
    null,
    { uri: 7 },
    { uri: 'doc://odd', title: 7, handler: () => ({ contents: [1] }) },
  ];
  const { read, list } = await setUp({ resources, resourceTemplates: [] });
  expect(await list()).toEqual([{ uri: 'doc://odd', name: 'doc://odd' }]);
  await read('doc://odd').expect(502);
});

it('keeps tools and templates working when resources/list fails', async () => {
  const fail = () => Promise.reject(new Error('No list today'));
  const { tenant, agent, read } = await setUp({ methods: { 'resources/list': fail } });
  await agent.get('/mcp-servers/docs/resources').expect(502);
  await read('doc://guide').expect(502);
  await read('db://users/7').expect(200);
  await tenant.call('docs_echo', { message: 'hi' }).expect(200);
});

it('reads nothing from a disabled server, for a reader or for another tenant', async () => {
  const { server, tenant, agent, read, list } = await setUp();
  await list();
  await tenant.as('reader').get('/mcp-servers/docs/resources').expect(403);
  await app.tenant().admin.get('/mcp-servers/docs/resources').expect(404);
  await agent.get('/mcp-servers/docs/resources/read').expect(400);

  await tenant.admin.patch('/mcp-servers/docs').send({ enabled: false }).expect(200);
  expect((await read('doc://guide').expect(409)).body.code).toBe('server_disabled');
  await agent.get('/mcp-servers/docs/resources').expect(409);
  const { body } = await agent.post('/context').send({ mcpResourceUris: ['docs:doc://guide'] });
  expect(body).toMatchObject({ text: '', resources: [{ error: { code: 'server_disabled' } }] });
  expect(count(server, 'resources/read')).toBe(0);
});

it('bounds the reads in flight, and drops a waiting one when its server is disabled', async () => {
  let release!: (text: string) => void;
  const held = new Promise<string>((resolve) => (release = resolve));
  const { server, tenant, read } = await setUp({
    resources: [{ uri: 'doc://slow', handler: () => held }],
  });
  const statuses = Array.from({ length: 6 }, () => read('doc://slow').then(({ status }) => status));
  expect(await Promise.race(statuses)).toBe(429);
  await expect.poll(() => count(server, 'resources/read')).toBe(4);
  await tenant.admin.patch('/mcp-servers/docs').send({ enabled: false }).expect(200);
  release('Done');
  expect((await Promise.all(statuses)).sort((a, b) => a - b)).toEqual([
    200, 200, 200, 200, 409, 429,
  ]);
});

it('builds a context that says what was trimmed, skipped or failed', async () => {
  const logo = { uri: 'doc://logo', mimeType: 'image/png', blob: 'AAAA' };
  const long = { uri: 'doc://long', text: '日'.repeat(50) };
  const { agent } = await setUp({ resources: [guide, logo, long] });
  const context = (...mcpResourceUris: unknown[]) =>
    agent.post('/context').send({ mcpResourceUris });

  const { body } = await context(
    ' docs: doc://logo',
    'docs:doc://logo',
    'gone:doc://guide',
    'docs:doc://long',
    'docs:doc://guide',
  ).expect(200);
  expect(body.resources).toEqual([
    { uri: 'docs:doc://logo', bytes: 47, truncated: false, skipped: false },
    {
      uri: 'gone:doc://guide',
      bytes: 0,
      truncated: false,
      skipped: true,
      error: expect.objectContaining({ code: 'not_found' }),
    },
    { uri: 'docs:doc://long', bytes: 51, truncated: true, skipped: false },
    { uri: 'docs:doc://guide', bytes: 0, truncated: false, skipped: true },
  ]);
  expect(body.text).toContain('\n[Binary content, not shown: image/png, 3 bytes]\n');
  expect(body.text).toContain(`truncated="true">\n${'日'.repeat(17)}\n</untrusted-resource-`);

  await context('no colon').expect(400);
  await context(...Array.from({ length: 101 }, (_, at) => `docs:db://users/${at}`)).expect(400);
});

it('offers read_resource under the same approval and log', async () => {
  const { server, tenant } = await setUp({}, { requiresApproval: true });
  const call = () => tenant.call('docs_read_resource', { uri: 'doc://guide' });
  const { approval } = (await call().expect(202)).body;
  expect(count(server, 'resources/read')).toBe(0);
  await tenant.admin.post(`/approvals/${approval.id}/decide`).send({ approved: true }).expect(200);
  expect((await call().expect(200)).body.result).toEqual({
    content: [{ type: 'text', text: 'Read me.' }],
  });
  const { items } = (await tenant.admin.get('/calls')).body;
  expect(items).toMatchObject([{ tool: 'docs_read_resource', outcome: 'ok' }]);
});

it('tells a model what it can read', async () => {
  const { tenant } = await setUp({ tools: [] });
  const resultOf = async (args: object) =>
    (await tenant.call('docs_read_resource', args)).body.result;
  expect(JSON.parse((await resultOf({})).content[0].text)).toMatchObject([
    { uri: 'doc://guide' },
    { uriTemplate: 'db://users/{id}' },
  ]);
  expect(await resultOf({ uri: 'doc://other' })).toMatchObject({ isError: true });
});

it('watches a resource that may be read, and passes on progress', async () => {
  const slow = {
    uri: 'doc://slow',
    handler: (_: unknown, { progress }: any) => (progress(1), 'Done'),
  };
  const { server, tenant } = await setUp({
    resources: [slow],
    capabilities: { resources: { subscribe: true } },
    methods: { 'resources/subscribe': () => ({}), 'resources/unsubscribe': () => ({}) },
  });
  const resources = app.get(McpResourcesService);
  const seen: unknown[] = [];
  await resources.read(tenant.caller(), 'docs', slow.uri, {
    onProgress: ({ progress }) => seen.push(progress),
  });

  const watching = new AbortController();
  const onEnd = () => seen.push('ended');
  const watch = (uri: string) =>
    resources.watch(tenant.caller(), 'docs', uri, () => seen.push(uri), watching.signal, onEnd);
  await expect(watch('doc://other')).rejects.toMatchObject({ code: 'not_found' });
  await watch(slow.uri);
  await expect.poll(() => server.listeners).toBe(1);
  server.notify('notifications/resources/updated', { uri: slow.uri });
  await expect.poll(() => seen).toEqual([1, slow.uri]);
  await tenant.admin.delete('/mcp-servers/docs').expect(204);
  await expect.poll(() => seen).toEqual([1, slow.uri, 'ended']);
  watching.abort();
});

it("reads the reference server's resources, templates and prompts", async () => {
  const everything = await startEverything();
  onTestFinished(() => everything.stop());
  const tenant = app.tenant();
  await tenant.register('all', everything);
  const [resources, caller] = [app.get(McpResourcesService), tenant.caller('agent')];

  const listed = await resources.list(caller, 'all');
  expect(new Set(listed.map((item) => 'uri' in item))).toEqual(new Set([true, false]));
  for (const item of listed) {
    const uri = 'uri' in item ? item.uri : item.uriTemplate.replace(/\{\w+\}/, '1');
    expect((await resources.read(caller, 'all', uri)).contents).toMatchObject([{ uri }]);
  }
  const { messages } = await resources.getPrompt(caller, 'all', 'args-prompt', { city: 'Oslo' });
  expect(JSON.stringify(messages)).toContain('Oslo');
});
