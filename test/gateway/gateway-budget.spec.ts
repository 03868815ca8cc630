import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { type Cluster, ERAS, connect, initialize, startCluster, textOf } from '../support/gateway';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster({ gatewayMaxOutputBytes: 1000 })));
afterAll(() => cluster.close());

const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
const tools = [
  {
    name: 'text',
    handler: ({ size }) => ({ content: [{ type: 'text', text: 'x'.repeat(size) }, IMAGE] }),
  },
  {
    name: 'rows',
    outputSchema: { type: 'object', properties: { rows: { type: 'string' } }, required: ['rows'] },
    handler: ({ size }) => ({
      content: [{ type: 'text', text: 'See the data.' }],
      structuredContent: { rows: 'y'.repeat(size) },
    }),
  },
];

async function client(era, query = '') {
  const tenant = cluster.app.tenant();
  await cluster.register(tenant, 'a', await startServer({ tools }));
  return connect(era, cluster.url + query, tenant.caller('agent'));
}

describe.each(ERAS)('a %s client', (era) => {
  it.each([
    ['', 1000],
    ['?maxOutputBytes=10', 10],
    ['?maxOutputBytes=9999999', 1000],
  ])('at "%s" gets %i bytes of a long result, and the note', async (query, bytes) => {
    const { call } = await client(era, query);
    const note = `[The output was cut: this is the first ${bytes} of 5000000 bytes.]`;
    expect((await call('a_text', { size: 5_000_000 })).content).toEqual([
      { type: 'text', text: `${'x'.repeat(bytes)}\n\n${note}` },
      IMAGE,
    ]);
  });

  it('gets structured content whole or as text, and does not refuse it over a schema', async () => {
    const { call, toolNames } = await client(era);
    await toolNames();
    expect((await call('a_rows', { size: 2 })).structuredContent).toEqual({ rows: 'yy' });
    const large = await call('a_rows', { size: 5000 });
    expect([large.structuredContent, large.isError]).toEqual([undefined, undefined]);
    expect(textOf(large)).toMatch(/^See the data.\n\n{"rows":"y+\n\n\[The output was cut/);
  });
});

it.each(['0', '1.5', 'lots', ''])('refuses maxOutputBytes=%s', async (value) => {
  const { text } = await initialize(
    `${cluster.url}?maxOutputBytes=${value}`,
    cluster.app.tenant().caller(),
  ).expect(400);
  expect(text).toContain('maxOutputBytes');
});
