import { afterAll, beforeAll, expect, it } from 'vitest';
import { type TestApp, startApp } from './support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp({ enabled: false })));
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
