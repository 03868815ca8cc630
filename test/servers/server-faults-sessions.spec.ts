import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { type AddressInfo, type Socket, connect, createServer as createRelay } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpResourcesService, McpToolsService } from '../../src';
import { MAX_COOKIES } from '../../src/remote/connections/transport/session-cookies';
import type { ScriptedMcpServer } from '../../src/testing';
import type { Script } from '../../src/testing/script';
import type { ScriptedExchange } from '../../src/testing/scripted-exchange';
import { startServer } from '../support/app';
import { onNext, received, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();
const HI = { message: 'hi' };
const resources = [{ uri: 'doc://a', text: 'A' }];

describe('cookies', () => {
  async function startBalancer(script: Script) {
    const nodes = [await startServer(script), await startServer(script)];
    let turn = 0;
    const balancer = createServer((request, response) => {
      const { method, headers, url } = request;
      const stuck = /LB=(\d)/.exec(headers.cookie ?? '')?.[1];
      const node = Number(stuck ?? turn++ % 2);
      const target = `http://${nodes[node]!.host}${url}`;
      const onward = forward(target, { method, headers, agent: false }, (answer) => {
        if (!stuck) response.setHeader('set-cookie', `LB=${node}; Path=/; HttpOnly`);
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(response);
      });
      request.pipe(onward).on('error', () => response.destroy());
      response.on('close', () => onward.destroy());
    }).listen(0, '127.0.0.1');
    await once(balancer, 'listening');
    onTestFinished(() => balancer.close().closeAllConnections());
    return { nodes, url: `http://127.0.0.1:${(balancer.address() as AddressInfo).port}/mcp` };
  }

  function setCookies(server: ScriptedMcpServer, cookies: string[]) {
    const undo = server.intercept(({ message, response }) => {
      if (message?.method !== 'tools/call') return false;
      response.setHeader('set-cookie', cookies);
      undo();
      return false;
    });
  }

  it.each<Script>([{}, { transport: 'sse' }])('keep a session on its node: %j', async (script) => {
    const { app, server, tenant } = await register(await startBalancer(script), {
      transport: script.transport ? 'Sse' : 'Auto',
    });
    for (let index = 0; index < 40; index++) {
      const caller = { ...tenant.caller(), userId: `user${index % 4}` };
      await app.get(McpToolsService).call(caller, 's_echo', HI);
    }
    expect(server.nodes.map(({ calls }) => calls.length)).toEqual([20, 20]);
    expect(server.nodes.flatMap((node) => received(node, 'initialize'))).toHaveLength(5);
  });

  it.each<[Script, string | undefined]>([
    [{}, 'who=first'],
    [{ sessions: false }, undefined],
    [{ era: 'modern' }, undefined],
  ])('reach no other user, and not discovery: %j', async (script, own) => {
    const { app, server, tenant, call, refresh } = await remote(script);
    setCookies(server, ['who=first']);
    await call('echo', HI);
    const before = server.requests.length;
    await app.get(McpToolsService).call({ ...tenant.caller(), userId: 'other' }, 's_echo', HI);
    await refresh();
    expect(server.requests.slice(before).filter(({ headers }) => headers.cookie)).toEqual([]);
    await call('echo', HI);
    expect(server.calls.at(-1)?.headers.cookie).toBe(own);
  });

  it("join those in the server's own headers, and do not replace them", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const { server, call } = await remote({}, (tenantId) => {
      vi.stubEnv(`Tracon__McpSecrets__${tenantId}__Login`, 'login=configured');
      return { headerConfigurationKeys: { Cookie: `Tracon:McpSecrets:${tenantId}:Login` } };
    });
    setCookies(server, ['login=other', 'LB=1']);
    await call('echo', HI);
    await call('echo', HI);
    expect(server.calls.at(-1)?.headers.cookie).toBe('login=configured; LB=1');
  });

  it('are replaced, removed, kept to their path, and limited', async () => {
    const { server, call } = await remote();
    const after = async (...cookies: string[]) => {
      setCookies(server, cookies);
      await call('echo', HI);
      await call('echo', HI);
      return server.calls.at(-1)?.headers.cookie;
    };
    expect(await after('a=1%2F+', 'b=2', 'c=3; Path=/mc', 'd=4; Secure', 'bare')).toBe(
      'a=1%2F+; b=2',
    );
    expect(await after('a=; Max-Age=0', 'b=3', `big=${'x'.repeat(7000)}`)).toBe('b=3');
    expect(await after('b=; Expires=Thu, 01-Jan-1970 00:00:01 GMT')).toBeUndefined();
    const many = Array.from({ length: 50 }, (_, index) => `n${index}=1`);
    expect(await after(...many)).toBe(many.slice(-MAX_COOKIES).join('; '));
  });
});

