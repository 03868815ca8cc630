import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { McpToolsService } from '../../src';
import { InboxReview } from '../../src/calls/approvals/inbox-review';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';

let app: TestApp;
let tenant: TestTenant;
let server;
beforeAll(async () => void (app = await startApp()));
beforeEach(async () => {
  tenant = app.tenant();
  server = await startServer();
  await tenant.register('s', server, { requiresApproval: true });
});
afterAll(() => app.close());

const args = { message: 'hi', nested: { a: 1, b: 'nul\0' } };
const call = (given: object = args) => tenant.call('s_echo', given);
const ask = async () => (await call().expect(202)).body.approval.id;
const decide = (id, approved = true, reason?) =>
  tenant.as('operator').post(`/approvals/${id}/decide`).send({ approved, reason });
const pending = async () => (await tenant.as('operator').get('/approvals')).body;
const callAndWait = (options = {}) =>
  app
    .get(McpToolsService)
    .call(tenant.caller('agent'), 's_echo', args, { waitForApproval: true, ...options });

it('sends nothing, and leaves one approval that identical calls share', async () => {
  const reordered = { nested: { b: 'nul\0', a: 1 }, message: 'hi' };
  const answers = await Promise.all(
    [call(), call(), call(reordered), call()].map((r) => r.expect(202)),
  );
  expect(new Set(answers.map(({ body }) => body.approval.id)).size).toBe(1);
  expect(await pending()).toMatchObject([
    { status: 'pending', userId: 'agent', tool: 's_echo', arguments: args },
  ]);
  expect(server.calls).toEqual([]);
});

it('lets fifty concurrent repeats of an approved call reach the server once', async () => {
  await decide(await ask()).expect(200);
  const answers = await Promise.all(Array.from({ length: 50 }, () => call()));
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
  expect(answers.filter(({ status }) => status === 202)).toHaveLength(49);
  expect(server.calls).toMatchObject([{ name: 'echo', arguments: args }]);
  expect(await pending()).toHaveLength(1);
});

it('holds for that user and those arguments only', async () => {
  await decide(await ask());
  await call({ ...args, message: 'other' }).expect(202);
  await tenant
    .as('agent', 'other')
    .post('/tools/s_echo/call')
    .send({ arguments: args })
    .expect(202);
  await call().expect(200);
});

it('asks again after the tool or the connection changes', async () => {
  await decide(await ask());
  server.setTools([{ name: 'echo', description: 'Now also sends mail.' }]);
  await tenant.admin.post('/mcp-servers/refresh');
  await decide(await ask());
  await tenant.register('s', server, { requiresApproval: true, headers: { 'X-Region': 'us' } });
  await ask();
  expect(server.calls).toEqual([]);
});

it('refuses a rejected call with the reason, and records both', async () => {
  const id = await ask();
  await decide(id, false, 'Not today').expect(200);
  const { body } = await call().expect(403);
  expect(body).toMatchObject({
    code: 'approval_rejected',
    detail: expect.stringContaining('Not today'),
  });
  await decide(id, false).expect(200);
  await decide(id, true).expect(409);

  expect((await tenant.admin.get('/calls')).body.items).toMatchObject([{ outcome: 'denied' }]);
  const audit = await tenant.admin.get('/audit?action=approval.rejected');
  expect(audit.body.items).toMatchObject([{ userId: 'operator', target: 's_echo' }]);
});

it('does not run a call again when its approval is repeated', async () => {
  const id = await ask();
  await decide(id);
  await call().expect(200);
  expect((await decide(id).expect(200)).body.status).toBe('used');
  await call().expect(202);
});

it.each([undefined, true, false])(
  'expires after 24 hours when the decision is %s',
  async (approved) => {
    const id = await ask();
    const [{ createdAt, expiresAt }] = await pending();
    expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(86_400_000);
    if (approved !== undefined) await decide(id, approved);
    await app.sql('UPDATE mcp.approvals SET expires_at = now() WHERE id = $1', [id]);

    expect(await pending()).toEqual([]);
    await decide(id).expect(409);
    expect(await ask()).not.toBe(id);
  },
);

