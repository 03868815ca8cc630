import { getEventListeners } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import type { ScriptedHandler } from '../../src/testing/script';
import { startServer } from '../support/app';
import { DIALECTS, gate, received, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();
const only = (handler: ScriptedHandler) => ({ tools: [{ name: 'run', handler }] });

describe.each(DIALECTS)('a server that speaks %s', (_, dialect) => {
  it('is found by Auto, and its results arrive unchanged', async () => {
    const sent = {
      content: [{ type: 'text', text: 'ü😀'.repeat(50_000) }, { type: 'hologram' }],
      structuredContent: { a: [1, null] },
      _meta: { trace: 'x' },
      extra: true,
    };
    const { status, result } = await remote({ ...dialect, ...only(() => sent) });
    expect(status).toMatchObject({ state: 'ready', toolCount: 1, warnings: [] });
    expect(await result('run')).toEqual(sent);
  });

  it('gives each of many calls at once its own reply', async () => {
    const { call } = await remote(dialect);
    const messages = Array.from({ length: 50 }, (_, index) => `m${index}`);
    expect(await Promise.all(messages.map((message) => call('echo', { message })))).toEqual(
      messages,
    );
  });

  it('sends its progress and log messages to the caller', async () => {
    const { call } = await remote({
      ...dialect,
      ...only((_, { progress, log }) => {
        progress(1, 2, 'half');
        log('hello');
        progress(2, 2);
        return 'done';
      }),
    });
    const seen: unknown[] = [];
    const keep = (value: unknown) => void seen.push(value);
    expect(await call('run', {}, { onProgress: keep, onLog: keep })).toBe('done');
    expect(seen).toEqual([
      { progress: 1, total: 2, message: 'half' },
      // Nothing on legacy SSE says whose call a log message is about.
      ...(dialect.transport ? [] : [{ level: 'info', data: 'hello' }]),
      { progress: 2, total: 2 },
    ]);
  });

  it('learns of a cancellation', async () => {
    const started = gate<AbortSignal>();
    const { call } = await remote({
      ...dialect,
      ...only((_, { signal }) => (started.open(signal), gate().opened)),
    });
    const controller = new AbortController();
    const calling = call('run', {}, { signal: controller.signal });
    const signal = await started.opened;
    controller.abort();
    await expect(calling).rejects.toMatchObject({ code: 'cancelled' });
    await expect.poll(() => signal.aborted).toBe(true);
  });

  it('has its JSON-RPC error passed on', async () => {
    const error = { code: -32602, message: 'No such city', data: { city: 'Atlantis' } };
    const { call } = await remote({ ...dialect, ...only(() => Promise.reject(error)) });
    await expect(call('run')).rejects.toMatchObject({
      code: 'server_failed',
      details: { remote: error },
    });
  });

  it('is followed when its tools change, also while we were not listening', async () => {
    const { server, tenant } = await remote({ ...dialect, listChanged: true });
    server.setTools([{ name: 'second' }]);
    await expect.poll(tenant.toolNames).toEqual(['s_second']);

    await server.stop();
    server.setTools([{ name: 'third' }]);
    await server.resume();
    await expect.poll(tenant.toolNames).toEqual(['s_third']);
    await expect.poll(() => server.listeners).toBe(1);
  });

  it('lists and reads resources and prompts', async () => {
    const { connection } = await remote({
      ...dialect,
      pageSize: 1,
      resources: [
        { uri: 'file:///a', text: 'A' },
        { uri: 'file:///ü b', text: 'B' },
      ],
      prompts: [{ name: 'greet', handler: ({ who }) => `Hello ${String(who)}` }],
    });
    const remoteServer = await connection();
    const options = { timeout: 20_000 };
    expect((await remoteServer.list('resources')).items).toHaveLength(2);
    expect(
      await remoteServer.request('resources/read', { uri: 'file:///ü b' }, options),
    ).toMatchObject({
      contents: [{ text: 'B' }],
    });
    const params = { name: 'greet', arguments: { who: 'you' } };
    expect(await remoteServer.request('prompts/get', params, options)).toMatchObject({
      messages: [{ content: { text: 'Hello you' } }],
    });
  });

  it('reports a watched resource, across a restart, until nobody watches', async () => {
    const { server, connection } = await remote({
      ...dialect,
      capabilities: { resources: { subscribe: true } },
    });
    const subscribe = dialect.era ? 'subscriptions/listen' : 'resources/subscribe';
    const watching = new AbortController();
    const updates = [0, 0];
    for (const index of [0, 1]) {
      await (
        await connection()
      ).watchResource('file:///a', () => updates[index]!++, watching.signal);
    }
    expect(received(server, subscribe)).toHaveLength(1);
    server.notify('notifications/resources/updated', { uri: 'file:///other' });
    server.notify('notifications/resources/updated', { uri: 'file:///a' });
    await expect.poll(() => updates).toEqual([1, 1]);

    await server.restart();
    await expect.poll(() => updates).toEqual([2, 2]);
    expect(received(server, subscribe)).toHaveLength(2);

    watching.abort();
    await expect
      .poll(() =>
        dialect.era ? server.listeners === 0 : received(server, 'resources/unsubscribe')[0],
      )
      .toBeTruthy();
  });

  it.each(['is disabled', 'refuses to subscribe again'])(
    'ends a watch, and says so, when it %s',
    async (how) => {
      const capabilities = { resources: { subscribe: true } };
      const { server, tenant, connection } = await remote({ ...dialect, capabilities });
      const { signal } = new AbortController();
      const onEnd = vi.fn();
      await (await connection()).watchResource('file:///a', () => {}, signal, onEnd);
      if (how === 'is disabled') {
        await tenant.admin.patch('/mcp-servers/s').send({ enabled: false }).expect(200);
      } else {
        server.failWith(500, { on: dialect.era ? 'subscriptions/listen' : 'resources/subscribe' });
        await server.restart();
      }
      await expect.poll(() => onEnd).toHaveBeenCalledOnce();
      expect(getEventListeners(signal, 'abort')).toEqual([]);
    },
  );
});

describe('finding out how a server speaks', () => {
  it.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
    'agrees on %s',
    async (version) => {
      const { server, status, call } = await remote({ protocolVersion: version });
      await call('echo', { message: 'hi' });
      expect(status.protocolVersion).toBe(version);
      expect(server.calls[0]?.headers['mcp-protocol-version']).toBe(version);
    },
  );

  it('says so when no version is shared', async () => {
    const { status } = await remote({ protocolVersion: '2019-01-01' });
    expect(status).toMatchObject({
      state: 'unreachable',
      error: expect.stringContaining('2019-01-01'),
    });
  });

  it('remembers the answer when it connects again', async () => {
    const { server, call, refresh } = await remote({ transport: 'sse' });
    await server.restart();
    server.requests.length = 0;
    await refresh();
    await call('echo', { message: 'hi' });
    expect(server.requests[0]?.method).toBe('GET');
    expect(received(server, 'server/discover')).toEqual([]);
  });

  it('keeps to a transport that the admin chose', async () => {
    const { server, status } = await remote({ transport: 'sse' }, { transport: 'StreamableHttp' });
    expect(status.error).toMatch(/HTTP 405/);
    expect(received(server, 'GET')).toEqual([]);
  });

  it.each([202, 403, 500])('gets past HTTP %i in answer to server/discover', async (status) => {
    const server = await startServer();
    server.failWith(status, { on: 'server/discover' });
    expect((await register(server)).status.state).toBe('ready');
  });

  it('turns to 2026-07-28 when initialize is refused for it', async () => {
    const server = await startServer({ era: 'modern' });
    server.failWith(500, { on: 'server/discover', times: 1 });
    expect((await register(server)).status).toMatchObject({ protocolVersion: '2026-07-28' });
  });

  it('follows a server that is upgraded to 2026-07-28 between two calls', async () => {
    const { server, call } = await remote();
    const upgraded = await startServer({ era: 'modern' });
    server.intercept(async (exchange) => {
      const { headers, method } = exchange.request;
      const mcp = Object.entries(headers).filter(([name]) => name.startsWith('mcp-'));
      const init = { method, headers: mcp as [string, string][], body: exchange.body || undefined };
      const response = await fetch(upgraded.url, init);
      exchange.respond(
        response.status,
        { 'content-type': 'application/json' },
        await response.text(),
      );
      return true;
    });
    expect(await call('echo', { message: 'hi' })).toBe('hi');
    expect(upgraded.calls).toHaveLength(1);
  });

  it('accepts a handshake without serverInfo', async () => {
    const initialize = () => ({ protocolVersion: '2025-06-18', capabilities: { tools: true } });
    expect((await remote({ methods: { initialize } })).status).toMatchObject({ toolCount: 1 });
  });

  it.each([[{}], [{ era: 'modern' as const }]])(
    'opens no stream unless it is advertised',
    async (era) => {
      const { server, call } = await remote(era);
      await call('echo', { message: 'hi' });
      expect([...received(server, 'GET'), ...received(server, 'subscriptions/listen')]).toEqual([]);
    },
  );
});

