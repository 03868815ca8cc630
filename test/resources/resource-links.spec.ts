import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { McpResourcesService, McpToolsService } from '../../src';
import { MAX_LINKS_PER_USER } from '../../src/remote/resources/given-links';
import { GivenLinksRepository } from '../../src/remote/resources/given-links.repository';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { type Cluster, ERAS, connect, startCluster } from '../support/gateway';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.close());

const link = (uri: string) => ({ type: 'resource_link', uri, name: 'Report' });

async function setUp(own?) {
  const server = await startServer({
    resources: [],
    tools: [{ name: 'export', handler: ({ uris }: any) => ({ content: uris.map(link) }) }],
    prompts: [
      { name: 'p', handler: () => ({ messages: [{ role: 'user', content: link('out://p') }] }) },
    ],
    methods: { 'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'Rows' }] }) },
  });
  const { app, replicas } = own ? { app: own, replicas: [own] } : cluster;
  const tenant = app.tenant();
  await (own ? tenant.register('s', server) : cluster.register(tenant, 's', server));
  const caller = tenant.caller();
  const give = (...uris: string[]) => app.get(McpToolsService).call(caller, 's_export', { uris });
  /** `"Rows"`, or the code of the error. */
  const read = (uri: string, changes = {}, replica = replicas.at(-1)!) =>
    replica
      .get(McpResourcesService)
      .read({ ...caller, ...changes }, 's', uri)
      .then(
        ({ contents }: any) => contents[0].text,
        ({ code }) => code,
      );
  return { app, server, tenant, caller, give, read };
}

it('a link can be read on any replica, by the user who got it and nobody else', async () => {
  const { app, caller, give, read } = await setUp();
  expect(await read('out://1')).toBe('not_found');
  await give('out://1');
  expect(await read('out://1')).toBe('Rows');
  expect(await read('out://2')).toBe('not_found');
  expect(await read('out://1', { userId: 'other' })).toBe('not_found');
  expect(await (await setUp()).read('out://1')).toBe('not_found');

  await app.get(McpResourcesService).getPrompt(caller, 's', 'p');
  expect(await read('out://p')).toBe('Rows');
});

it.runIf(POSTGRES_URL)('a link outlives the replica that gave it, for a day', async () => {
  const { options, drop } = await createDatabase();
  onTestFinished(drop);
  const first = await startApp({ database: options });
  const { give, read } = await setUp(first);
  await give('out://1', 'out://1');
  await give('out://2');
  await first.close();
  const next = await startApp({ database: options });
  onTestFinished(next.close);

  const answers = await Promise.all([1, 2, 3].map((id) => read(`out://${id}`, {}, next)));
  expect(answers).toEqual(['Rows', 'Rows', 'not_found']);
  await next.sql('UPDATE mcp.given_links SET expires_at = now()');
  expect(await read('out://1', {}, next)).toBe('not_found');
  await next.get(GivenLinksRepository).deleteExpired();
  expect(await next.sql('SELECT FROM mcp.given_links')).toEqual([]);
});

it('a link gets past neither a toolset nor a deny rule', async () => {
  const { app, tenant, give, read } = await setUp();
  await give('out://1');
  await tenant.admin
    .put('/toolsets/narrow')
    .send({ tools: ['s_export'] })
    .expect(200);
  expect(await read('out://1', { toolset: 'narrow' }, app)).toBe('not_found');
  const rule = { effect: 'deny', server: 's', conditions: [{ path: 'uri', equals: 'out://1' }] };
  await tenant.admin.post('/approval-rules').send(rule).expect(200);
  await tenant.admin.get('/mcp-servers/s/resources/read').query({ uri: 'out://1' }).expect(403);
});

it('the oldest link makes room', async () => {
  const { app, give, read } = await setUp();
  await give(...Array.from({ length: MAX_LINKS_PER_USER }, (_, index) => `out://${index}`));
  await give('out://new');
  const uris = ['out://0', 'out://1', 'out://new'];
  const answers = await Promise.all(uris.map((uri) => read(uri, {}, app)));
  expect(answers).toEqual(['not_found', 'Rows', 'Rows']);
});

it.each(ERAS)("the gateway's %s client can follow a link", async (era) => {
  const { caller } = await setUp();
  const { sdk } = await connect(era, cluster.url, caller);
  const { content } = await sdk.callTool({ name: 's_export', arguments: { uris: ['out://1'] } });
  const { contents } = await sdk.readResource({ uri: content[0].uri });
  expect(contents).toEqual([{ uri: 'mcp://s/out://1', text: 'Rows' }]);
});

it('the gateway reads a web link from the server that gave it', async () => {
  const { caller, give } = await setUp();
  const uri = 'https://files.test/report';
  const { sdk } = await connect('modern', cluster.url, caller);
  await expect(sdk.readResource({ uri })).rejects.toThrow('There is no resource');
  await give(uri);
  expect((await sdk.readResource({ uri })).contents).toEqual([{ uri, text: 'Rows' }]);
  const other = await connect('modern', cluster.url, { ...caller, userId: 'other' });
  await expect(other.sdk.readResource({ uri })).rejects.toThrow('There is no resource');
});
