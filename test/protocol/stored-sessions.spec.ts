import { Client } from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { McpTenantsService, McpToolsService } from '../../src';

import { ChangeFeed } from '../../src/core/events/change-feed';
import { VacantSessions } from '../../src/remote/connections/stored/vacant-sessions';
import { startApp, startServer } from '../support/app';
import { startBrowserServer } from '../support/browser-server';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { newKey } from '../support/oauth';

const [KEY, NEXT_KEY] = [newKey(), newKey()];
const SLOW = { timeout: 15_000 };
const accept = { onElicitation: () => ({ action: 'accept', content: {} }) };

/** Replicas on one database, which come and go. */
async function cluster(shared = {}) {
  const database = await createDatabase({ lasting: true });
  const running = new Set();
  const stop = (app) => (running.delete(app), app.close());
  return {
    stop,
    async boot(this: void, options = {}) {
      const all = { database: database.options, encryptionKeys: [KEY], ...shared, ...options };
      const app = await startApp(all);
      running.add(app);
      return app;
    },
    async close() {
      await Promise.all([...running].map(stop));
      await database.drop();
    },
  };
}

async function ownCluster(shared?) {
  const own = await cluster(shared);
  onTestFinished(() => own.close());
  return own;
}

async function scene(first, fields = {}, given?) {
  const server = given ?? (await startBrowserServer());
  const tenant = first.tenant();
  await tenant.register('s', server, fields);
  const call = async (app, tool, args = {}, hooks = {}, user = 'ada') => {
    const caller = tenant.caller('agent', user);
    await app.get(ChangeFeed).catchUp();
    const { result } = await app.get(McpToolsService).call(caller, `s_${tool}`, args, hooks);
    return result.content[0].text;
  };
  const rows = (app = first) =>
    app.sql('SELECT * FROM mcp.remote_sessions WHERE tenant_id = $1', [tenant.id]);
  const seats = async (app?) => (await rows(app)).flatMap((row) => row.seats);
  const deletes = (id) => server.received('DELETE').filter(({ session }) => session === id);
  const streams = (id) =>
    server
      .received('GET')
      .filter(({ session }) => session === id)
      .map(({ response }) => response.statusCode);
  return { server, tenant, call, rows, seats, deletes, streams };
}

