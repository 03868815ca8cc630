import { describe, expect, it } from 'vitest';
import type { ScriptedExchange } from '../../src/testing/scripted-exchange';
import { startServer } from '../support/app';
import { DIALECTS, gate, onNext, received, replyTo, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();

const HI = { message: 'hi' };

describe('a server that has forgotten our session', () => {
  it.each([
    [404, 'Not Found'],
    [400, '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID"}}'],
    [400, 'Bad Request: Server not initialized'],
  ])('and answers %i %s gets one new session, and each call once', async (status, body) => {
    const { server, call } = await remote();
    const old = received(server, 'tools/list')[0]?.headers['mcp-session-id'];
    server.intercept((exchange) => {
      const isOld = exchange.request.headers['mcp-session-id'] === old;
      if (isOld) exchange.respond(status, {}, body);
      return isOld;
    });
    const calls = Array.from({ length: 20 }, () => call('echo', HI));
    expect(await Promise.all(calls)).toEqual(Array(20).fill('hi'));
    expect(server.calls).toHaveLength(20);
    expect(received(server, 'initialize')).toHaveLength(2);
  });

  it.each(DIALECTS)('after a restart serves the next call, over %s', async (_, dialect) => {
    const { server, call } = await remote(dialect);
    await server.restart();
    expect(await call('echo', HI)).toBe('hi');
  });

  it('is not asked without end if it forgets every session', async () => {
    const { server, call } = await remote();
    server.failWith(404, { on: 'tools/call' });
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'server_unreachable' });
    expect(received(server, 'tools/call')).toHaveLength(2);
  });

  it('and says so with a 500 is mended by a refresh', async () => {
    const { server, refresh } = await remote();
    server.failWith(500, { on: 'tools/list', times: 1 });
    expect(await refresh()).toMatchObject({ state: 'ready' });
    expect(received(server, 'initialize')).toHaveLength(2);
  });
});

it.each([
  [400, -32602, 'The argument session is not a date'],
  [404, -32602, 'No such order'],
  [404, -32601, 'Method not found'],
])(
  "HTTP %i with the call's own error %i is an answer, and no lost session",
  async (status, code, message) => {
    const { server, call } = await remote();
    onNext(server, 'tools/call', (exchange) => exchange.refuse(status, { code, message }));
    await expect(call('echo', HI)).rejects.toMatchObject({
      code: 'server_failed',
      details: { remote: { code, message } },
    });
    expect(received(server, 'tools/call')).toHaveLength(1);
  },
);

describe('a server that dies during a call', () => {
  it.each(DIALECTS)(
    'leaves the outcome unknown, and gets no second send, over %s',
    async (_, dialect) => {
      const { server, call } = await remote(dialect);
      server.dropMidCall({ times: 1 });
      await expect(call('echo', HI)).rejects.toMatchObject({
        code: 'outcome_unknown',
        message: expect.stringContaining('outcome is unknown'),
      });
      expect(await call('echo', { message: 'next' })).toBe('next');
      expect(received(server, 'tools/call')).toHaveLength(2);
    },
  );

  it.each([
    [500, 'server_failed'],
    [502, 'outcome_unknown'],
    [503, 'server_failed'],
    [504, 'outcome_unknown'],
  ])('behind a proxy that answers %i may have run it', async (status, code) => {
    const { server, call } = await remote();
    server.failWith(status, { on: 'tools/call', body: '<html>Oops</html>' });
    await expect(call('echo', HI)).rejects.toMatchObject({ code });
    expect(received(server, 'tools/call')).toHaveLength(1);
  });
});

describe('a reply stream that drops after an event id', () => {
  async function dropping() {
    const registered = await remote();
    const dropped = gate<ScriptedExchange>();
    onNext(registered.server, 'tools/call', (exchange) => {
      exchange.openStream();
      exchange.response.write('id: e1\nretry: 300\ndata: \n\n', () => {
        exchange.request.socket.destroy();
        dropped.open(exchange);
      });
    });
    return { ...registered, dropped: dropped.opened };
  }

  it('is resumed with Last-Event-ID', async () => {
    const { server, call, dropped } = await dropping();
    onNext(server, 'GET', (stream) => {
      stream.openStream();
      void dropped.then((post) => stream.response.write(`id: e2\ndata: ${replyTo(post)}\n\n`));
    });
    expect(await call('echo', HI)).toBe('hi');
    expect(received(server, 'GET')).toMatchObject([{ headers: { 'last-event-id': 'e1' } }]);
    expect(received(server, 'tools/call')).toHaveLength(1);
  });

  it.each([404, 405])('has an unknown outcome if resuming gets %i', async (status) => {
    const { server, call } = await dropping();
    server.failWith(status, { on: 'GET' });
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'outcome_unknown' });
    expect(received(server, 'tools/call')).toHaveLength(1);
  });

  it('has an unknown outcome if the server is gone', async () => {
    const { server, call, dropped } = await dropping();
    void dropped.then(() => server.stop());
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'outcome_unknown' });
  });
});

