import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { DIALECTS, gate, onNext, replyTo, useRemotes } from '../support/remote';

const MAX_BYTES = 200_000;
const { remote } = useRemotes({ maxResponseBytes: MAX_BYTES });

const HI = { message: 'hi' };
const JSON_TYPE = { 'content-type': 'application/json' };

describe('the size of a reply', () => {
  const big = { name: 'big', handler: ({ size }: { size?: unknown }) => 'a'.repeat(Number(size)) };

  it.each(DIALECTS)('is capped, and the connection stays usable, over %s', async (_, dialect) => {
    const { call } = await remote({ ...dialect, tools: [big] });
    for (const size of [MAX_BYTES + 1, MAX_BYTES * 10]) {
      await expect(call('big', { size })).rejects.toMatchObject({ code: 'response_too_large' });
    }
    for (let times = 0; times < 3; times++) {
      expect(await call('big', { size: MAX_BYTES - 500 })).toHaveLength(MAX_BYTES - 500);
    }
  });

  it.each(['application/json', 'text/event-stream'])('is capped if %s has no end', async (type) => {
    const { server, call } = await remote();
    const closed = gate();
    onNext(server, 'tools/call', ({ response }) => {
      const pour = () => response.write('a'.repeat(100_000));
      response.writeHead(200, { 'content-type': type }).write('data: ');
      response.on('drain', pour).on('close', closed.open);
      pour();
    });
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'response_too_large' });
    await closed.opened;
  });

  it('counts after decompression', async () => {
    const { server, call } = await remote();
    const zipped = (text: string) =>
      onNext(server, 'tools/call', (exchange) => {
        exchange.response.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' });
        exchange.response.end(gzipSync(replyTo(exchange, text)));
      });
    zipped('small');
    expect(await call('echo', HI)).toBe('small');
    zipped('a'.repeat(MAX_BYTES * 50));
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'response_too_large' });
  });
});

describe('a call completes', () => {
  it('among pings, logs, unknown notifications, comments and noise', async () => {
    const { server, call } = await remote();
    onNext(server, 'tools/call', (exchange) => {
      exchange.send({ method: 'notifications/message', params: { level: 'info', data: 'x' } });
      exchange.send({ method: 'notifications/unheard-of' });
      exchange.send({ id: 987, result: {} });
      exchange.response.write(': keep-alive\n\ndata: not JSON\n\nevent: other\ndata: {}\n\n');
      exchange.send({ id: 'ping', method: 'ping' });
      server.intercept(({ message }) => {
        if (message?.id === 'ping' && message.result)
          exchange.response.end(`data: ${replyTo(exchange)}\n\n`);
        return false;
      });
    });
    expect(await call('echo', HI)).toBe('hi');
  });

  it.each<[string, string, (reply: string) => string]>([
    [
      'with CRLF and a BOM',
      'text/event-stream; charset=utf-8',
      (reply) => `\uFEFFdata:${reply}\r\n\r\n`,
    ],
    ['without the last blank line', 'text/event-stream', (reply) => `data: ${reply}`],
    ['with a BOM, as plain text', 'text/plain', (reply) => `\uFEFF${reply}`],
    ['in a batch', 'application/json', (reply) => `[${reply}]`],
    [
      'with its id as a string',
      'application/json',
      (reply) => reply.replace(/"id":(\d+)/, '"id":"$1"'),
    ],
    ['with a null error', 'application/json', (reply) => reply.replace('{', '{"error":null,')],
  ])('when its reply comes %s', async (_, type, write) => {
    const { server, call } = await remote();
    onNext(server, 'tools/call', (exchange) =>
      exchange.respond(200, { 'content-type': type }, write(replyTo(exchange))),
    );
    expect(await call('echo', HI)).toBe('hi');
  });

  it('when the stream stays open after the reply, which is then closed', async () => {
    const { server, call } = await remote();
    const closed = gate();
    onNext(server, 'tools/call', (exchange) => {
      exchange.openStream();
      exchange.response.on('close', closed.open).write(`data: ${replyTo(exchange)}\n\n`);
    });
    expect(await call('echo', HI)).toBe('hi');
    await closed.opened;
  });

  it('on a socket that is used again', async () => {
    const { server, call } = await remote({ replyAs: 'sse' });
    const sockets = new Set();
    server.intercept(({ request }) => !sockets.add(request.socket));
    for (let times = 0; times < 30; times++) await call('echo', HI);
    expect(sockets.size).toBeLessThan(6);
  });
});