it("keeps an agent from deciding, and from seeing another's approval", async () => {
  const id = await ask();
  await tenant.as('agent').post(`/approvals/${id}/decide`).send({ approved: true }).expect(403);
  await tenant.as('agent').get(`/approvals/${id}`).expect(200);
  await tenant.as('agent', 'other').get(`/approvals/${id}`).expect(404);
  await decide('not-an-id').expect(404);
  await decide(id, 'true').expect(400);
});

it('goes on waiting if an async onApprovalRequired fails', async () => {
  const onApprovalRequired = async ({ id }) => {
    await decide(id);
    throw new Error('the chat tool is down');
  };
  expect((await callAndWait({ onApprovalRequired })).status).toBe('completed');
  await expect.poll(() => app.logs.join()).toContain('the chat tool is down');
});

it('waits for the decision when asked to', async () => {
  const approved = await callAndWait({ onApprovalRequired: ({ id }) => decide(id).then() });
  expect(approved.status).toBe('completed');
  expect((await callAndWait({ waitForApproval: '50ms' })).status).toBe('approval_required');

  const controller = new AbortController();
  const cancelled = callAndWait({
    signal: controller.signal,
    onApprovalRequired: () => controller.abort(),
  });
  await expect(cancelled).rejects.toMatchObject({ code: 'cancelled' });
  const rejected = callAndWait({ onApprovalRequired: ({ id }) => decide(id, false).then() });
  await expect(rejected).rejects.toMatchObject({ code: 'approval_rejected' });
  expect(server.calls).toHaveLength(1);
});

it('keeps an approval whose call was refused unseen, but not one that may have run', async () => {
  const id = await ask();
  await decide(id);
  const status = async () => (await tenant.admin.get(`/approvals/${id}`)).body.status;
  server.failWith(401, { times: 1 });
  await call().expect(409);
  expect(await status()).toBe('approved');

  server.dropMidCall({ times: 1 });
  await call().expect(502);
  expect(await status()).toBe('used');
});

it.each([
  ['number', 250, 2],
  ['size', 8, 4 * 2 ** 20],
])(
  "caps the %s of one user's pending approvals, and leaves room for others",
  async (_, count, bytes) => {
    const id = await ask();
    await app.sql(
      `INSERT INTO mcp.approvals (tenant_id, id, user_id, tool, server, reach, connection_id, tool_version, owner, definition, tool_changes, fingerprint, arguments, expires_at)
     SELECT tenant_id, gen_random_uuid(), user_id, tool, server, reach, connection_id, tool_version, owner, definition, tool_changes, n::text, rpad('{}', $3), expires_at
     FROM mcp.approvals, generate_series(1, $2::int) n WHERE id = $1`,
      [id, count, bytes],
    );
    // The review that follows the server's registration may run at any moment, and must keep them.
    await app.get(InboxReview).run(tenant.id);
    const { body } = await call({ message: 'more' }).expect(429).expect('retry-after', '60');
    expect(body.detail).toContain('This user');
    await call().expect(202);
    await tenant
      .as('agent', 'bob')
      .post('/tools/s_echo/call')
      .send({ arguments: args })
      .expect(202);
  },
);

it("forgets the approved definitions of a deleted server's tools, and of no other's", async () => {
  await tenant.register('s2', server);
  await decide(await ask()).expect(200);
  await tenant.admin.post('/approval-rules').send({ effect: 'allow', tool: 's2_echo' }).expect(200);
  const kept = () =>
    app.sql('SELECT tool FROM mcp.approved_tools WHERE tenant_id = $1', [tenant.id]);
  expect(await kept()).toHaveLength(2);
  await tenant.admin.delete('/mcp-servers/s').expect(204);
  expect(await kept()).toEqual([{ tool: 's2_echo' }]);
});
