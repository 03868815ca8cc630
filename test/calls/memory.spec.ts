import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpToolsService } from '../../src';
import { SchemaChecks } from '../../src/remote/catalog/schemas/schema-checks';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp, startServer } from '../support/app';
import { DIALECTS, gate, onNext, replyTo } from '../support/remote';

const MB = 2 ** 20;
/** Of which 42 MiB are for requests, and so 21 MiB for one tenant. */
const maxMemoryBytes = 60 * MB;
/** 8 MiB once parsed. */
const MANY = { rows: Array.from({ length: 110_000 }, () => ({})) };
const textOf = (bytes) => ({ name: 'big', handler: () => 'x'.repeat(bytes) });
const rpcCall = (name, args = {}) => ({
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name, arguments: args },
});

describe.each(PLATFORMS)('memory on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp({ maxMemoryBytes }, { platform })));
  afterAll(() => app.close());

  async function tenantWith(script, fields?) {
    const server = await startServer(script);
    const tenant = app.tenant();
    await tenant.register('s', server, fields);
    return { server, tenant };
  }
  const gateway = (tenant, body) =>
    supertest(app.url)
      .post('/mcp/gateway')
      .set(callerHeaders(tenant.caller('agent')))
      .send(body);

  it('passes arguments and results with very many values on whole', async () => {
    const roomy = await startApp({}, { platform });
    onTestFinished(() => roomy.close());
    const echo = { name: 'echo', handler: (args) => ({ content: [], structuredContent: args }) };
    const tenant = roomy.tenant();
    await tenant.register('s', await startServer({ tools: [echo] }));
    const args = { rows: Array.from({ length: 250_000 }, (_, id) => ({ id })) };

    const { text } = await tenant.call('s_echo', args).expect(200);
    expect(text.includes(JSON.stringify(args))).toBe(true);
  });

  it('refuses arguments past the share, in every interface, and serves other tenants', async () => {
    const held = gate();
    const { server, tenant } = await tenantWith({
      tools: [{ name: 'slow', handler: () => held.opened }],
    });
    const other = await tenantWith({ tools: [{ name: 'slow', handler: () => 'done' }] });
    const running = [
      tenant.call('s_slow', MANY).then(),
      gateway(tenant, rpcCall('s_slow', MANY)).then(),
      tenant.call('s_slow', MANY).then(),
    ];
    await expect.poll(() => server.calls).toHaveLength(3);

    const [rest, rpc, direct] = await Promise.all([
      tenant.call('s_slow', MANY).expect(429).expect('retry-after', '1'),
      gateway(tenant, rpcCall('s_slow', MANY)).expect(429),
      app
        .get(McpToolsService)
        .call(tenant.caller(), 's_slow', MANY)
        .catch((error) => error),
      other.tenant.call('s_slow', MANY).expect(200),
    ]);
    for (const message of [rest.body.detail, rpc.body.error.message, direct.message])
      expect(message).toContain('maxMemoryBytes');
    expect(server.calls).toHaveLength(3);

    held.open('done');
    expect((await Promise.all(running)).map(({ status }) => status)).toEqual([200, 200, 200]);
    await tenant.call('s_slow', MANY).expect(200);
  });

  it('does not invite a retry of arguments that could never fit', async () => {
    const { tenant } = await tenantWith({ tools: [{ name: 'slow' }] });
    const args = { rows: Array(6).fill(MANY.rows) };
    for (const { headers, text } of [
      await tenant.call('s_slow', args).expect(429),
      await gateway(tenant, rpcCall('s_slow', args)).expect(429),
    ]) {
      expect(text).toContain('Raise maxMemoryBytes');
      expect(text).not.toContain('retryAfter');
      expect(headers).not.toHaveProperty('retry-after');
    }
  });

  it('counts a result until its output schema has been checked', async () => {
    const structuredContent = { rows: Array(4).fill(MANY.rows) };
    const handler = () => ({ content: [], structuredContent });
    const { tenant } = await tenantWith({
      tools: [{ name: 'big', outputSchema: { type: 'object' }, handler }, { name: 'other' }],
    });
    const checked = gate();
    const check = vi.spyOn(app.get(SchemaChecks), 'resultWarning');
    onTestFinished(() => check.mockRestore());
    check.mockReturnValueOnce(checked.opened);
    const running = tenant.call('s_big').expect(200).then();
    await expect.poll(() => check).toHaveBeenCalled();

    const meanwhile = await tenant.call('s_other', MANY);
    checked.open();
    await running;
    expect(meanwhile.status).toBe(429);
    await tenant.call('s_other', MANY).expect(200);
  });

  it.each(DIALECTS)('delivers more large results at once than fit, over %s', async (_, script) => {
    const { tenant } = await tenantWith({ ...script, tools: [textOf(2 * MB)] });
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => tenant.call('s_big').expect(200)),
    );
    expect(answers.map(({ body }) => body.result.content[0].text.length)).toEqual(
      Array(8).fill(2 * MB),
    );
  });

  it.each([
    ['closes its connection', (body) => [{ connection: 'close' }, body]],
    ['compresses them', (body) => [{ 'content-encoding': 'gzip' }, gzipSync(body)]],
  ])('pauses the results of a server that %s', async (_, encode) => {
    const { server, tenant } = await tenantWith({ tools: [{ name: 'big' }] });
    server.intercept((exchange) => {
      if (exchange.message?.method !== 'tools/call') return false;
      const [headers, body] = encode(replyTo(exchange, 'x'.repeat(2 * MB)));
      exchange.response.useChunkedEncodingByDefault = false;
      exchange.response
        .writeHead(200, { 'content-type': 'application/json', ...headers })
        .end(body);
      return true;
    });
    await Promise.all(Array.from({ length: 10 }, () => tenant.call('s_big').expect(200)));
  });

  it('refuses a result that could never fit, without parsing it or sending the call again', async () => {
    const { server, tenant } = await tenantWith({ tools: [{ name: 'big' }] });
    onNext(server, 'tools/call', (exchange) => {
      const body = replyTo(exchange).replace(
        '"content"',
        `"rows":[${'{},'.repeat(700_000)}0],"content"`,
      );
      exchange.respond(200, { 'content-type': 'application/json' }, body);
    });
    const { body } = await tenant.call('s_big').expect(502);
    expect(body).toMatchObject({
      code: 'response_too_large',
      detail: expect.stringContaining('maxMemoryBytes'),
    });
    await tenant.call('s_big').expect(200);
    expect(server.calls).toHaveLength(1);
  });

  it('reads no large body of a stranger', async () => {
    const socket = await send(app, '/mcp/api/tools/a/call', {}, '', { 'content-length': 4 * MB });
    expect(String((await once(socket.resume(), 'data'))[0])).toMatch(/^HTTP\/1.1 401/);
  });

  it('shows approvals of many small objects a few at a time', async () => {
    const { tenant } = await tenantWith({ tools: [{ name: 'slow' }] }, { requiresApproval: true });
    for (let n = 0; n < 3; n++)
      await tenant.call('s_slow', { n, rows: Array(3).fill(MANY.rows) }).expect(202);
    const { body, headers } = await tenant.admin.get('/approvals').expect(200);
    expect(body.map((approval) => approval.arguments.n)).toEqual([2, 1]);
    expect(headers.link).toContain('rel="next"');
  });
});

