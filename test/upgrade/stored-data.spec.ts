import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { accountOf } from '../support/oauth';
import type { Standalone } from '../support/standalone';
import {
  type Api,
  DATABASES,
  type Deployment,
  ask,
  call,
  createDeployment,
  decide,
  read,
  toolNames,
} from './builds';
import { killMigrations } from './killed-migrations';
import {
  ENVIRONMENT,
  type Remotes,
  SECRET,
  readEverything,
  startRemotes,
  storeEverything,
} from './one-of-everything';

describe.each(DATABASES)('what the release stored in %s', (kind) => {
  let deployment: Deployment;
  let remotes: Remotes;
  let stored: Awaited<ReturnType<typeof storeEverything>>;
  let server: Standalone;
  let admin: Api;

  beforeAll(async () => {
    deployment = await createDeployment(kind, ENVIRONMENT);
    remotes = await startRemotes();
  });
  afterAll(() => Promise.all([deployment?.remove(), remotes?.stop()]));

  // The later tests go on from here.
  it('is migrated by a start that follows killed migrations', async () => {
    stored = await storeEverything(deployment, remotes);
    // A command that only looks must not take away the way back.
    expect(await deployment.current.run('keys', 'list')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is at version 6'),
    });
    await killMigrations(deployment);
    server = await deployment.current.start();
    admin = server.api(stored.keys.admin);
    expect(server.key).toBeUndefined();
    await admin.get('/me').expect(200);
  });

  it('reads as it did', async () => {
    const { servers, audit, held, grant, ...same } = stored.lists;
    const now = await readEverything(admin);
    expect(now).toMatchObject(same);
    expect(now.grant).toMatchObject({ ...grant, redirectUri: expect.stringContaining(server.url) });
    expect(now.servers).toMatchObject(
      servers.map(({ status: { state, toolCount }, ...rest }) => ({
        ...rest,
        status: { state, toolCount },
      })),
    );
    expect(now.audit.items.slice(-audit.items.length)).toMatchObject(audit.items);
    expect(now.held).toEqual(expect.arrayContaining([expect.objectContaining(held[0])]));
    expect((await read(admin, '/usage')).total).toMatchObject({ calls: 2, errors: 1 });
  });

  it('keeps its tools, rules and approvals when every server is listed again', async () => {
    await admin.post('/mcp-servers/refresh').expect(200);
    const { tools, rules, approvals } = stored.lists;
    expect(rules.map(({ state }) => state)).toEqual(Array(7).fill('active'));
    expect(await readEverything(admin)).toMatchObject({ tools, rules, approvals });
  });

  it('keeps its rules and approvals when a server is edited', async () => {
    await admin
      .patch('/mcp-servers/bank')
      .send({ forwardMeta: ['example.com/trace'] })
      .expect(200);
    const { rules, approvals } = stored.lists;
    expect(await readEverything(admin)).toMatchObject({ rules, approvals });
  });

  it('follows its rules', async () => {
    await call(admin, 'bank_pay', { amount: 5 }).expect(200);
    expect(remotes.bank.calls.at(-1).headers).toMatchObject({ 'x-region': 'eu', 'x-key': SECRET });
    await call(admin, 'modern_echo', { message: 'hi' }).expect(200);
    await call(admin, 'sse_echo', { message: 'hi' }).expect(200);
    await call(admin, 'sse_echo', { message: 'ask' }).expect(202);
    await call(admin, 'bank_balance').expect(202);
    await call(server.api(stored.keys.ann), 'bank_balance').expect(200);
    expect((await call(admin, 'bank_close')).body.code).toBe('call_denied');
  });

  it('honours each approval once', async () => {
    const { pending, approved, used } = stored.approvals;
    expect(await ask(admin, 'bank_pay', { amount: 100 })).toBe(pending);
    await decide(admin, pending, {
      approved: true,
      remember: { conditions: [{ path: 'amount', equals: 100 }] },
    }).expect(200);
    await call(admin, 'bank_pay', { amount: 100 }).expect(200);
    expect((await read(admin, `/approvals/${pending}`)).status).toBe('used');
    expect((await read(admin, '/approval-rules')).map(({ state }) => state)).toEqual(
      Array(8).fill('active'),
    );

    const args = { amount: 200, $note: 'für Zoë' };
    await call(admin, 'bank_pay', args).expect(200);
    expect(await ask(admin, 'bank_pay', args)).not.toBe(approved);
    expect(await ask(admin, 'bank_pay', { amount: 400 })).not.toBe(used);
    expect((await call(admin, 'bank_pay', { amount: 300 })).body.code).toBe('approval_rejected');
    await call(admin, 'mail_of_bob').expect(200);
  });

  it('serves what was pinned, and holds the rest', async () => {
    await call(admin, 'pinned_pay', { amount: 1 }).expect(200);
    await call(admin, 'pinned_close').expect(404);
  });

  it('uses and renews its sign-ins', async () => {
    const accounts = async () => [
      accountOf(await call(admin, 'crm_whoami')),
      accountOf(await call(admin, 'mail_whoami')),
    ];
    expect(await accounts()).toEqual(['alice', 'bob']);
    await remotes.issuer.revoke(remotes.issuer.accessTokens);
    await expect.poll(accounts).toEqual(['alice', 'bob']);
    expect(remotes.issuer.refreshes).toBe(2);
  });

  it('keeps each API key to its tenant and toolset', async () => {
    const { ann, otherTenant, revoked } = stored.keys;
    expect(await toolNames(server.api(ann))).toEqual(['bank_balance', 'sse_echo']);
    expect((await server.api(ann).post('/toolsets/support/resolve')).text).toContain('The terms');
    expect(await toolNames(server.api(otherTenant))).toEqual(['theirs_echo']);
    await server.api(revoked).get('/me').expect(401);
  });

  it('imports its export', async () => {
    const { exported, servers } = stored.lists;
    for (const name of ['modern', 'pinned', 'sse', 'mail'])
      await admin.delete(`/mcp-servers/${name}`).expect(204);
    await admin.post('/mcp-servers/import').send(exported).expect(200);
    expect(await read(admin, '/mcp-servers')).toHaveLength(servers.length);
    expect(await read(admin, '/export')).toMatchObject(exported);
  });

  it('is refused by the release afterwards', async () => {
    await server.stop();
    await expect(deployment.released.start()).rejects.toThrow('Upgrade the package');
  });
});