describe('2026-07-28', () => {
  const marked = (type: string, header: string) => ({ type, 'x-mcp-header': header });
  const schema = (properties: object) => ({ type: 'object', properties });

  it('repeats marked arguments as headers, and leaves out a tool that marks them wrongly', async () => {
    const { server, status, call } = await remote({
      era: 'modern',
      tools: [
        {
          name: 'good',
          inputSchema: schema({ a: marked('string', 'A'), b: marked('integer', 'B') }),
        },
        { name: 'bad', inputSchema: schema({ a: marked('string', 'A B') }) },
      ],
    });
    expect(status).toMatchObject({
      toolCount: 1,
      warnings: [expect.stringMatching(/"bad".*x-mcp-header/)],
    });
    await call('good', { a: 'x\r\nInjected: 1', b: 7 });
    expect(server.calls[0]?.headers).toMatchObject({
      'mcp-param-a': `=?base64?${btoa('x\r\nInjected: 1')}?=`,
      'mcp-param-b': '7',
    });
  });

  it('ends a call whose server never stops asking', async () => {
    const inputRequests = { q: { method: 'elicitation/create', params: {} } };
    const { call } = await remote({
      era: 'modern',
      ...only(() => ({ resultType: 'input_required', inputRequests })),
    });
    await expect(call('run')).rejects.toThrow('after 10 rounds');
  });

  it('does not claim that a call never ran when its second round is refused', async () => {
    const { server, call } = await remote({
      era: 'modern',
      ...only(() => {
        server.failWith(429);
        return { resultType: 'input_required', requestState: 'half done' };
      }),
    });
    await expect(call('run')).rejects.toMatchObject({ code: 'server_failed' });
  });
});