describe.runIf(POSTGRES_URL)('a stored session behind two replicas', () => {
  let replicas, a, b;
  beforeAll(async () => {
    replicas = await cluster({ secretStore: 'database' });
    [a, b] = [await replicas.boot(), await replicas.boot()];
  });
  afterAll(() => replicas.close());

  it('is found on either, by its own user alone, and is stored as ciphertext', async () => {
    const { server, call, rows } = await scene(a);
    await call(a, 'open', { url: 'https://shop.test/cart' });
    expect(await call(b, 'page')).toBe('https://shop.test/cart');
    expect(await call(b, 'page', {}, {}, 'bo')).toBe('about:blank');
    await call(b, 'open', { url: 'https://shop.test/paid' });
    expect(await call(a, 'page')).toBe('https://shop.test/paid');

    const id = await call(a, 'session');
    const calls = server.received('tools/call').filter(({ session }) => session === id);
    expect(new Set(calls.map(({ message }) => message.id)).size).toBe(5);
    for (const { headers } of calls)
      expect(headers).toMatchObject({
        cookie: 'LB=node-seven',
        'mcp-protocol-version': '2025-11-25',
      });
    expect(await rows()).toHaveLength(2);
    expect(await a.dump()).not.toMatch(new RegExp(`${id}|node-seven`));
  });

  it('brings a cookie that is set or removed later to the other replica', async () => {
    const { server, call } = await scene(a);
    const cookieOn = async (app) => (
      await call(app, 'page'),
      server.received('tools/call').at(-1).headers.cookie
    );
    await call(a, 'page');
    await call(b, 'page', { setCookie: 'cart=1' });
    await expect.poll(() => cookieOn(a), SLOW).toBe('LB=node-seven; cart=1');
    await call(a, 'page', { setCookie: 'LB=; Max-Age=0' });
    await expect.poll(() => cookieOn(b), SLOW).toBe('cart=1');
  });

  it('is one session when both open it at once, and is replaced once when it is lost', async () => {
    const { server, call, rows } = await scene(a);
    await call(b, 'page', {}, {}, 'bo');
    const others = [...server.sessions.keys()];
    const own = () => [...server.sessions.keys()].filter((id) => !others.includes(id));
    const everywhere = async () => [
      ...new Set(await Promise.all([a, b, a, b].map((app) => call(app, 'session')))),
    ];
    const first = await everywhere();
    await expect.poll(own).toEqual(first);
    server.sessions.delete(first[0]);
    const second = await everywhere();
    expect(second).toHaveLength(1);
    await expect.poll(own).toEqual(second);
    await expect.poll(rows, SLOW).toHaveLength(2);
  });

  it('costs a warm call no query, nor any call to a server without sessions', async () => {
    const { call } = await scene(a);
    const plain = await scene(a, {}, await startServer({ sessions: false }));
    for (const app of [a, b]) await call(app, 'page');
    const spy = vi.spyOn(Client.prototype, 'query');
    onTestFinished(() => spy.mockRestore());
    for (const app of [a, b, a, b]) {
      await call(app, 'page');
      await plain.call(app, 'echo', { message: 'hi' });
    }
    const queries = spy.mock.calls.map(([query]) => query.text ?? query);
    expect(queries.filter((text) => text.includes('mcp.changes'))).not.toEqual([]);
    const isSweep = (text) => text.includes('SKIP LOCKED');
    expect(queries.filter((text) => text.includes('remote_sessions') && !isSweep(text))).toEqual(
      [],
    );
  });

  it("gives a call its question and progress from the other replica's GET stream", async () => {
    const { server, call, streams } = await scene(a);
    const wrong = { onElicitation: vi.fn() };
    const id = await call(a, 'session', {}, wrong);
    expect(await call(b, 'ask', {}, accept)).toBe('accept');
    expect(streams(id).slice(0, 2)).toEqual([200, 409]);
    expect(await call(a, 'ask', {}, accept)).toBe('accept');

    const held = call(a, 'hold', {}, wrong);
    await expect.poll(() => server.received('tools/call')).toHaveLength(4);
    expect(await call(b, 'ask', {}, accept)).toBe('decline');
    expect(await call(b, 'report', {}, { onProgress: server.release })).toBe('done');
    await held;
    expect(wrong.onElicitation).not.toHaveBeenCalled();
  });

  it.each([
    [
      'the server is moved',
      (it) =>
        it.tenant.admin
          .patch('/mcp-servers/s')
          .send({ endpoint: `${it.server.url}?v=2` })
          .expect(200),
    ],
    ['the server is deleted', (it) => it.tenant.admin.delete('/mcp-servers/s').expect(204)],
    [
      'sessions become shared',
      (it) => it.tenant.admin.patch('/mcp-servers/s').send({ sessionScope: 'Shared' }).expect(200),
    ],
  ])('ends when %s, after the call that is under way', async (_, change) => {
    const it = await scene(a);
    const id = await it.call(a, 'session');
    const held = it.call(b, 'hold');
    await expect.poll(() => it.server.received('tools/call')).toHaveLength(2);
    await change(it);
    await expect.poll(it.rows).toMatchObject([{ sealed: null, seats: [1] }]);
    expect(it.deletes(id)).toEqual([]);
    it.server.release();
    expect(await held).toBe('done');
    await expect.poll(() => it.deletes(id), SLOW).toHaveLength(1);
    expect(await it.rows()).toEqual([]);
  });

  it('ends with its tenant', async () => {
    const { server, tenant, call, rows } = await scene(a);
    const id = await call(a, 'session');
    await call(b, 'page');
    await a.get(McpTenantsService).remove(tenant.caller());
    expect(await rows()).toEqual([]);
    await expect.poll(() => server.sessions.has(id), SLOW).toBe(false);
  });

  it("ends with its user's key, and is deleted under that key", async () => {
    const server = await startBrowserServer();
    const { tenant, call, deletes } = await scene(a, {}, server);
    await tenant.admin
      .patch('/mcp-servers/s')
      .send({ userHeaders: ['X-Key'] })
      .expect(200);
    const enter = async (key) => {
      const ada = tenant.as('agent', 'ada');
      await ada
        .put('/mcp-servers/s/credentials')
        .send({ headers: { 'X-Key': key } })
        .expect(200);
      await expect.poll(async () => (await ada.get('/tools')).body.length, SLOW).toBeGreaterThan(0);
    };
    await enter('first-key-value');
    const id = await call(a, 'session');
    expect(await call(b, 'session')).toBe(id);
    await enter('second-key-value');
    const next = await call(b, 'session');
    expect([next === id, await call(a, 'session')]).toEqual([false, next]);
    await expect
      .poll(() => deletes(id), SLOW)
      .toMatchObject([{ headers: { 'x-key': 'first-key-value' } }]);
  });

  it('is replaced if its ciphertext was altered', async () => {
    const { tenant, call } = await scene(a);
    const id = await call(a, 'session');
    await a.sql(`UPDATE mcp.remote_sessions SET sealed = 'x' WHERE tenant_id = $1`, [tenant.id]);
    const next = await call(b, 'session');
    expect([next === id, await call(a, 'session')]).toEqual([false, next]);
  });

  it('has its pings answered through a rolling deploy', async () => {
    const old = await replicas.boot();
    const { server, call, deletes, seats } = await scene(old);
    await call(old, 'open', { url: 'https://shop.test' }, accept);
    const id = await call(old, 'session');
    await server.ping(id);
    await replicas.stop(old);
    await expect.poll(() => server.ping(id), SLOW).toEqual({});
    expect(await seats(a)).not.toContain(0);
    expect([await call(b, 'page'), deletes(id)]).toEqual(['https://shop.test', []]);
  });
});

