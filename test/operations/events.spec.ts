import { createParser } from 'eventsource-parser';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type McpCaller, McpEventsService } from '../../src';
import { EventBus } from '../../src/core/events/event-bus';
import type { McpEvent } from '../../src/core/events/public-events';
import {
  MAX_WATCHERS_PER_TENANT,
  MAX_WATCHERS_PER_USER,
  WATCH_LIFETIME,
} from '../../src/core/events/tenant-watchers';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, type TestApp, type TestTenant, startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

/** Opens the event stream, and gathers what follows `ready`. */
async function follow(caller: McpCaller, { url } = app) {
  const connection = new AbortController();
  onTestFinished(() => connection.abort());
  const { signal } = connection;
  const response = await fetch(`${url}/mcp/api/events`, { headers: callerHeaders(caller), signal });
  expect(response.headers.get('content-type')).toContain('text/event-stream');

  const events: McpEvent[] = [];
  const names: unknown[] = [];
  const comments: string[] = [];
  const parser = createParser({
    onComment: (comment) => comments.push(comment),
    onEvent({ event, data }) {
      if (names.push(event) > 1) events.push(JSON.parse(data));
    },
  });
  const ended = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
    .then(() => 'cleanly', String);
  await expect.poll(() => names[0]).toBe('ready');
  return { events, comments, ended, types: () => names.slice(1), close: () => connection.abort() };
}

/** Asks, approves and calls as the user `agent`. */
async function approvedCall(tenant: TestTenant) {
  const call = () => tenant.call('s_echo', { message: 'a private word' });
  const { id } = (await call().expect(202)).body.approval;
  await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  await call().expect(200);
}

const idle = { onEvent() {}, onEnd() {} };

describe('the event stream', () => {
  it("shows each caller what their role may see, and nothing of another tenant's", async () => {
    const [tenant, other] = [app.tenant(), app.tenant()];
    const [operator, agent, otherAgent, reader, stranger] = await Promise.all([
      follow(tenant.caller('operator')),
      follow(tenant.caller('agent')),
      follow(tenant.caller('agent', 'bob')),
      follow(tenant.caller('reader', 'agent')),
      follow(other.caller()),
    ]);
    await tenant.register('s', await startServer(), { requiresApproval: true });
    await approvedCall(tenant);
    await tenant.admin.post('/approval-rules').send({ effect: 'deny', server: 's' }).expect(200);
    await tenant.admin.delete('/mcp-servers/s').expect(204);
    await other.admin.post('/approval-rules').send({ effect: 'deny', server: 's' }).expect(200);

    const listed = ['server.changed', 'tools.changed', 'state.changed'];
    const called = ['approval.requested', 'approval.decided', 'call.finished'];
    await expect
      .poll(operator.types)
      .toEqual([...listed, ...called, 'rules.changed', 'server.changed']);
    await expect.poll(agent.types).toEqual([...listed, ...called, 'server.changed']);
    await expect.poll(otherAgent.types).toEqual([...listed, 'server.changed']);
    await expect.poll(reader.types).toEqual([...listed, 'server.changed']);
    await expect
      .poll(() => stranger.events)
      .toEqual([{ type: 'rules.changed', tenantId: other.id }]);
    expect(agent.events[5]).toMatchObject({ tool: 's_echo', userId: 'agent', outcome: 'ok' });
    expect(JSON.stringify(operator.events)).not.toContain('private');
    await app.api().get('/events').expect(401);
  });

  async function aboutNewServer(tenant) {
    const { body } = await tenant.admin
      .put('/mcp-servers/s')
      .send({ endpoint: (await startServer()).url, enabled: false });
    return { tenantId: tenant.id, serverId: body.id, server: 's' };
  }

  it("shows nobody, admins included, what concerns another user's own account", async () => {
    const tenant = app.tenant();
    const about = await aboutNewServer(tenant);
    const [ann, admin] = [
      await follow(tenant.caller('agent', 'ann')),
      await follow(tenant.caller()),
    ];
    for (const owner of ['ann', 'bob', ''])
      app.get(EventBus).emit('tools.changed', { ...about, owner });
    await expect.poll(() => ann.events).toMatchObject([{ owner: 'ann' }, { owner: '' }]);
    await expect.poll(() => admin.events).toMatchObject([{ owner: '' }]);
  });

  it('tells a confined caller of its own calls and of toolsets, and of no server', async () => {
    const tenant = app.tenant();
    const { types } = await follow({ ...tenant.caller('admin', 'agent'), toolset: 'a' });
    await tenant.register('s', await startServer());
    await tenant.call('s_echo', { message: 'hi' }).expect(200);
    await tenant.admin.put('/toolsets/a').send({}).expect(200);
    await expect.poll(types).toEqual(['call.finished', 'toolsets.changed']);
  });

  it('sends a comment while nothing happens', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const { comments } = await follow(app.tenant().caller());
    vi.advanceTimersByTime(30_000);
    await expect.poll(() => comments.length).toBeGreaterThanOrEqual(2);
  });

  it('is cut off when its reader falls far behind', async () => {
    const tenant = app.tenant();
    const about = await aboutNewServer(tenant);
    const { ended } = await follow(tenant.caller());
    // The reader shares our event loop, so it reads nothing meanwhile.
    const event = { ...about, server: 's'.repeat(2 ** 20), owner: '' };
    for (let count = 0; count < 32; count++) app.get(EventBus).emit('tools.changed', event);
    expect(await ended).toContain('terminated');
  });

  it('is refused past the caps for a user and a tenant, until one closes', async () => {
    const tenant = app.tenant();
    const events = app.get(McpEventsService);
    const watchAs = (user: string) => events.watch(tenant.caller('agent', user), idle);
    const first = await follow(tenant.caller('agent', 'ann'));
    for (let count = 1; count < MAX_WATCHERS_PER_USER; count++) watchAs('ann');
    await tenant.as('agent', 'ann').get('/events').expect(429).expect('retry-after', '10');

    for (let count = MAX_WATCHERS_PER_USER; count < MAX_WATCHERS_PER_TENANT; count++) {
      watchAs(`user${count}`);
    }
    await tenant.admin.get('/events').expect(429);
    await follow(app.tenant().caller());
    first.close();
    await expect.poll(() => watchAs('ann')).toBeTypeOf('function');
  });

  it('ends after its lifetime, so that its caller is checked again', () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const onEnd = vi.fn();
    app.get(McpEventsService).watch(app.tenant().caller(), { ...idle, onEnd });
    vi.advanceTimersByTime(WATCH_LIFETIME - 1);
    expect(onEnd).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1);
    expect(onEnd).toHaveBeenCalledOnce();
  });

  it('ends when events may have been missed', async () => {
    const { ended } = await follow(app.tenant().caller());
    app.get(EventBus).emit('cache.reset', {});
    expect(await ended).toBe('cleanly');
  });
});

