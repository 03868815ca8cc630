import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { type Cluster, connect, startCluster, textOf } from '../support/gateway';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.close());

const names = (count: number) => Array.from({ length: count }, (_, index) => `p${index}`);

it('lists and checks a large schema, and keeps a tool with a ruinous one callable', async () => {
  const properties = Object.fromEntries(names(400).map((name) => [name, { type: 'string' }]));
  const large = { type: 'object', properties };
  const ruinous = { type: 'object', dependencies: { a: names(1000) } };
  const tools = [
    { name: 'large', inputSchema: large, outputSchema: large },
    { name: 'ruinous', inputSchema: ruinous, outputSchema: ruinous },
  ];
  const tenant = cluster.app.tenant();
  await cluster.register(tenant, 'a', await startServer({ tools }));
  const { sdk, call } = await connect('legacy', `${cluster.url}/servers/a`, tenant.caller('agent'));

  const listed = (await sdk.listTools()).tools;
  expect(listed.map(({ outputSchema }) => outputSchema)).toEqual([large, undefined]);
  expect(textOf(await call('large', { p399: [] }))).toContain('arguments.p399 must be string');
  expect(textOf(await call('ruinous'))).toBe('{}');
});
