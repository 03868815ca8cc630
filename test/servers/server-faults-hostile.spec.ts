import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { DIALECTS, gate, onNext, received, replyTo, useRemotes } from '../support/remote';

// An uncaught exception or an unhandled rejection, which would end a host's process, fails this file.
const { remote } = useRemotes();

const HI = { message: 'hi' };
const JSON_TYPE = { 'content-type': 'application/json' };
const DEEP = '['.repeat(100_000) + ']'.repeat(100_000);

describe.each([
  ['the older protocol', {}],
  ['2026-07-28', { era: 'modern' as const }],
])('in %s', (_, era) => {
  describe.each(['identity', 'gzip'])('with the encoding %s', (encoding) => {
    it.each([
      ['a request', `"id":"q","method":"ping","params":${DEEP}`],
      ['a request id', `"id":${DEEP},"method":"ping"`],
      ['a cancellation', `"method":"notifications/cancelled","params":${DEEP}`],
      ['a question', `"id":"q","method":"elicitation/create","params":{"message":${DEEP}}`],
      ['a log message', `"method":"notifications/message","params":{"data":${DEEP}}`],
    ])('%s that is nested without end does not hold up the reply', async (_, fields) => {
      const { server, call } = await remote({ ...era, listChanged: true });
      onNext(server, 'tools/call', (exchange) => {
        const body = `[{"jsonrpc":"2.0",${fields}},${replyTo(exchange)}]`;
        exchange.response.writeHead(200, { ...JSON_TYPE, 'content-encoding': encoding });
        exchange.response.end(encoding === 'gzip' ? gzipSync(body) : body);
      });
      expect(await call('echo', HI, { onLog: JSON.stringify })).toBe('hi');
    });
  });

  it('a result that is nested without end fails only its own request', async () => {
    const { server, tenant } = await remote(era);
    onNext(server, 'tools/call', (exchange) => {
      const body = replyTo(exchange).replace('"content"', `"structuredContent":{"a":${DEEP}},$&`);
      exchange.respond(200, JSON_TYPE, body);
    });
    expect((await tenant.call('s_echo', HI)).status).toBeGreaterThanOrEqual(500);
    await tenant.call('s_echo', HI).expect(200);
  });
});

it('a batch of very many messages is refused, not worked through', async () => {
  const { server, call } = await remote();
  onNext(server, 'tools/call', (exchange) => {
    const pings = '{"jsonrpc":"2.0","id":"p","method":"ping"},'.repeat(100_000);
    exchange.respond(200, JSON_TYPE, `[${pings}${replyTo(exchange)}]`);
  });
  await expect(call('echo', HI)).rejects.toMatchObject({
    code: 'server_failed',
    message: expect.stringContaining('batch of more than'),
  });
  expect(server.requests.filter(({ message }) => message?.id === 'p')).toEqual([]);
});

it.each(['x\n', 'retry: x\n', 'data: {\n\n'])('a flood of %j ends its stream', async (noise) => {
  const { server, call } = await remote();
  onNext(server, 'tools/call', (exchange) => {
    exchange.openStream();
    exchange.response.write(noise.repeat(1_000_000));
  });
  await expect(call('echo', HI)).rejects.toThrow('full of noise');
  expect(await call('echo', HI)).toBe('hi');
});

it('a round with very many questions is refused, not worked through', async () => {
  const { server, call } = await remote({ era: 'modern' });
  onNext(server, 'tools/call', (exchange) => {
    const question = { method: 'elicitation/create', params: {} };
    const inputRequests = Object.fromEntries(
      Array.from({ length: 100_000 }, (_, key) => [key, question]),
    );
    exchange.reply({ result: { resultType: 'input_required', inputRequests } });
  });
  await expect(call('echo', HI)).rejects.toThrow('more than 32 questions');
  expect(received(server, 'tools/call')).toHaveLength(1);
});

it.each([20_000, 300_000])(
  'a compressed reply of %i bytes may end by closing its socket',
  async (size) => {
    const { server, call } = await remote();
    const text = randomBytes(size).toString('base64');
    for (const framed of [true, false]) {
      onNext(server, 'tools/call', (exchange) => {
        const body = gzipSync(replyTo(exchange, text));
        const length = framed ? `content-length: ${body.length}\r\n` : '';
        const head = `HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-encoding: gzip\r\n${length}\r\n`;
        exchange.request.socket.end(Buffer.concat([Buffer.from(head), body]));
      });
      expect((await call('echo', HI)) === text).toBe(true);
    }
  },
);

it.each(DIALECTS)("a caller's hooks may throw or reject, over %s", async (_, dialect) => {
  const { call } = await remote({
    ...dialect,
    tools: [{ name: 'chatty', handler: (_, { log, progress }) => (log('x'), progress(1), 'done') }],
  });
  const throws = () => expect.unreachable();
  const rejects = (async () => throws()) as () => void;
  for (const hook of [throws, rejects]) {
    expect(await call('chatty', {}, { onProgress: hook, onLog: hook })).toBe('done');
  }
});

it.each([[{}], [{ transport: 'sse' as const }]])(
  "a log message that names no call is not given to somebody else's, with %j",
  async (dialect) => {
    const [started, logged] = [gate<void>(), gate()];
    const { server, call } = await remote({
      ...dialect,
      listChanged: true,
      tools: [{ name: 'quick' }, { name: 'slow', handler: () => (started.open(), logged.opened) }],
    });
    const logs: unknown[] = [];
    const slow = call('slow', {}, { onLog: ({ data }) => logs.push(data) });
    await Promise.all([started.opened, call('quick')]);
    const listings = received(server, 'tools/list').length;
    server.notify('notifications/message', { level: 'info', data: 'about the quick call' });
    // The listing that follows shows that the stream has been read this far.
    server.notify('notifications/tools/list_changed');
    await expect.poll(() => received(server, 'tools/list').length).toBeGreaterThan(listings);
    logged.open('done');
    await slow;
    expect(logs).toEqual([]);
  },
);
