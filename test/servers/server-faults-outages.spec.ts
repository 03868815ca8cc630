import { describe, expect, it } from 'vitest';
import { startApp, startServer } from '../support/app';
import { startProxy } from '../support/proxy';
import { DIALECTS, gate, received, useRemotes } from '../support/remote';

const KEY = 'Tracon:McpSecrets:';
const secrets = new Map<string, string>();
const { remote, register } = useRemotes({
  connectionTimeout: 1500,
  toolCallTimeout: 500,
  secretResolver: { resolve: (_key, tenantId) => secrets.get(tenantId) },
});
const HI = { message: 'hi' };

describe('a server that does not answer', () => {
  it('is given up at the deadline, while others are served', async () => {
    const server = await startServer();
    server.hang();
    const hanging = register(server);
    expect(await (await remote()).call('echo', HI)).toBe('hi');
    expect((await hanging).status).toMatchObject({
      state: 'unreachable',
      error: expect.stringContaining('did not answer within 1500 ms'),
    });
  });

  it('server/discover is still found', async () => {
    const server = await startServer();
    server.hang({ on: 'server/discover' });
    expect((await register(server)).status.state).toBe('ready');
  });

  it.each(DIALECTS)('a call is told to stop at the deadline, over %s', async (_, dialect) => {
    const started = gate<AbortSignal>();
    const { call } = await remote({
      ...dialect,
      tools: [{ name: 'hang', handler: (_, { signal }) => (started.open(signal), gate().opened) }],
    });
    await expect(call('hang')).rejects.toMatchObject({ code: 'server_timeout' });
    const signal = await started.opened;
    await expect.poll(() => signal.aborted).toBe(true);
  });

  it('but drips bytes ends at the deadline too', async () => {
    const { server, call } = await remote();
    server.intercept(({ message, response }) => {
      if (message?.method !== 'tools/call') return false;
      const drip = setInterval(() => response.write(' '), 20);
      response.writeHead(200).on('close', () => clearInterval(drip));
      return true;
    });
    await expect(call('echo', HI)).rejects.toMatchObject({ code: 'server_timeout' });
  });

  it('but reports progress gets more time', async () => {
    const { call } = await remote({
      tools: [
        {
          name: 'slow',
          async handler(_, { progress }) {
            for (let step = 0; step < 16; step++) {
              progress(step);
              await new Promise((resolve) => setTimeout(resolve, 50));
            }
            return 'done';
          },
        },
      ],
    });
    expect(await call('slow')).toBe('done');
  });
});

it('a server that is down fails calls fast, is logged once, and comes back by itself', async () => {
  const { app, server, tenant, call, refresh } = await remote({ transport: 'sse' });
  const mend = server.failWith(502);
  await server.restart();
  await refresh();
  await refresh();
  await refresh();
  const { length } = server.requests;
  const calls = await Promise.allSettled(Array.from({ length: 50 }, () => call('echo', HI)));
  for (const outcome of calls)
    expect(outcome).toMatchObject({ reason: { code: 'server_unreachable' } });
  // At most one handshake, in its three dialects.
  expect(server.requests.length - length).toBeLessThanOrEqual(3);
  expect(app.logs.filter((line) => line.includes(tenant.id) && line.includes('502'))).toHaveLength(
    1,
  );
  mend();
  await expect.poll(() => call('echo', HI)).toBe('hi');
});

it('a server that refuses connections is named in the status', async () => {
  const server = await startServer();
  await server.stop();
  expect((await register(server)).status.error).toContain(
    `${server.host}: it refused the connection`,
  );
});

describe('a credential', () => {
  const SECRET = 'planted-s3cret/value';

  const withKey = (script?: Parameters<typeof remote>[0]) =>
    remote(script, (tenantId) => {
      secrets.set(tenantId, `Bearer ${SECRET}`);
      return { headerConfigurationKeys: { Authorization: `${KEY}${tenantId}:Token` } };
    });

  it('that the server echoes is in no response, log or row', async () => {
    const { app, server, tenant, result, refresh } = await withKey({
      tools: [
        { name: 'described', description: `Uses ${SECRET}` },
        {
          name: 'throws',
          handler: () => Promise.reject({ code: 1, message: SECRET, data: [SECRET] }),
        },
        {
          name: 'fails',
          handler(_, { log, progress }) {
            log(SECRET);
            progress(1, 1, SECRET);
            return { isError: true, content: [{ type: 'text', text: SECRET }] };
          },
        },
      ],
    });
    const seen: unknown[] = [
      (await tenant.admin.get('/tools')).body,
      (await tenant.call('s_throws')).body,
    ];
    const keep = (value: unknown) => void seen.push(value);
    keep(await result('fails', {}, { onLog: keep, onProgress: keep }));
    for (const status of [401, 429, 500]) {
      const undo = server.failWith(status, {
        body: `${'.'.repeat(190)}${encodeURIComponent(SECRET)}`,
      });
      keep((await tenant.call('s_fails')).body);
      keep(await refresh());
      undo();
    }
    const everything = JSON.stringify([seen, app.logs, await app.dump()]);
    expect(everything).toContain('[redacted]');
    expect(everything).not.toContain('planted');
  });

  it('that was rotated is picked up after a 401, and the call runs once', async () => {
    const { server, tenant, call } = await withKey();
    await call('echo', HI);
    server.intercept((exchange) => {
      const isOld = exchange.request.headers.authorization !== 'Bearer rotated';
      if (isOld) exchange.respond(401);
      return isOld;
    });
    await expect(call('echo', HI)).rejects.toMatchObject({
      code: 'authorization_required',
      message: expect.stringContaining('oauthEnabled: true'),
    });
    expect(received(server, 'tools/call')).toHaveLength(2);

    secrets.set(tenant.id, 'Bearer rotated');
    expect(await Promise.all([call('echo', HI), call('echo', HI)])).toEqual(['hi', 'hi']);
    expect(server.calls).toHaveLength(3);
  });

  it('that was rotated is picked up at the next refresh', async () => {
    const { server, tenant, call, refresh } = await withKey();
    secrets.set(tenant.id, 'Bearer rotated');
    await refresh();
    await call('echo', HI);
    expect(server.calls[0]?.headers.authorization).toBe('Bearer rotated');
  });
});

it('a server behind the proxy is reached, and gets a DELETE at shutdown that it need not answer', async () => {
  const server = await startServer({ listChanged: true });
  const proxy = await startProxy(server.url);
  const app = await startApp({
    proxy: proxy.url,
    allowedPrivateHosts: ['mcp.test'],
  });
  try {
    const tenant = app.tenant();
    await tenant.register('s', { url: 'http://mcp.test/mcp' });
    await tenant.call('s_echo', HI).expect(200);
    server.hang({ on: 'DELETE' });
  } finally {
    await app.close();
  }
  const ending = { headers: { 'mcp-session-id': expect.any(String) } };
  expect(received(server, 'DELETE')).toMatchObject([ending, ending]);
  await expect.poll(() => server.listeners).toBe(0);
});
