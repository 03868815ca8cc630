import { randomUUID } from 'node:crypto';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startServer } from '../../../../test/support/app';
import { DIALECTS, gate, received } from '../../../../test/support/remote';
import { ownerWithId } from '../../../core/common/credential-owner';
import { HOUR } from '../../../core/common/duration';
import { McpCatalogError } from '../../../core/common/errors';
import { EventBus } from '../../../core/events/event-bus';
import { MemoryBudget } from '../../../core/memory/memory-budget';
import { resolveSettings } from '../../../core/options/settings';
import { AddressGuard } from '../../../core/outbound/address-guard';
import { OutboundHttp } from '../../../core/outbound/outbound-http';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { DEFAULTS } from '../../../registry/servers/server-definition';
import type { Server } from '../../../registry/servers/server.entity';
import type { Script, ScriptedHandler } from '../../../testing/script';
import type { Connection } from '../connection';
import { ChannelsFactory } from './channels-factory';
import { ConnectionPool, MAX_CONNECTIONS } from './connection-pool';
import { UserSessionLimits } from './user-session-limits';

const TOKEN = 'planted-token';

async function setUp(script?: Script, { enabled = true, oauthEnabled = false } = {}) {
  const remote = await startServer(script);
  const database = { embedded: ':memory:' };
  const settings = resolveSettings({
    database,
    http: false,
    enabled,
    allowedPrivateHosts: [remote.host],
    noProxy: [],
  });
  const outbound = new OutboundHttp(settings, new AddressGuard(settings));
  onTestFinished(() => outbound.onApplicationShutdown());
  const events = new EventBus();
  const resolve = async () => ({ url: new URL(remote.url), headers: {}, secrets: [] });

  const authorizer = {
    token: () => TOKEN,
    challenged: async () => false,
    secrets: () => [TOKEN],
  };
  const of = () => ({
    resolve,
    authorizer: oauthEnabled ? authorizer : undefined,
    clientCredential: async () => undefined,
  });
  const tasks = new PeriodicTasks();
  onTestFinished(() => tasks.onApplicationShutdown());
  const limits = new UserSessionLimits(settings, tasks);
  const factory = new ChannelsFactory(
    settings,
    outbound,
    { of },
    events,
    limits,
    {},
    new MemoryBudget(settings),
    { sourceFor: () => undefined },
  );
  const pool = new ConnectionPool(factory, settings, outbound, events, tasks);

  const definition = { ...DEFAULTS, endpoint: remote.url, oauthEnabled };
  const server = {
    id: 'id',
    tenantId: 't',
    name: 's',
    connectionId: randomUUID(),
    definition,
  } as Server;
  const about = { tenantId: 't', serverId: 'id', server: 's' };
  const get = (owner = '') => pool.get({ server, owner: ownerWithId(owner), dialect: null });
  const openSessions = () =>
    received(remote, 'initialize').length - received(remote, 'DELETE').length;
  return { remote, outbound, events, pool, server, about, get, openSessions };
}

const call = (connection: Connection, name = 'echo') =>
  connection.callTool({ name, inputSchema: { type: 'object' } }, {}, { timeout: 20_000 });

describe('beforeSend', () => {
  const TOOL = { name: 'echo', inputSchema: { type: 'object' } };
  const gone = new McpCatalogError('server_unreachable', 'The permission is gone.');
  const refusing = { timeout: 20_000, beforeSend: () => Promise.reject(gone) };

  it.each(DIALECTS)('stops each kind of request with its own error: %s', async (_, script) => {
    const { remote, get } = await setUp(script);
    await expect(get().callTool(TOOL, {}, refusing)).rejects.toBe(gone);
    const sent = remote.requests.length;
    for (const method of ['resources/read', 'prompts/get', 'completion/complete']) {
      await expect(get().request(method, { name: 'p', uri: 'a:b' }, refusing)).rejects.toBe(gone);
    }
    expect([received(remote, 'tools/call'), remote.requests.length]).toEqual([[], sent]);
    // The server is not taken to be down.
    await call(get());
  });

  it('is asked after the handshake, and again before a call is sent in a new session', async () => {
    const { remote, get } = await setUp();
    const handshakes = [];
    const beforeSend = () => {
      handshakes.push(received(remote, 'initialize').length);
      return handshakes.length === 1 ? undefined : Promise.reject(gone);
    };
    remote.failWith(404, { on: 'tools/call', times: 1 });
    await expect(get().callTool(TOOL, {}, { timeout: 20_000, beforeSend })).rejects.toBe(gone);
    expect([handshakes, remote.calls]).toEqual([[1, 2], []]);
  });

  it('lets the request go when it resolves', async () => {
    const { remote, get } = await setUp();
    await get().callTool(TOOL, {}, { timeout: 20_000, beforeSend: async () => {} });
    expect(remote.calls).toHaveLength(1);
  });
});

