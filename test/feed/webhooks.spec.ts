import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { McpTenantsService } from '../../src';
import { CallRepository } from '../../src/calls/log/call.repository';
import { Database } from '../../src/core/database/database';
import { ChangeFeed } from '../../src/core/events/change-feed';
import { type TestApp, startApp, startServer } from '../support/app';
import { createDatabase } from '../support/database';
import { endedCalls } from '../support/feed';
import { newKey } from '../support/oauth';
import { startReceiver, verify } from '../support/receiver';
import { gate } from '../support/remote';

let app: TestApp;
beforeAll(async () => void (app = await startApp({ encryptionKeys: [newKey()] })));
afterAll(() => app.close());

/** A new tenant with the webhook `hook`, which is deleted before its receiver stops. */
async function withWebhook(answer?, events = ['call.finished'], of = app) {
  const tenant = of.tenant();
  const receiver = await startReceiver(answer);
  const save = (fields) => tenant.admin.put('/webhooks/hook').send({ events, ...fields });
  const { secret } = (await save({ url: receiver.url }).expect(200)).body;
  if (of === app) onTestFinished(() => tenant.admin.delete('/webhooks/hook').then(() => {}));
  return {
    tenant,
    receiver,
    secret,
    save,
    status: async () => (await tenant.admin.get('/webhooks/hook').expect(200)).body.status,
    endCalls: (count, fields = {}) =>
      of.get(CallRepository).end(endedCalls(tenant.id, count, fields)),
  };
}

it('posts the wanted items of its own tenant, signed, and those of one approval in order', async () => {
  const { tenant, receiver, secret, status } = await withWebhook(undefined, [' Approval.* ']);
  const other = await withWebhook(undefined, ['*']);
  await tenant.register('s', await startServer(), { requiresApproval: true });
  const { approval } = (await tenant.call('s_echo', { message: 'é😀' }).expect(202)).body;
  await tenant.admin.post(`/approvals/${approval.id}/decide`).send({ approved: true }).expect(200);
  await tenant.call('s_echo', { message: 'é😀' }).expect(200);

  await expect
    .poll(status)
    .toMatchObject({ state: 'ok', pending: 0, nextAttemptAt: null, lastError: null });
  const { items } = (await tenant.admin.get('/feed')).body;
  const wanted = items.filter(({ type }) => type.startsWith('approval.'));
  expect(wanted).toHaveLength(3);
  expect(receiver.requests.map((request) => verify(secret, request))).toEqual(wanted);
  expect(receiver.requests[0]).toMatchObject({
    path: '/hook/path-token?key=query-token',
    headers: { 'webhook-id': wanted[0].id },
  });
  expect(() => verify(other.secret, receiver.requests[0])).toThrow('No matching signature');
  await expect
    .poll(other.receiver.accepted)
    .toMatchObject([{ type: 'audit.webhook.created', tenantId: other.tenant.id }]);
});

it('shows its secret once, keeps it and the URL out of everything, and goes with its tenant', async () => {
  const { tenant, receiver, secret, save, status, endCalls } = await withWebhook(() => 500);
  await endCalls(1);
  await expect.poll(status).toMatchObject({ state: 'failing' });
  const answers = await Promise.all([
    save({ events: ['*'] }).expect(200),
    tenant.admin.post('/webhooks/hook/test').expect(200),
    ...['/webhooks', '/audit', '/feed', '/export'].map((path) =>
      tenant.admin.get(path).expect(200),
    ),
  ]);
  const everything = [...answers.map(({ text }) => text), await app.dump(), ...app.logs].join();
  for (const hidden of [secret.slice(6), 'path-token', 'query-token'])
    expect(everything).not.toContain(hidden);
  expect(answers[0].body.origin).toBe(receiver.origin);

  await app.get(McpTenantsService).remove(tenant.caller());
  // The news of the removal names the tenant.
  await app.sql('DELETE FROM mcp.changes');
  expect(await app.dump()).not.toContain(tenant.id);
});

it('sends a test, and signs with both secrets after a rotation', async () => {
  const { tenant, receiver, secret } = await withWebhook();
  const rotate = async () =>
    (await tenant.admin.post('/webhooks/hook/rotate-secret').expect(200)).body.secret;
  const [second, third] = [await rotate(), await rotate()];
  const { body } = await tenant.admin.post('/webhooks/hook/test').expect(200);

  expect(body).toMatchObject({ delivered: true, status: 204, error: null });
  for (const one of [second, third])
    expect(verify(one, receiver.requests[0]).type).toBe('webhook.test');
  expect(() => verify(secret, receiver.requests[0])).toThrow('No matching signature');
});

it('follows no redirect', async () => {
  const { tenant, receiver } = await withWebhook(() => [307, { location: '/elsewhere' }]);
  const { body } = await tenant.admin.post('/webhooks/hook/test').expect(200);
  expect(body).toMatchObject({
    delivered: false,
    error: expect.stringContaining('Redirects are not followed'),
  });
  expect(receiver.requests).toHaveLength(1);
});