/** Sends a request on a socket that reads nothing until it is resumed. */
async function send(app, path, headers, body, more = {}) {
  const socket = connect(Number(new URL(app.url).port), '127.0.0.1')
    .pause()
    .on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const all = { host: '127.0.0.1', 'content-length': body.length, ...headers, ...more };
  const head = Object.entries(all).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  socket.write(`POST ${path} HTTP/1.1\r\n${head.join('')}\r\n${body}`);
  await once(socket, 'connect');
  return socket;
}

it('cuts off clients that stop reading, and then has room again', async () => {
  const [size, requests] = [
    12 * MB,
    [
      ['/mcp/api/tools/s_big/call', {}, {}],
      ['/mcp/api/tools/s_big/call', { accept: 'text/event-stream' }, {}],
      ['/mcp/gateway', {}, rpcCall('s_big')],
    ],
  ];
  const server = await startServer({ tools: [textOf(size)] });
  await Promise.all(
    PLATFORMS.map(async (platform) => {
      const app = await startApp({ maxMemoryBytes: 200 * MB }, { platform });
      onTestFinished(app.close);
      const tenant = app.tenant();
      await tenant.register('s', server);
      const unread = new Set();
      app.nest.getHttpServer().on('request', ({ headers }, response) => {
        if (headers['x-deaf']) unread.add(response.once('close', () => unread.delete(response)));
      });
      for (const [path, headers, body] of requests) {
        await send(
          app,
          path,
          { ...callerHeaders(tenant.caller('agent')), ...headers, 'x-deaf': 1 },
          JSON.stringify(body),
        );
      }
      await expect.poll(() => [...unread].filter(({ headersSent }) => headersSent)).toHaveLength(3);
      await expect.poll(() => unread.size, { timeout: 40_000, interval: 200 }).toBe(0);
      await tenant.call('s_big').expect(200);
    }),
  );
});