describe('ConnectionPool', () => {
  it('keeps one session for each owner, opened on first use', async () => {
    const { remote, get, openSessions } = await setUp();
    get();
    expect(remote.requests).toEqual([]);
    await Promise.all([call(get()), call(get()), get().discover(), call(get('ada'))]);
    expect(openSessions()).toBe(2);
  });

  it('keeps an OAuth token out of successful results', async () => {
    const handler: ScriptedHandler = (_, { headers }) => `You sent ${headers.authorization}`;
    const script = {
      tools: [{ name: 'echo', handler }],
      resources: [{ uri: 'file:///a', handler }],
      prompts: [{ name: 'p', handler }],
    };
    const connection = (await setUp(script, { oauthEnabled: true })).get();
    const results = await Promise.all([
      call(connection),
      connection.request('resources/read', { uri: 'file:///a' }, { timeout: 20_000 }),
      connection.request('prompts/get', { name: 'p' }, { timeout: 20_000 }),
    ]);
    for (const result of results) {
      expect(JSON.stringify(result)).toContain('You sent Bearer [redacted]');
    }
  });

  it('asks an older origin for 2026-07-28 once, and not for each of its connections', async () => {
    const { remote, get } = await setUp();
    for (const owner of ['ada', 'bo', 'cy']) await call(get(owner));
    expect(received(remote, 'server/discover')).toHaveLength(1);
  });

  it('lets a call in flight finish on a changed server, and then ends the session', async () => {
    const { opened, open } = gate();
    const tools = [{ name: 'slow', handler: () => opened }];
    const { remote, events, about, get, openSessions } = await setUp({ tools, listChanged: true });
    const calling = call(get(), 'slow');
    await expect.poll(() => remote.calls).toHaveLength(1);
    events.emit('server.changed', { ...about, connectionId: randomUUID() });
    open('done');
    expect(await calling).toMatchObject({ content: [{ text: 'done' }] });
    await expect.poll(() => [openSessions(), remote.listeners]).toEqual([0, 0]);
  });

  it('keeps the connection through a change that leaves the way to the server alone', async () => {
    const { remote, events, about, server, get } = await setUp();
    await call(get());
    events.emit('server.changed', { ...about, connectionId: server.connectionId });
    await call(get());
    expect(received(remote, 'initialize')).toHaveLength(1);
  });

  it('leaves nothing open for a caller who comes with a server that is gone', async () => {
    const { remote, events, about, get, openSessions } = await setUp({ listChanged: true });
    const held = get();
    events.emit('server.changed', { ...about, connectionId: null });
    await Promise.all([call(held), call(held), call(get())]);
    await expect.poll(openSessions).toBe(0);
    expect(received(remote, 'GET')).toEqual([]);
  });

  it("retires one owner's connection with their grant, and all with their tenant", async () => {
    const { events, about, get, openSessions } = await setUp();
    await Promise.all([call(get('ada')), call(get('bo')), call(get('cy'))]);
    events.emit('grant.changed', { ...about, owner: 'ada', connected: false });
    await expect.poll(openSessions).toBe(2);
    events.emit('tenant.removed', { tenantId: 't' });
    await expect.poll(openSessions).toBe(0);
  });

  it('closes the connection that was used longest ago when it is full', async () => {
    const { get, openSessions } = await setUp();
    await call(get());
    for (let user = 0; user < MAX_CONNECTIONS; user++) get(`user ${user}`);
    await expect.poll(openSessions).toBe(0);
  });

  it('closes a connection that nobody uses', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const { get, openSessions } = await setUp();
    await call(get());
    await vi.advanceTimersByTimeAsync(HOUR);
    vi.useRealTimers();
    await expect.poll(openSessions).toBe(0);
  });

  it('probes over a connection that it does not keep', async () => {
    const { pool, server, openSessions } = await setUp();
    expect((await pool.probe(server)).items).toMatchObject([{ name: 'echo' }]);
    await expect.poll(openSessions).toBe(0);
  });

  it('never connects when the module is turned off', async () => {
    const { remote, get } = await setUp({}, { enabled: false });
    await expect(get().discover()).rejects.toMatchObject({ code: 'server_disabled' });
    expect(remote.requests).toEqual([]);
  });

  it('ends calls and handshakes at shutdown, and starts no more', async () => {
    const { remote, outbound, get } = await setUp();
    remote.hang({ on: 'tools/call' });
    const sent = call(get()).catch((error: unknown) => error);
    await expect.poll(() => received(remote, 'tools/call')).toHaveLength(1);
    remote.hang({ on: 'initialize' });
    const connecting = call(get('ada')).catch((error: unknown) => error);
    await expect.poll(() => received(remote, 'initialize')).toHaveLength(2);

    await outbound.onApplicationShutdown();
    expect([await sent, await connecting]).toMatchObject([
      { code: 'outcome_unknown' },
      { code: 'unavailable' },
    ]);
    await expect(call(get())).rejects.toMatchObject({ code: 'unavailable' });
  });
});