it('backs off from a receiver that is down, shows it, and then delivers everything', async () => {
  let answer = 503;
  const { receiver, status, endCalls } = await withWebhook(() => answer);
  await endCalls(300);
  await expect.poll(status).toMatchObject({
    state: 'failing',
    lastError: 'The receiver answered 503.',
    pending: 300,
    oldestPendingAt: expect.any(String),
    nextAttemptAt: expect.any(String),
  });
  expect(receiver.requests.length).toBeLessThan(100);

  answer = 200;
  await expect
    .poll(status)
    .toMatchObject({ state: 'ok', pending: 0, oldestPendingAt: null, givenUp: 0 });
  const accepted = receiver.accepted().map(({ id }) => id);
  expect([accepted.length, new Set(accepted).size]).toEqual([300, 300]);
  expect(new Set(receiver.requests.map(({ headers }) => headers['webhook-id']))).toEqual(
    new Set(accepted),
  );
});

it('waits as long as Retry-After asks, unless it is saved again', async () => {
  let answer: unknown = [429, { 'retry-after': '600' }];
  const { save, status, endCalls } = await withWebhook(() => answer);
  await endCalls(1);
  await expect.poll(status).toMatchObject({ state: 'failing' });
  expect(Date.parse((await status()).nextAttemptAt) - Date.now()).toBeGreaterThan(500_000);
  answer = 200;
  await save({}).expect(200);
  await expect.poll(status).toMatchObject({ state: 'ok', pending: 0 });
});

it.each([422, 500])(
  'lets later events pass one that always gets %i, and gives it up after days',
  async (refusal) => {
    const { tenant, receiver, status, endCalls } = await withWebhook(({ data }) =>
      data.tool === 'bad' ? refusal : 200,
    );
    await endCalls(1, { tool: 'bad' });
    await expect.poll(status).toMatchObject({ state: 'failing' });
    await endCalls(5);
    await expect.poll(receiver.accepted).toHaveLength(5);
    await expect.poll(status).toMatchObject({ pending: 1, givenUp: 0 });

    await app.sql(
      `UPDATE mcp.webhook_retries SET first_failed_at = now() - interval '4 days', due_at = now() WHERE tenant_id = $1`,
      [tenant.id],
    );
    await expect.poll(status).toMatchObject({ pending: 0, givenUp: 1 });
  },
);

it('gives up nothing over an outage alone', async () => {
  const { tenant, status, endCalls } = await withWebhook(() => 503);
  await endCalls(1);
  await expect.poll(status).toMatchObject({ state: 'failing' });
  const [{ attempts }] = await app.sql(
    `UPDATE mcp.webhook_retries SET first_failed_at = now() - interval '4 days', due_at = now() WHERE tenant_id = $1 RETURNING attempts`,
    [tenant.id],
  );
  await expect
    .poll(() =>
      app.sql('SELECT FROM mcp.webhook_retries WHERE tenant_id = $1 AND attempts > $2', [
        tenant.id,
        attempts,
      ]),
    )
    .toHaveLength(1);
  expect(await status()).toMatchObject({ pending: 1, givenUp: 0 });
});

it('gives up nothing that fails once more while the receiver catches up after days', async () => {
  let isDown = true;
  const { tenant, receiver, save, status, endCalls } = await withWebhook(({ data }) =>
    isDown || data.tool === 'slow' ? 503 : 200,
  );
  const update = (table, fields) =>
    app.sql(`UPDATE mcp.${table} SET ${fields} WHERE tenant_id = $1`, [tenant.id]);
  const count = async (table, condition) =>
    (await app.sql(`SELECT FROM mcp.${table} WHERE tenant_id = $1 AND ${condition}`, [tenant.id]))
      .length;
  await endCalls(2, { tool: 'slow' });
  await expect.poll(() => count('webhook_retries', 'true')).toBe(2);
  await save({ enabled: false }).expect(200);
  await expect.poll(() => count('webhooks', 'lease IS NULL')).toBe(1);

  // Four days on, one event is due in the round that finds the receiver back, and one is not.
  await endCalls(1);
  isDown = false;
  await update(
    'webhook_retries',
    `first_failed_at = now() - interval '4 days', attempts = 0, due_at = now() + interval '1 hour' *
       (position - (SELECT min(position) FROM mcp.webhook_retries WHERE tenant_id = $1))`,
  );
  await update('webhooks', 'failures = 5000, due_at = now(), enabled = true');
  await app.get(ChangeFeed).broadcast(['webhooks.changed', { tenantId: tenant.id }]);

  await expect.poll(receiver.accepted).toHaveLength(1);
  await expect.poll(() => count('webhook_retries', 'attempts < 2')).toBe(0);
  expect(await status()).toMatchObject({ pending: 2, givenUp: 0 });
});