describe('the GET stream', () => {
  it.each([404, 405, 406, 'silence'] as const)('may be answered with %s', async (answer) => {
    const server = await startServer({ listChanged: true });
    if (answer === 'silence') server.hang({ on: 'GET' });
    else server.failWith(answer, { on: 'GET' });
    const { call, refresh } = await register(server);
    expect(await call('echo', HI)).toBe('hi');
    expect(await refresh()).toMatchObject({ state: 'ready', warnings: [] });
    expect(received(server, 'GET')).toHaveLength(1);
    // Discovery's and the user's.
    expect(received(server, 'initialize')).toHaveLength(2);
  });

  it('is opened again after a failure', async () => {
    const server = await startServer({ listChanged: true });
    server.failWith(500, { on: 'GET', times: 2 });
    await register(server);
    await expect.poll(() => server.listeners).toBe(1);
  });
});

describe('a redirect', () => {
  it('within the origin is followed with our headers, and only once', async () => {
    const server = await startServer();
    server.intercept((exchange) => {
      if (exchange.request.url === '/mcp') exchange.respond(307, { location: '/mcp/' });
      return exchange.request.url === '/mcp';
    });
    const { call } = await register(server, { headers: { 'X-Team': 'blue' } });
    await call('echo', HI);
    expect(server.calls[0]?.headers['x-team']).toBe('blue');
    expect(server.requests.filter(({ path }) => path === '/mcp')).toHaveLength(1);
  });

  it('of the GET stream to a web page does not take the calls along', async () => {
    const server = await startServer({ listChanged: true });
    server.intercept((exchange) => {
      const { url, method } = exchange.request;
      if (url === '/about') exchange.respond(200, { 'content-type': 'text/html' }, '<h1>Hi</h1>');
      else if (method === 'GET') exchange.respond(307, { location: '/about' });
      return exchange.response.headersSent;
    });
    const { call, status } = await register(server);
    expect(status.state).toBe('ready');
    expect(await call('echo', HI)).toBe('hi');
    expect(received(server, 'initialize')).toHaveLength(2);
  });

  it.each([200, 404, 503])('to a page that answers %i is forgotten again', async (status) => {
    const { server, call } = await remote();
    onNext(server, 'tools/call', (exchange) => exchange.respond(307, { location: '/closed' }));
    server.intercept((exchange) => {
      if (exchange.request.url === '/closed') exchange.respond(status, {}, '<h1>Back soon</h1>');
      return exchange.response.headersSent;
    });
    await call('echo', HI).catch(() => {});
    expect(await call('echo', HI)).toBe('hi');
  });

  it.each([301, 302, 307, 308])(
    'to another origin with %i is shown, not followed',
    async (code) => {
      const [server, other] = [await startServer(), await startServer()];
      server.failWith(code, { headers: { location: other.url } });
      const { status } = await register(server);
      expect(status).toMatchObject({
        state: 'misconfigured',
        error: expect.stringContaining(other.url),
      });
      expect(other.requests).toEqual([]);
    },
  );

  it("to another origin in legacy SSE's endpoint event is not followed either", async () => {
    const [server, other] = [await startServer(), await startServer()];
    onNext(server, 'GET', (stream) => {
      stream.openStream();
      stream.response.write(`event: endpoint\ndata: ${other.url}\n\n`);
    });
    expect((await register(server, { transport: 'Sse' })).status.state).toBe('misconfigured');
    expect(other.requests).toEqual([]);
  });
});

it.each([
  [200, 'text/html', '<!doctype html><h1>Welcome</h1>'],
  [200, 'application/json', '{"status":"ok"}'],
  [200, 'text/plain', ''],
  [404, 'text/html', '<h1>Not found</h1>'],
  [502, 'text/html', '<h1>Bad gateway</h1>'],
])('an address that answers %i with %s is not an MCP endpoint', async (code, type, body) => {
  const server = await startServer();
  server.failWith(code, { headers: { 'content-type': type }, body });
  const { status } = await register(server);
  expect(status.state).toBe('unreachable');
  expect(status.error).toMatch(new RegExp(`HTTP ${code}.*not an MCP endpoint`));
  expect(status.error).not.toContain('<');
});

it.each([
  [429, () => '2'],
  [503, () => new Date(Date.now() + 2500).toUTCString()],
])('a server that answers %i with Retry-After is left alone until then', async (status, after) => {
  const { server, call, refresh } = await remote();
  server.failWith(status, { times: 1, headers: { 'retry-after': after() } });
  const busy = { code: 'server_busy', details: { retryAfter: expect.any(Number) } };
  await expect(call('echo', HI)).rejects.toMatchObject(busy);
  const { length } = server.requests;
  await expect(call('echo', HI)).rejects.toMatchObject(busy);
  await refresh();
  expect(server.requests).toHaveLength(length);
  await expect.poll(() => call('echo', HI)).toBe('hi');
});