describe.runIf(POSTGRES_URL)('an idle stored session', () => {
  let replicas, a, b;
  beforeAll(async () => {
    replicas = await cluster({ sessionIdleTimeout: 1500 });
    [a, b] = [await replicas.boot(), await replicas.boot()];
  });
  afterAll(() => replicas.close());

  it('is ended by the last replica to leave, which has taken the stream over', async () => {
    const { server, call, rows, seats, deletes } = await scene(a);
    await call(b, 'page', {}, {}, 'bo');
    const id = await call(a, 'session', {}, accept);
    await server.ping(id);
    const held = call(b, 'hold');
    await expect.poll(seats, SLOW).toEqual([1]);
    await expect.poll(() => server.ping(id), SLOW).toEqual({});
    expect(deletes(id)).toEqual([]);
    server.release();
    await held;
    await expect.poll(() => deletes(id), SLOW).toHaveLength(1);
    expect(await rows()).toEqual([]);
  });

  it('is ended for a replica that has stopped, or died', async () => {
    const old = await replicas.boot();
    const { tenant, call, rows, deletes } = await scene(old);
    const left = await call(old, 'session');
    await replicas.stop(old);
    const shared = await call(a, 'session', {}, {}, 'bo');
    // A seat that no replica will renew or give up.
    await a.sql(
      `UPDATE mcp.remote_sessions SET seats = seats || 7 WHERE tenant_id = $1 AND seats <> '{}'`,
      [tenant.id],
    );
    for (const id of [left, shared]) {
      await expect
        .poll(() => deletes(id), SLOW)
        .toMatchObject([{ headers: { cookie: 'LB=node-seven' } }]);
    }
    expect(await rows(a)).toEqual([]);
  });
});

describe.runIf(POSTGRES_URL)('a stored session in a copy of its database', () => {
  it('is neither joined nor ended', async () => {
    const { boot, stop } = await ownCluster();
    const original = await boot();
    const { call, rows, deletes } = await scene(original);
    const ids = [await call(original, 'session'), await call(original, 'session', {}, {}, 'bo')];
    // As a dump does, this puts the same rows in a new table. One of the sessions is idle there.
    await original.sql('CREATE TABLE mcp.copied (LIKE mcp.remote_sessions INCLUDING ALL)');
    await original.sql('INSERT INTO mcp.copied SELECT * FROM mcp.remote_sessions');
    await stop(original);
    const copy = await boot();
    await copy.sql('DROP TABLE mcp.remote_sessions');
    await copy.sql('ALTER TABLE mcp.copied RENAME TO remote_sessions');

    expect(ids).not.toContain(await call(copy, 'session'));
    await copy.sql(
      `UPDATE mcp.remote_sessions SET leased_until = now(), kept_until = now() WHERE slot IS NULL OR home NOT LIKE '%/' || tableoid`,
    );
    await copy.get(VacantSessions)['sweep']();
    expect(await rows(copy)).toHaveLength(1);
    expect(ids.flatMap(deletes)).toEqual([]);
  });
});

describe('a stored session after a restart', { timeout: 180_000 }, () => {
  it('goes on under a new key, until its secret or its server changes', async () => {
    const secrets = { value: 'first-secret-value' };
    const { boot, stop } = await ownCluster({
      secretResolver: { resolve: async () => secrets.value },
    });
    const first = await boot();
    const server = await startBrowserServer();
    const { tenant, call, rows, deletes } = await scene(first, {}, server);
    const headerConfigurationKeys = { 'X-Key': `Tracon:McpSecrets:${tenant.id}:Key` };
    await tenant.register('s', server, { headerConfigurationKeys });
    const sessionOf = (app, user) => call(app, 'session', {}, {}, user);
    const [ada, bo, cy] = await Promise.all(['ada', 'bo', 'cy'].map((it) => sessionOf(first, it)));
    await call(first, 'page', { setCookie: 'cart=1' });
    await stop(first);
    await stop(await boot({ encryptionKeys: [NEXT_KEY, KEY] }));

    const app = await boot({ encryptionKeys: [NEXT_KEY] });
    const { admin } = app.tenant(tenant.id);
    await admin.post('/mcp-servers/s/refresh').expect(200);
    expect(await sessionOf(app, 'ada')).toBe(ada);
    expect(server.received('tools/call').at(-1).headers.cookie).toBe('LB=node-seven; cart=1');

    secrets.value = 'second-secret-value';
    await admin.post('/mcp-servers/s/refresh').expect(200);
    expect(await sessionOf(app, 'bo')).not.toBe(bo);
    await expect.poll(() => [ada, bo, cy].map((id) => deletes(id).length)).toEqual([1, 1, 0]);

    await admin.delete('/mcp-servers/s').expect(204);
    await expect.poll(() => deletes(cy)).toHaveLength(1);
    await expect.poll(() => rows(app)).toEqual([]);
  });
});
