import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { constants } from 'node:http2';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { type TestContext, describe, it } from 'vitest';
import { IDLE_ENDINGS, listenFarAway } from '../../../../scripts/distant-server.mjs';
import { trustedCertificate } from '../../../../test/support/tls';
import type { Settings } from '../../options/settings';
import { AddressGuard } from '../address-guard';
import type { Exchange, OutboundRequest, Receiver } from '../exchange';
import { OutboundHttp } from '../outbound-http';
import { MAX_WARM_SOCKETS } from './idle-sockets';

const pem = trustedCertificate();
const VERSIONS = [{ http2: false }, { http2: true }];
const GROUP = {};

/** A distant server that echoes a POST, unless `answer` takes it. */
async function setUp({ onTestFinished }: TestContext, { answer, settings, ...distance } = {}) {
  const requests = [];
  const far = await listenFarAway(
    (request, response) => {
      const { method, headers, httpVersion } = request;
      requests.push({ method, headers, httpVersion, port: request.socket.remotePort });
      if (method !== 'POST') response.writeHead(405).end();
      else if (!answer?.(request, response)) request.pipe(response);
    },
    { pem, ...distance },
  );
  const all = { allowedPrivateHosts: ['127.0.0.1'], noProxy: [], keepWarm: 60_000, ...settings };
  const outbound = new OutboundHttp(all as Settings, new AddressGuard(all as Settings));
  onTestFinished(async () => (await outbound.onApplicationShutdown(), far.close()));

  const begin = (receiver: Partial<Receiver>, more: Partial<OutboundRequest> = {}) => {
    const request = { origin: far.origin, path: '/mcp', method: 'POST', headers: [], body: 'x' };
    const exchange = outbound.exchange(
      { ...request, maxBytes: 2 ** 25, group: GROUP, ...more },
      { onHead() {}, onData() {}, onEnd() {}, onError() {}, ...receiver },
    );
    exchange.start();
    return exchange;
  };
  const post = (body = 'x', more: Partial<OutboundRequest> = {}) =>
    new Promise<{ text?: string; error?: Error; sent?: boolean }>((resolve) => {
      const chunks: Buffer[] = [];
      const exchange = begin(
        {
          onData: (chunk) => chunks.push(chunk),
          onEnd: () => resolve({ text: Buffer.concat(chunks).toString() }),
          onError: (error) => resolve({ error, sent: exchange.sent }),
        },
        { body, ...more },
      );
    });
  const sent = (method: string) => requests.filter((request) => request.method === method);
  const call = (body?: string) => (outbound.warm(far.origin), post(body));
  const callMany = (length: number) => Promise.all(Array.from({ length }, () => call()));
  const socketsUsed = () => new Set(sent('POST').map(({ port }) => port)).size;
  return { ...far, outbound, begin, post, call, callMany, sent, socketsUsed };
}