describe('a server that says it has lost the session', () => {
  type Answer = (exchange: ScriptedExchange) => void;
  const text =
    (status: number, body: string): Answer =>
    (exchange) =>
      exchange.respond(status, {}, body);
  const own =
    (status: number, code: number, message: string): Answer =>
    (exchange) =>
      exchange.refuse(status, { code, message });
  const unnamed =
    '{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}';

  async function losing(answer: Answer) {
    const registered = await remote({ resources });
    const { app, tenant, server, call } = registered;
    const read = () => app.get(McpResourcesService).read(tenant.caller(), 's', 'doc://a');
    await call('echo', HI);
    await read();
    const old = server.calls[0]?.headers['mcp-session-id'];
    server.intercept((exchange) => {
      const isOld = exchange.request.headers['mcp-session-id'] === old;
      if (isOld) answer(exchange);
      return isOld;
    });
    return { ...registered, read };
  }

  it.each<[string, Answer]>([
    ['401', text(401, 'Unauthorized: Session not found')],
    ['403', text(403, 'Invalid or expired session')],
    ['409', own(409, -32000, 'Session has been terminated')],
    ['412', text(412, '{"code":"SESSION_NOT_FOUND"}')],
    ['422', text(422, 'Unexpected message, expect initialize request')],
    ['200 and an error without an id', text(200, unnamed)],
    ['200 and plain JSON', text(200, '{"error":"Unknown Mcp-Session-Id"}')],
    [
      '200 and an event',
      (exchange) => {
        exchange.openStream();
        exchange.response.end('event: message\ndata: {"error":"Session not found"}\n\n');
      },
    ],
  ])('with %s gets the call in a new one', async (_, answer) => {
    const { server, call } = await losing(answer);
    expect(await call('echo', HI)).toBe('hi');
    expect(server.calls).toHaveLength(2);
  });

  describe.each<[string, Answer]>([
    ['500', text(500, unnamed)],
    ['a bare 500', text(500, '')],
    ['503', text(503, 'No transport found for sessionId')],
    ["the request's own error", own(200, -32603, 'Session abc not found')],
    ["the Python SDK's error", own(200, -32602, 'Invalid request parameters')],
  ])('with %s', (_, answer) => {
    it('does not get that call again, and serves the next', async () => {
      const { server, call } = await losing(answer);
      await expect(call('echo', HI)).rejects.toMatchObject({ code: 'server_failed' });
      expect(received(server, 'tools/call')).toHaveLength(2);
      expect(await call('echo', HI)).toBe('hi');
    });

    it('gets a read again', async () => {
      expect((await (await losing(answer)).read()).contents).toEqual(resources);
    });
  });

  it("keeps the session if that was only a tool's own error", async () => {
    const { server, call } = await remote();
    onNext(server, 'tools/call', own(200, -32603, 'Session not found'));
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'server_failed' });
    await call('echo', HI);
    const ids = received(server, 'tools/call').map(({ headers }) => headers['mcp-session-id']);
    expect(ids).toEqual([ids[0], ids[0]]);
  });
});

describe('a server that closes idle sockets', () => {
  it('after 2 s finds that we have closed ours first', async () => {
    const server = await startServer();
    const open = new Set<Socket>();
    let closedAsIdle = 0;
    const relay = createRelay((socket) => {
      const onward = connect(Number(new URL(server.url).port), '127.0.0.1');
      open.add(socket);
      socket.pipe(onward).pipe(socket);
      socket.setTimeout(2000, () => {
        closedAsIdle++;
        socket.destroy();
      });
      socket.on('close', () => open.delete(socket) && onward.destroy());
      for (const end of [socket, onward]) end.on('error', () => {});
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    onTestFinished(() => void relay.close());
    const { port } = relay.address() as AddressInfo;
    const { call } = await register({ url: `http://127.0.0.1:${port}/mcp` });
    await call('echo', HI);
    await expect.poll(() => open.size, { timeout: 10_000 }).toBe(0);
    expect(closedAsIdle).toBe(0);
    expect(await call('echo', HI)).toBe('hi');
  });

  it.each<Script>([{}, { era: 'modern' }])('gets a list or read again: %j', async (script) => {
    const { app, tenant, server } = await remote({ ...script, resources });
    const read = () => app.get(McpResourcesService).read(tenant.caller(), 's', 'doc://a');
    onNext(server, 'resources/list', ({ request }) => request.socket.resetAndDestroy());
    onNext(server, 'resources/read', ({ request }) => request.socket.destroy());
    expect((await read()).contents).toEqual(resources);
    expect(received(server, 'resources/read')).toHaveLength(2);

    server.intercept(({ request }) => Boolean(request.socket.destroy()));
    await expect(read()).rejects.toMatchObject({ code: 'outcome_unknown' });
    expect(received(server, 'resources/read')).toHaveLength(5);
  });
});
