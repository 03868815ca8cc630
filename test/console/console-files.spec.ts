import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PLATFORMS, type TestApp, startApp } from '../support/app';
import { buildConsole } from '../support/console';

const CONSOLE = '/v2/agents/mcp/console';

beforeAll(buildConsole);

describe.each(PLATFORMS)('the console under two prefixes on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => {
    app = await startApp(
      { routePrefix: 'agents/mcp', guards: [{ canActivate: () => false }] },
      { platform, configure: (nest) => nest.setGlobalPrefix('v2').enableVersioning() },
    );
  });
  afterAll(() => app.close());
  const get = (path: string) => supertest(app.url).get(path);

  it.each(['', '/', '?from=mail', '/?next=/a/b', '/index.html'])(
    'serves the page and its files to anyone at console%s',
    async (ending) => {
      const page = await get(CONSOLE + ending).expect(200);
      expect(page.headers).toMatchObject({
        'content-type': 'text/html; charset=utf-8',
        'cache-control': 'no-store',
        'content-security-policy': expect.stringMatching(/^default-src 'none'.*ancestors 'none'/),
      });
      expect(page.headers['content-security-policy']).not.toMatch(/unsafe|http|\*/);

      const links = [...page.text.matchAll(/(?:src|href)="(.*?)"/g)];
      const files = links.map(([, link]) => new URL(link!, app.url + CONSOLE + ending).pathname);
      const answers = await Promise.all(files.map((file) => get(file).expect(200)));
      expect(answers.map(({ type }) => type).sort()).toEqual([
        'image/svg+xml',
        'text/css',
        'text/javascript',
      ]);
      expect(answers[0]?.headers['cache-control']).toContain('immutable');
    },
  );

  it.each(['missing.js', '..%2Fconsole-files.js', '__proto__'])('has no file %s', async (name) => {
    await get(`${CONSOLE}/${name}`).expect(404);
  });
});

it('is not there with console: false, while the API is', async () => {
  const app = await startApp({ console: false });
  onTestFinished(() => app.close());
  await supertest(app.url).get('/mcp/console').expect(404);
  await supertest(app.url).get('/mcp/console/licenses.txt').expect(404);
  await app.tenant().admin.get('/me').expect(200);
});