// The pauses here are the subject: they are how long a socket lies idle.
describe.concurrent.each(VERSIONS)('warm sockets, with %o', ({ http2 }) => {
  const cases = IDLE_ENDINGS.flatMap((ending) => [2000, 5000].map((limit) => ({ ending, limit })));

  it.for([{}, { 'content-encoding': 'gzip' }])(
    'lets go of the socket of a response that is abandoned while paused, with %o',
    async (headers, context) => {
      const body = headers['content-encoding'] ? gzipSync(randomBytes(200_000)) : 'x';
      const answer = (_: unknown, response) => response.writeHead(200, headers).end(body);
      const { begin, sockets } = await setUp(context, { http2, answer });
      const exchange = await new Promise<Exchange>((resolve) => {
        const started = begin({ onHead: () => (started.pause(), resolve(started)) });
      });
      await sleep(500);
      exchange.abort();
      await context.expect.poll(() => sockets.open.size).toBe(0);
    },
  );

  it.for(['onHead', 'onData', 'onEnd'])(
    'fails only the request if its receiver throws in %s',
    async (step, context) => {
      const { begin, post } = await setUp(context, { http2 });
      const error = new Error('unreadable');
      const fail = () => {
        throw error;
      };
      context.expect(await new Promise((onError) => begin({ [step]: fail, onError }))).toBe(error);
      context.expect(await post()).toEqual({ text: 'x' });
    },
  );

  it(`loses no call to a server that drops idle sockets`, async (context) => {
    const series = cases.map(async ({ ending, limit }) => {
      const { call, sent } = await setUp(context, { http2, ending, idleLimit: limit });
      const results = [await call()];
      for (const pause of [limit - 30, limit + 500]) results.push(await sleep(pause).then(call));
      return { ending, limit, results, delivered: sent('POST').length };
    });
    const results = [{ text: 'x' }, { text: 'x' }, { text: 'x' }];
    context
      .expect(await Promise.all(series))
      .toEqual(cases.map((each) => ({ ...each, results, delivered: 3 })));
  });

  it('sends a later call on the same socket, with bare probes between', async (context) => {
    const { call, sent, socketsUsed } = await setUp(context, { http2 });
    await call();
    await sleep(5800);
    await call();
    context.expect(socketsUsed()).toBe(1);
    const names = sent('OPTIONS').flatMap(({ headers }) => Object.keys(headers));
    const telling = names.filter((name) => !/^(:.*|host|connection|user-agent)$/.test(name));
    context.expect([names.length > 0, telling]).toEqual([true, []]);
  });

  it('has a socket for each call of the next burst', async (context) => {
    const { call, callMany, sockets } = await setUp(context, { http2, roundTrip: 200 });
    await call();
    // The first socket is free again before the new ones are open, so one of those stays unused.
    await callMany(4);
    const { opened } = sockets;
    await sleep(2000);
    await callMany(4);
    context.expect(sockets.opened).toBe(opened);
  });

  it('opens the socket before the request is there', async (context) => {
    const { outbound, origin, sockets, post, sent } = await setUp(context, { http2 });
    outbound.warm(origin);
    await context.expect.poll(() => sent('OPTIONS').length).toBeGreaterThan(0);
    const { opened } = sockets;
    context.expect([await post(), sockets.opened]).toEqual([{ text: 'x' }, opened]);
  });

  it('keeps only a few sockets, and none after `keepWarm`', async (context) => {
    // Held, so that no request finds a socket that another has finished with.
    const held = [];
    const answer = (_: unknown, response) =>
      held.push(response) < 20 || held.map((each) => each.end());
    const { callMany, sockets } = await setUp(context, {
      http2,
      answer,
      settings: { keepWarm: 8000 },
    });
    await callMany(20);
    // One more finds out the server's idle limit.
    const count = () => sockets.open.size;
    await context.expect.poll(count).toBe((http2 ? 1 : MAX_WARM_SOCKETS) + 1);
    await context.expect.poll(count).toBe(0);
  });

  it('sends no probe for other requests, or with `keepWarm` off', async (context) => {
    for (const [method, keepWarm] of [
      ['post', 60_000],
      ['call', 0],
    ] as const) {
      const far = await setUp(context, { http2, settings: { keepWarm } });
      await far[method]();
      await context.expect.poll(() => far.sockets.open.size).toBe(0);
      context.expect(far.sent('OPTIONS')).toEqual([]);
    }
  });

  it('sends calls and probes through the proxy’s tunnel', async (context) => {
    let tunnels = 0;
    const proxy = createServer().on('connect', ({ url }, client) => {
      tunnels++;
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, connect(Number(url.split(':')[1]), '127.0.0.1'), client, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void proxy.close());
    const settings = { proxy: `http://127.0.0.1:${proxy.address().port}` };
    const { call, sent, sockets, outbound } = await setUp(context, { http2, settings });
    context.expect(await call()).toEqual({ text: 'x' });
    context.expect(sent('POST')[0].httpVersion).toBe(http2 ? '2.0' : '1.1');
    await context.expect.poll(() => sent('OPTIONS').length).toBeGreaterThan(1);
    await outbound.onApplicationShutdown();
    await context.expect.poll(() => sockets.open.size).toBe(0);
    context.expect(sockets.opened).toBe(tunnels);
  });

  it('survives a server that closes the socket behind a paused response', async (context) => {
    const headers = http2 ? {} : { connection: 'close' };
    const answer = ({ stream }, response) => {
      response.writeHead(200, headers).end('x'.repeat(30_000));
      stream?.session.close();
      return true;
    };
    const { begin } = await setUp(context, { http2, answer });
    let bytes = 0;
    await new Promise<void>((onEnd, onError) => {
      const onData = ({ length }: Buffer) => {
        bytes += length;
        exchange.pause();
        setTimeout(() => exchange.resume(), 300);
      };
      const exchange = begin({ onData, onEnd, onError });
    });
    context.expect(bytes).toBe(30_000);
  });

  it('opens nothing to an address that the guard refuses', async (context) => {
    const { call, sockets } = await setUp(context, {
      http2,
      settings: { allowedPrivateHosts: [] },
    });
    context.expect(await call()).toMatchObject({ error: { code: 'server_misconfigured' } });
    context.expect(sockets.opened).toBe(0);
  });
});

describe.concurrent('HTTP/2', () => {
  const http2 = true;

  it('carries a group’s requests side by side, and another group’s apart', async (context) => {
    const held = [];
    const answer = (_: unknown, response) =>
      held.push(response) < 9 || held.map((each) => each.end('x'));
    const { post, sent, socketsUsed } = await setUp(context, { http2, answer });
    const groups = [...Array(8).fill(GROUP), {}];
    const first = post('x');
    await context.expect.poll(() => held.length).toBe(1);
    await Promise.all([first, ...groups.slice(1).map((group) => post('x', { group }))]);
    context.expect([sent('POST')[0].httpVersion, socketsUsed()]).toEqual(['2.0', 2]);
  });

  it('carries large bodies both ways, and caps the response', async (context) => {
    const { post } = await setUp(context, { http2, roundTrip: 2 });
    const body = 'é'.repeat(3_000_000);
    context.expect((await post(body)).text === body).toBe(true);
    const capped = await post(body, { maxBytes: 100_000 });
    context.expect(capped).toMatchObject({ error: { code: 'response_too_large' } });
    context.expect(await post()).toEqual({ text: 'x' });
  });

  it('serves more requests than the server allows streams', async (context) => {
    const settings = { maxConcurrentStreams: 2 };
    const { post, sent } = await setUp(context, { http2, serverSettings: settings });
    await post();
    const results = await Promise.all(Array.from({ length: 9 }, () => post()));
    context.expect([results, sent('POST').length]).toEqual([Array(9).fill({ text: 'x' }), 10]);
  });

  it('sends a request again that crossed a GOAWAY', async (context) => {
    const { post, sent, server } = await setUp(context, { http2, roundTrip: 200 });
    const [[session]] = await Promise.all([once(server, 'session'), post()]);
    session.close();
    context.expect([await post('y'), sent('POST').length]).toEqual([{ text: 'y' }, 2]);
  });

  it('gives up on a server that refuses every stream, and says that nothing ran', async (context) => {
    const answer = ({ stream }) => (stream.close(constants.NGHTTP2_REFUSED_STREAM), true);
    const { post, sent } = await setUp(context, { http2, answer });
    context.expect([(await post()).sent, sent('POST').length]).toEqual([false, 4]);
  });

  it.for([
    ['resets the stream', ({ stream }) => stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
    ['ends the stream with no answer', ({ stream }) => stream.close()],
    ['drops the connection', ({ stream }) => stream.session.destroy()],
    [
      'drops it in mid-answer',
      ({ stream }, response) => response.write('half', () => stream.session.destroy()),
    ],
  ] as const)('does not send a request again if the server %s', async ([, act], context) => {
    const answer = (request, response) => (act(request, response), true);
    const { post, sent } = await setUp(context, { http2, answer });
    context.expect(await post()).toMatchObject({ error: { code: 'ECONNRESET' }, sent: true });
    context.expect(sent('POST')).toHaveLength(1);
  });

  it('ends a request on a connection that has silently died', async (context) => {
    const { post, sent } = await setUp(context, { http2, ending: 'silent', idleLimit: 700 });
    await post();
    await sleep(1050);
    context.expect(await post()).toMatchObject({ error: { code: 'ECONNRESET' }, sent: true });
    context.expect(sent('POST')).toHaveLength(1);
  });

  it('waits for a slow answer after an idle spell', async (context) => {
    const answer = ({ url }, response) =>
      url === '/slow' && setTimeout(() => response.end('late'), 10_000);
    const { post, socketsUsed } = await setUp(context, { http2, answer });
    await post();
    await sleep(1050);
    context
      .expect([await post('x', { path: '/slow' }), socketsUsed()])
      .toEqual([{ text: 'late' }, 1]);
  });

  it('goes back to HTTP/1.1 for a server that cannot work with it', async (context) => {
    const answer = ({ stream }) =>
      stream && (stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED), true);
    const { post, sent } = await setUp(context, { http2, answer });
    await post();
    context.expect(await post()).toEqual({ text: 'x' });
    context.expect(sent('POST').map(({ httpVersion }) => httpVersion)).toEqual(['2.0', '1.1']);
  });
});
