import { afterAll, beforeAll, expect, it } from 'vitest';
import { type TestApp, startApp } from '../support/app';
import { newKey } from '../support/oauth';

let app: TestApp;
beforeAll(async () => void (app = await startApp({ enabled: false, encryptionKeys: [newKey()] })));
afterAll(() => app.close());

it.each([
  ['/mcp-servers/s', { endpoint: 'http://127.0.0.1:9/mcp' }],
  ['/toolsets/t', { tools: ['a'] }],
])('matches no ETag of a deleted %s with the one that takes its name', async (path, body) => {
  const { admin } = app.tenant();
  const save = (description) => admin.put(path).send({ ...body, description });
  const etags = [];
  for (let life = 0; life < 3; life++) {
    for (const description of ['one', 'two']) {
      const { etag } = (await save(description).expect(200)).headers;
      for (const old of etags) {
        await save('lost').set('if-match', old).expect(412);
        await admin.delete(path).set('if-match', old).expect(412);
      }
      etags.push(etag);
    }
    await admin.delete(path).set('if-match', etags.at(-1)).expect(204);
  }
});

it.each([
  ['post', '/mcp-servers/refresh', { name: 's' }, 'name'],
  ['post', '/toolsets/t/resolve', { tools: ['a'] }, 'tools'],
  ['delete', '/mcp-servers/s?dryRun=true', undefined, 'dryRun'],
  ['post', '/tools/a/call?toolset=t', {}, 'toolset'],
])('refuses what %s %s would ignore', async (method, path, body, field) => {
  const { body: problem } = await app.tenant().admin[method](path).send(body).expect(400);
  expect(problem.errors).toMatchObject([{ field }]);
});

it('changes a webhook only at the version that was read', async () => {
  const { admin } = app.tenant();
  const save = () =>
    admin.put('/webhooks/w').send({ url: 'http://127.0.0.1:9/', events: ['call.finished'] });
  const { etag } = (await save().set('if-none-match', '*').expect(200)).headers;
  await save().set('if-none-match', '*').expect(412);
  const rotate = () => admin.post('/webhooks/w/rotate-secret').set('if-match', etag);
  const { version } = (await rotate().expect(200)).body;
  await rotate().expect(412);
  await save().set('if-match', etag).expect(412);
  await admin.delete('/webhooks/w').set('if-match', etag).expect(412);
  await admin.delete('/webhooks/w').set('if-match', `"${version}"`).expect(204);
});

it('takes neither an empty toolset for none, nor an ETag in If-None-Match for none', async () => {
  const { admin } = app.tenant();
  await admin.get('/tools?toolset=').expect(404);
  await admin.put('/toolsets/t').set('if-none-match', '"1"').send({}).expect(400);
});

it("does not take an OAuth client's secret along to another origin unasked", async () => {
  const { admin, id } = app.tenant();
  const key = { oauthClientSecretConfigurationKey: `Tracon:McpSecrets:${id}:Client` };
  const definition = {
    endpoint: 'http://127.0.0.1:9/mcp',
    oauthEnabled: true,
    oauthClientId: 'app',
    ...key,
  };
  await admin.put('/mcp-servers/s').send(definition).expect(200);
  const patch = (fields) => admin.patch('/mcp-servers/s').send(fields);
  await patch({ endpoint: 'http://127.0.0.1:9/v2' }).expect(200);
  const moved = { endpoint: 'http://127.0.0.1:10/mcp' };
  expect((await patch(moved).expect(400)).body.errors).toMatchObject([
    { field: Object.keys(key)[0] },
  ]);
  await patch({ ...moved, ...key }).expect(200);
});