it('tells a host until it unsubscribes, whatever other listeners throw', async () => {
  const tenant = app.tenant();
  const events = app.get(McpEventsService);
  const fail = () => Promise.reject(new Error('The pager is off.'));
  onTestFinished(events.subscribe('approval.requested', fail));
  events.watch(tenant.caller(), { ...idle, onEvent: fail });
  const heard: McpEvent[] = [];
  const unsubscribe = events.subscribe('approval.requested', (event) => heard.push(event));

  await tenant.register('s', await startServer(), { requiresApproval: true });
  await approvedCall(tenant);
  unsubscribe();
  await approvedCall(tenant);
  expect(heard).toMatchObject([
    { type: 'approval.requested', tenantId: tenant.id, tool: 's_echo' },
  ]);
  expect(app.logs.join()).toContain('The pager is off.');
  expect(() => events.subscribe('approval.asked' as never, fail)).toThrow('approval.requested');
});

it.each(PLATFORMS)('ends its streams at shutdown on %s', async (platform) => {
  const closing = await startApp({}, { platform });
  const { ended } = await follow(closing.tenant().caller(), closing);
  await closing.close();
  expect(await ended).toBe('cleanly');
});

describe.skipIf(!POSTGRES_URL)('with two replicas', () => {
  let one: TestApp;
  let two: TestApp;
  beforeAll(async () => {
    const database = await createDatabase();
    const options = { database: database.options };
    [one, two] = await Promise.all([startApp(options), startApp(options)]);
    return () => Promise.all([one.close(), two.close()]).then(database.drop);
  });

  it('tells a host once, or on every replica if it asks for that', async () => {
    const [once, everywhere]: [string[], string[]] = [[], []];
    for (const [name, replica] of Object.entries({ one, two })) {
      const events = replica.get(McpEventsService);
      events.subscribe('rules.changed', () => once.push(name));
      events.subscribe('rules.changed', () => everywhere.push(name), { everyReplica: true });
    }
    await one.tenant().admin.post('/approval-rules').send({ effect: 'deny', server: 's' });
    await expect.poll(() => everywhere.toSorted()).toEqual(['one', 'two']);
    expect(once).toEqual(['one']);
  });

  it('relays the calls of a tenant that is watched elsewhere, once each, and no others', async () => {
    const [watched, unwatched] = [one.tenant(), one.tenant()];
    const server = await startServer();
    await Promise.all([watched.register('s', server), unwatched.register('s', server)]);
    const told = new Promise((resolve) =>
      one.get(EventBus).on('calls.watched', (_, local) => local || resolve(true)),
    );
    const streams = [await follow(watched.caller(), two), await follow(watched.caller(), one)];
    await told;

    await unwatched.call('s_echo', { message: 'hi' }).expect(200);
    const calls = Array.from({ length: 20 }, () => watched.call('s_echo', { message: 'hi' }));
    const ids = (await Promise.all(calls)).map(({ body }): string => body.callId).toSorted();
    for (const { events } of streams) {
      const heard = () => events.flatMap((event) => ('callId' in event ? event.callId : []));
      await expect.poll(() => heard().toSorted()).toEqual(ids);
    }
    const batches = await one.sql(
      `SELECT events::text FROM mcp.changes WHERE events::text ~ 'relayed'`,
    );
    expect(batches.length).toBeLessThan(ids.length);
    expect(JSON.stringify(batches)).not.toContain(unwatched.id);
  });
});