it('lets a silent receiver delay no other webhook, and ends its requests at the deadline', async () => {
  const silence = gate<number>();
  const { tenant, receiver, status, endCalls } = await withWebhook(() => silence.opened);
  const quick = await startReceiver();
  await tenant.admin
    .put('/webhooks/quick')
    .send({ url: quick.url, events: ['call.*'] })
    .expect(200);
  await endCalls(1);
  await expect.poll(() => receiver.requests).toHaveLength(1);
  await endCalls(600);

  await expect.poll(() => quick.accepted().length).toBe(601);
  await expect
    .poll(status)
    .toMatchObject({ pending: 601, lastError: 'The receiver did not answer within 10 seconds.' });
});

it('holds events while it is disabled, and says if retention took some', async () => {
  const brief = await startApp({ encryptionKeys: [newKey()], callRetention: '2s' });
  onTestFinished(brief.close);
  const { receiver, save, status, endCalls } = await withWebhook(undefined, undefined, brief);
  await save({ enabled: false }).expect(200);
  await endCalls(2);
  expect(await status()).toMatchObject({
    state: 'disabled',
    pending: 2,
    nextAttemptAt: null,
    overtakenAt: null,
  });
  await expect.poll(status).toMatchObject({ pending: 0 });

  await endCalls(1);
  await save({ enabled: true }).expect(200);
  await expect.poll(status).toMatchObject({ state: 'ok', overtakenAt: expect.any(String) });
  expect(receiver.accepted()).toHaveLength(1);
});

it('goes on after restarts that replace the encryption key', async () => {
  const { options: database, drop } = await createDatabase({ lasting: true });
  const [oldKey, key] = [newKey(), newKey()];
  const first = await startApp({ database, encryptionKeys: [oldKey] });
  const { tenant, receiver, secret } = await withWebhook(undefined, undefined, first);
  await first.close();
  await (await startApp({ database, encryptionKeys: [key, oldKey] })).close();
  const last = await startApp({ database, encryptionKeys: [key] });
  onTestFinished(() => last.close().then(drop));

  await last.get(CallRepository).end(endedCalls(tenant.id, 1));
  await expect.poll(() => receiver.requests).toHaveLength(1);
  expect(verify(secret, receiver.requests[0]).type).toBe('call.finished');
});

it('names what is wrong with a definition', async () => {
  const { url } = await startReceiver();
  const strict = await startApp({ allowedPrivateHosts: [] });
  onTestFinished(strict.close);
  const events = ['*'];
  // This app has no keys, so none of these could be saved or sent to.
  const put = (body, name = 'hook') => strict.tenant().admin.put(`/webhooks/${name}`).send(body);
  for (const [body, message] of [
    [{ events }, 'url is needed'],
    [{ url, events }, 'add it to allowedPrivateHosts'],
    [{ url: 'http://hooks.example/', events }, 'must be https'],
    [{ url: 'hooks.example', events }, 'must be an https URL'],
    [{ url: 'https://a:b@hooks.example', events }, 'no user name'],
    [{ events: [] }, 'events must be a list'],
    [{ events: 'call.finished' }, 'events must be a list'],
    [{ events: ['call.finish'] }, '"call.finish", which is no event type'],
    [{ events: ['call*'] }, 'no event type'],
    [{ events: ['server.created'] }, 'did you mean audit.server.created'],
  ] as const) {
    expect((await put(body).expect(400)).body.detail).toContain(message);
  }
  await put({ events }, 'a.b').expect(400);
  const { body } = await put({ url: 'https://hooks.example/', events }).expect(409);
  expect(body).toMatchObject({
    code: 'encryption_not_configured',
    detail: expect.stringContaining('encryptionKeys'),
  });
});

it('allows a tenant 20 webhooks', async () => {
  const { admin } = app.tenant();
  const definition = { url: (await startReceiver()).url, events: ['*'], enabled: false };
  const saves = Array.from({ length: 21 }, (_, n) => admin.put(`/webhooks/w${n}`).send(definition));
  expect(
    (await Promise.all(saves)).map(({ status }) => status).filter((status) => status !== 200),
  ).toEqual([429]);
});

it('stops querying while there is no webhook', async () => {
  const quiet = await startApp();
  onTestFinished(quiet.close);
  const query = vi.spyOn(quiet.get(Database), 'query');
  const count = (pattern) => query.mock.calls.filter(([text]) => pattern.test(text)).length;
  // The search for lost calls serves as a clock: it runs every five seconds.
  await expect.poll(() => count(/call_writers/)).toBeGreaterThan(0);
  expect(count(/webhook|feed_/)).toBeLessThanOrEqual(1);
});

it('delivers nothing while the enabled option is off, and catches up once it is on', async () => {
  const database = await createDatabase({ lasting: true });
  onTestFinished(database.drop);
  const options = { database: database.options, encryptionKeys: [newKey()] };
  const off = await startApp({ ...options, enabled: false });
  const { receiver, endCalls, status } = await withWebhook(undefined, undefined, off);
  await endCalls(1);
  // This is three times as long as a replica takes to notice an event.
  await sleep(1500);
  expect([receiver.requests, (await status()).state]).toEqual([[], 'idle']);
  await off.close();

  const on = await startApp(options);
  await expect.poll(receiver.accepted).toMatchObject([{ type: 'call.finished' }]);
  await on.close();
});
