import { request as httpRequest } from 'node:http';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp } from '../support/app';

const endpoint = 'https://mcp.example.com/mcp';
const tools = [{ name: 'local', handler: () => 'ran' }];

describe.each(PLATFORMS)('bad input on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => {
    app = await startApp(
      { enabled: false, tools, allowedOrigins: ['https://app.example.com/'] },
      { platform },
    );
  });
  afterAll(() => app.close());

  it.each([
    ['malformed JSON', '{"endpoint": planted', 400, 'not valid JSON'],
    ['a list', '[]', 400, 'must be a JSON object'],
    ['null', 'null', 400, 'must be a JSON object'],
    ['a form', 'endpoint=planted', 400, 'not valid JSON'],
    [
      'an integer that would be rounded',
      '{"arguments":{"id":1234567890123456789}}',
      400,
      'send it as a string',
    ],
    ['an unknown field', '{"planet":1}', 400, 'planet is not a known field'],
    ['a prototype', '{"__proto__":{"endpoint":"planted"}}', 400, '__proto__ is not a known field'],
    ['deep nesting', `{"arguments":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, 400, 'levels deep'],
    ['bytes that are not UTF-8', Buffer.from([0x7b, 0xff, 0xfe, 0x7d]), 400, 'UTF-8'],
    ['an oversized body', `{"arguments":{"a":"${'x'.repeat(5e6)}"}}`, 413, 'at most 4 MiB'],
  ])('refuses %s, names the cause and stores nothing', async (_, body, status, cause) => {
    const { admin } = app.tenant();
    for (const request of [admin.put('/mcp-servers/s'), admin.post('/tools/local/call')]) {
      const response = await request
        .type('json')
        .serialize((raw) => raw)
        .send(body);
      expect(response.body).toMatchObject({ status, detail: expect.stringContaining(cause) });
      expect(response.type).toBe('application/problem+json');
      expect(response.text).not.toContain('planted');
    }
    expect((await admin.get('/audit')).body.items).toEqual([]);
    expect((await admin.get('/calls')).body.items).toEqual([]);
  });

  it('runs nothing for a body that is cut off, even where the part that came is JSON', async () => {
    const { admin, caller } = app.tenant();
    for (const length of [{ 'content-length': 100 }, { 'transfer-encoding': 'chunked' }]) {
      const options = { method: 'POST', headers: { ...callerHeaders(caller()), ...length } };
      const request = httpRequest(`${app.url}/mcp/api/tools/local/call`, options);
      request.write('{}', () => request.socket.end());
      await new Promise((resolve) => request.on('error', resolve).on('response', resolve));
    }
    await admin.post('/tools/local/call').expect(200);
    expect((await admin.get('/calls')).body.items).toHaveLength(1);
  });

  it('asks who is calling before it judges the body', async () => {
    await app.api().put('/mcp-servers/s').type('json').send('{').expect(401);
  });

  it('reads JSON with a byte order mark, CRLF, or the type that curl gives it', async () => {
    const { admin } = app.tenant();
    await admin
      .put('/mcp-servers/s')
      .type('json')
      .send(`\ufeff{\r\n"endpoint":"${endpoint}"}\r\n`)
      .expect(200);
    await admin.put('/mcp-servers/s').type('form').send(JSON.stringify({ endpoint })).expect(200);
    await admin.post('/mcp-servers/refresh').type('json').expect(200);
    await admin.post('/tools/local/call').expect(200);
  });

  it('passes on long digits that lose nothing', async () => {
    const body =
      '{"arguments":{"a":"1234567890123456789","b":9007199254740991,"c":0.30000000000000004000}}';
    await app.tenant().admin.post('/tools/local/call').type('json').send(body).expect(200);
  });

  it('answers any value in any field with 200 or 400', async () => {
    const { admin } = app.tenant();
    const { body } = await admin.put('/mcp-servers/s').send({ endpoint });
    const text = fc.string({
      unit: fc.constantFrom('a', ' ', '\0', '\ud800', '"', "'", '\\', '*', '😀'),
    });
    const value = fc.oneof(fc.jsonValue(), text, fc.array(text), fc.dictionary(text, text));
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...Object.keys(body)), value, async (field, sent) => {
        expect([200, 400]).toContain(
          (await admin.patch('/mcp-servers/s').send({ [field]: sent })).status,
        );
      }),
    );
  });

  it.each([{ tenantId: '' }, { tenantId: undefined }, { userId: 'a\0' }, { tenantId: ['a'] }])(
    'refuses the caller %j',
    (caller) => app.api(caller).get('/mcp-servers').expect(401),
  );

  it('refuses a role that it does not know', () =>
    app.api({ role: 'owner' }).get('/tools').expect(403));

  it.each([
    [{ 'sec-fetch-site': 'cross-site', origin: 'https://other.example' }, 403],
    [{ 'sec-fetch-site': 'same-site', origin: 'https://other.example' }, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'sec-fetch-site': 'same-origin' }, 200],
    [{ 'sec-fetch-site': 'cross-site', origin: 'https://app.example.com' }, 200],
  ])('answers a browser that sends %j with %d', (headers, status) =>
    app.tenant().admin.post('/tools/local/call').set(headers).expect(status),
  );
});
