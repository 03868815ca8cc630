import { once } from 'node:events';
import {
  type IncomingMessage,
  type RequestListener,
  createServer,
  request as send,
} from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import tls, { type ConnectionOptions, type TLSSocket } from 'node:tls';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { makeCertificate } from '../../../scripts/distant-server.mjs';
import { USER_AGENT } from '../common/product';
import type { Settings } from '../options/settings';
import { AddressGuard } from './address-guard';
import { MAX_FETCH_BYTES, OutboundHttp } from './outbound-http';

async function listen(handler?: RequestListener) {
  const server = createServer(handler);
  const seen = { sockets: 0 };
  server.on('connection', () => seen.sockets++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, seen, url: `http://127.0.0.1:${port}` };
}

function outboundWith(options: Partial<Settings> = {}) {
  const settings = {
    allowedPrivateHosts: ['127.0.0.1'],
    noProxy: [],
    connectionTimeout: 20_000,
    ...options,
  };
  const outbound = new OutboundHttp(settings as Settings, new AddressGuard(settings as Settings));
  onTestFinished(() => outbound.onApplicationShutdown());
  return outbound;
}

/** A proxy that sends every request and tunnel to one port of ours, whatever it is asked for. */
async function listenAsProxy(port: number, status = 200) {
  const forwarded: IncomingMessage[] = [];
  const proxy = await listen((request, response) => {
    forwarded.push(request);
    if (status !== 200) return void response.writeHead(status).end();
    const { method, headers } = request;
    const path = new URL(request.url ?? '').pathname;
    const upstream = send({ host: '127.0.0.1', port, method, path, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(upstream);
  });
  const tunnels: IncomingMessage[] = [];
  proxy.server.on('connect', (request, socket) => {
    tunnels.push(request);
    socket.on('error', () => {}).write(`HTTP/1.1 ${status} Answer\r\n\r\n`);
    if (status !== 200) return void socket.end();
    const upstream = connect(port, '127.0.0.1').on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  return { ...proxy, tunnels, forwarded };
}

describe('OutboundHttp', () => {
  it('sends a form, and returns the response', async () => {
    const { url } = await listen((request, response) => {
      request.pipe(response.writeHead(201, { 'x-type': request.headers['content-type'] }));
    });
    const body = new URLSearchParams({ a: 'b c' });
    const response = await outboundWith().fetch(url, { method: 'POST', body });
    expect([response.status, await response.text()]).toEqual([201, 'a=b+c']);
    expect(response.headers.get('x-type')).toContain('x-www-form-urlencoded');
  });

  it.each(['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]'])(
    'opens no socket to %s',
    async (host) => {
      const { port, seen } = await listen();
      const outbound = outboundWith({ allowedPrivateHosts: [`127.0.0.1:${port + 1}`] });
      await expect(outbound.fetch(`http://${host}:${port}`)).rejects.toMatchObject({
        code: 'server_misconfigured',
        message: expect.stringContaining('allowedPrivateHosts'),
      });
      expect(seen.sockets).toBe(0);
    },
  );

  it.each(['localhost', '127.0.0.0/8'])('dials a name that %s allows', async (entry) => {
    const { port } = await listen((_, response) => response.end('ok'));
    const outbound = outboundWith({ allowedPrivateHosts: [entry] });
    expect(await (await outbound.fetch(`http://localhost:${port}`)).text()).toBe('ok');
  });

  it('follows only 307 and 308 within the origin, and not for ever', async () => {
    const other = await listen();
    const { url } = await listen((request, response) => {
      const [, status, to] = /^\/(\d+)\/(\w+)/.exec(request.url ?? '') ?? [];
      const location = { here: '/done', away: other.url, loop: request.url }[to ?? ''];
      response.writeHead(Number(status ?? 200), location ? { location } : {}).end();
    });
    const { fetch } = outboundWith();
    const paths = ['307/here', '308/here', '302/here', '307/away', '307/loop'];
    const responses = await Promise.all(paths.map((path) => fetch(`${url}/${path}`)));
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 302, 307, 307]);
    expect(other.seen.sockets).toBe(0);
  });

  it.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('decodes %s, and caps the decoded size', async (encoding, compress) => {
    const { url } = await listen((request, response) => {
      const body = compress('a'.repeat(Number(request.url?.slice(1))));
      response.writeHead(200, { 'content-encoding': encoding }).end(body);
    });
    const { fetch } = outboundWith();
    expect(await (await fetch(`${url}/${MAX_FETCH_BYTES}`)).text()).toHaveLength(MAX_FETCH_BYTES);
    await expect(fetch(`${url}/${MAX_FETCH_BYTES + 1}`)).rejects.toMatchObject({
      code: 'response_too_large',
    });
  });

  it('gives up at the deadline, and closes the socket', async () => {
    let closed = false;
    const { url } = await listen((_, response) =>
      response.on('close', () => (closed = true)).write('a'),
    );
    await expect(outboundWith({ connectionTimeout: 200 }).fetch(url)).rejects.toMatchObject({
      code: 'server_unreachable',
      message: expect.stringContaining('did not answer in time'),
    });
    await expect.poll(() => closed).toBe(true);
  });

  describe('with a proxy', () => {
    it('hands it plain http without a tunnel, with its login, and lets it resolve an allowed name', async () => {
      const target = await listen((request, response) =>
        request.url === '/old'
          ? response.writeHead(307, { location: '/new' }).end()
          : request.pipe(response),
      );
      const proxy = await listenAsProxy(target.port);
      const { fetch } = outboundWith({
        proxy: proxy.url.replace('//', '//me:p%40ss@'),
        allowedPrivateHosts: ['mcp.test'],
      });
      const response = await fetch('http://mcp.test/old?a=1', { method: 'POST', body: 'hi' });
      expect(await response.text()).toBe('hi');
      const headers = { host: 'mcp.test', 'proxy-authorization': `Basic ${btoa('me:p@ss')}` };
      expect(proxy.forwarded).toMatchObject([
        { url: 'http://mcp.test/old?a=1', headers },
        { url: 'http://mcp.test/new', headers },
      ]);
      expect(proxy.tunnels).toEqual([]);
    });

    it('asks it for the checked address of any other name', async () => {
      const target = await listen((_, response) => response.end('ok'));
      const proxy = await listenAsProxy(target.port);
      // The guard's look-up passes `localhost`, and this stands for a name that is not listed itself.
      const spy = vi.spyOn(AddressGuard.prototype, 'isAllowed').mockReturnValue(false);
      onTestFinished(() => spy.mockRestore());
      const host = `localhost:${target.port}`;
      await outboundWith({ proxy: proxy.url }).fetch(`http://${host}/a`);
      expect(proxy.forwarded).toMatchObject([{ url: `${target.url}/a`, headers: { host } }]);
    });

    it.each([[[]], [['*']]])(
      'still refuses a private address, with noProxy %j',
      async (noProxy) => {
        const target = await listen();
        const proxy = await listenAsProxy(target.port);
        const { fetch } = outboundWith({ proxy: proxy.url, noProxy, allowedPrivateHosts: [] });
        for (const start of ['http://127.0.0.1', 'http://localhost', 'https://localhost']) {
          await expect(fetch(`${start}:${target.port}`)).rejects.toMatchObject({
            code: 'server_misconfigured',
          });
        }
        expect([proxy.seen.sockets, target.seen.sockets]).toEqual([0, 0]);
      },
    );

    it('goes straight to a host in noProxy, and keeps the login from it', async () => {
      const target = await listen((request, response) =>
        response.end(JSON.stringify([request.url, request.headers])),
      );
      const proxy = await listenAsProxy(target.port);
      const { fetch } = outboundWith({
        proxy: proxy.url.replace('//', '//me:pass@'),
        noProxy: ['127.0.0.0/8'],
      });
      const [path, headers] = (await (await fetch(`${target.url}/a`)).json()) as unknown[];
      expect(path).toBe('/a');
      expect(headers).toMatchObject({ 'user-agent': USER_AGENT });
      expect(headers).not.toHaveProperty('proxy-authorization');
      expect(proxy.seen.sockets).toBe(0);
    });

    it.each(['http', 'https'])('says so when the proxy refuses %s, or is away', async (scheme) => {
      const target = await listen();
      const proxy = await listenAsProxy(target.port, 407);
      const url = `${scheme}://127.0.0.1:${target.port}`;
      await expect(outboundWith({ proxy: proxy.url }).fetch(url)).rejects.toThrow(
        'The proxy answered HTTP 407',
      );
      proxy.server.close().closeAllConnections();
      await expect(outboundWith({ proxy: proxy.url }).fetch(url)).rejects.toThrow(
        'Could not reach the proxy',
      );
    });
  });
});

describe.each(['directly', 'through a proxy'])('https %s', (route) => {
  /** A throwaway key and its certificate for the name localhost. */
  let pem: string;
  beforeAll(() => {
    pem = makeCertificate('DNS:localhost');
  });

  async function setUp() {
    const names: unknown[] = [];
    const server = createSecureServer({ key: pem, cert: pem }, ({ socket }, response) => {
      names.push((socket as TLSSocket).servername);
      response.end('ok');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const { port } = server.address() as AddressInfo;
    const proxy = route === 'directly' ? undefined : await listenAsProxy(port);
    return {
      names,
      port,
      proxy,
      fetch: outboundWith({ proxy: proxy?.url.replace('//', '//me:pass@') }).fetch,
    };
  }

  /** Stands in for NODE_EXTRA_CA_CERTS, which Node reads only when it starts. */
  function trust() {
    const original = tls.connect;
    const withAuthority = (options: ConnectionOptions) => original({ ...options, ca: pem });
    const spy = vi.spyOn(tls, 'connect').mockImplementation(withAuthority as typeof original);
    onTestFinished(() => spy.mockRestore());
  }

  it('reaches a trusted server by its name', async () => {
    const { names, port, proxy, fetch } = await setUp();
    trust();
    expect(await (await fetch(`https://localhost:${port}`)).text()).toBe('ok');
    expect(names).toEqual(['localhost']);
    const headers = { 'proxy-authorization': `Basic ${btoa('me:pass')}`, 'user-agent': USER_AGENT };
    if (proxy) expect(proxy.tunnels).toMatchObject([{ headers }]);
  });

  it('sends nothing to a server whose certificate is not trusted, or names another', async () => {
    const { names, port, fetch } = await setUp();
    await expect(fetch(`https://localhost:${port}`)).rejects.toThrow(/self-signed.*NODE_EXTRA_CA/);
    trust();
    await expect(fetch(`https://127.0.0.1:${port}`)).rejects.toThrow(/does not match/);
    expect(names).toEqual([]);
  });

  it('says so when the server speaks plain http', async () => {
    const { port } = await listen();
    const proxy = route === 'directly' ? undefined : await listenAsProxy(port);
    await expect(
      outboundWith({ proxy: proxy?.url }).fetch(`https://127.0.0.1:${port}`),
    ).rejects.toThrow('does not speak https');
  });
});
