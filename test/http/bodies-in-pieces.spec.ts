import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasManyValues } from '../../src/core/memory/parse-in-turns';
import { parsedSize } from '../../src/core/memory/parsed-size';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp, startServer } from '../support/app';

const MANY = `[${'{},'.repeat(550_000)}{}]`;
const nested = (levels) => `${'['.repeat(levels)}${']'.repeat(levels)}`;
const ROUTES = {
  '/mcp/api/tools/s_echo/call': (args) => `{"arguments":${args}}`,
  '/mcp/gateway': (args) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s_echo","arguments":${args}}}`,
};

describe.each(PLATFORMS)('a body that is parsed in pieces, on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp({}, { platform })));
  afterAll(() => app.close());

  async function answerTo(tenant, path, rows, flaw) {
    const { status, body } = await supertest(app.url)
      .post(path)
      .set(callerHeaders(tenant.caller('agent')))
      .type('json')
      .send(ROUTES[path](`{"rows":${rows},"flaw":${flaw}}`));
    return { status, text: JSON.stringify(body) };
  }

  it.each([
    ['is not JSON', 'tru', 'JSON'],
    ['has an inexact number', '12345678901234567891', 'cannot be passed on exactly'],
    ['is too deep', nested(500), 'levels deep'],
  ])('gets the same error as a small one if it %s', async (_, flaw, cause) => {
    const server = await startServer({ tools: [{ name: 'echo' }] });
    const tenant = app.tenant();
    await tenant.register('s', server);
    expect(hasManyValues(MANY, parsedSize(MANY))).toBe(true);

    for (const path of Object.keys(ROUTES)) {
      const small = await answerTo(tenant, path, '[]', flaw);
      expect(small.text).toContain(cause);
      expect(await answerTo(tenant, path, MANY, flaw)).toEqual(small);
    }
    expect(server.calls).toEqual([]);
  });

  it.each(Object.keys(ROUTES))(
    'is refused as a whole by %s if it is too deep to cut',
    async (path) => {
      expect(await answerTo(app.tenant(), path, MANY, nested(1000))).toEqual({
        status: 400,
        text: expect.stringContaining('body must be nested at most'),
      });
    },
  );
});
