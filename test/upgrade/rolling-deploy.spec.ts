import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Client as Postgres } from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ScriptedMcpServer } from '../../src/testing/scripted-mcp-server';
import type { Standalone } from '../support/standalone';
import {
  type Api,
  type Deployment,
  ask,
  call,
  createDeployment,
  decide,
  read,
  register,
  toolNames,
} from './builds';

/** Migrates as the owner, and returns the settings for a role with the rights that docs/guides/production.md names. */
async function asLimitedRole({ released, database }: Deployment) {
  expect(await released.run('migrate')).toMatchObject({ code: 0 });
  const role = `app_${randomBytes(6).toString('hex')}`;
  const owner = new Postgres(database.url);
  await owner.connect();
  await owner
    .query(
      `CREATE ROLE ${role} LOGIN;
    GRANT USAGE ON SCHEMA mcp TO ${role};
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA mcp TO ${role};
    GRANT USAGE ON ALL SEQUENCES IN SCHEMA mcp TO ${role};
    ALTER DEFAULT PRIVILEGES IN SCHEMA mcp GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO ${role};
    ALTER DEFAULT PRIVILEGES IN SCHEMA mcp GRANT USAGE ON SEQUENCES TO ${role}`,
    )
    .finally(() => owner.end());
  const url = Object.assign(new URL(database.url), { username: role });
  return { DATABASE_URL: url.href, Tracon__Mcp__Migrations: 'verify' };
}

describe('a replica of the release beside a current one', () => {
  let deployment: Deployment;
  let remote: ScriptedMcpServer;
  let replicas: Standalone[];
  let old: Api;
  let current: Api;
  let release: () => void;
  let slowCall: Promise<any>;
  const statuses: number[] = [];

  const add = async (name: string, fields = {}) => {
    await register(current, name, { endpoint: remote.url, ...fields });
    await expect.poll(() => toolNames(old)).toContain(`${name}_echo`);
  };

  beforeAll(async () => {
    const released = new Promise<string>((resolve) => (release = () => resolve('Done.')));
    remote = await ScriptedMcpServer.start({
      tools: [{ name: 'echo' }, { name: 'slow', handler: () => released }],
      resources: [{ uri: 'file:///plan.md', text: 'The plan' }],
    });
    deployment = await createDeployment('PostgreSQL');
    const first = await deployment.released.start(
      ['--allow-localhost'],
      await asLimitedRole(deployment),
    );
    old = first.api();
    await register(old, 'open', { endpoint: remote.url, requiresApproval: false });
    slowCall = call(old, 'open_slow').then();
    await vi.waitUntil(() => remote.calls.length > 0, 20_000);

    const starting = deployment.current.start(['--allow-localhost'], {
      Tracon__Mcp__PersonalServers: 'true',
      Tracon__Mcp__SecretStore: 'database',
    });
    const state = { isStarting: true };
    const calling = (async () => {
      while (state.isStarting) {
        statuses.push((await call(old, 'open_echo')).status);
        await sleep(50);
      }
    })();
    replicas = [first, await starting.finally(() => (state.isStarting = false))];
    await calling;
    current = replicas[1].api(first.key);
  });
  afterAll(() => Promise.all([deployment?.remove(), remote?.stop()]));

  it('makes and records calls before, during and after the migration', async () => {
    release();
    expect((await slowCall).status).toBe(200);
    statuses.push((await call(old, 'open_echo')).status, (await call(current, 'open_echo')).status);
    expect(new Set(statuses)).toEqual(new Set([200]));
    for (const api of [old, current]) {
      await expect
        .poll(async () =>
          (await read(api, '/calls?limit=1000')).items.map(({ outcome }) => outcome),
        )
        .toEqual(Array(statuses.length + 1).fill('ok'));
    }
    expect((await read(current, '/usage')).total).toMatchObject({
      calls: statuses.length + 1,
      errors: 0,
    });
  });

  it('shares approvals with it, each for one call', async () => {
    await add('asks');
    for (const [asker, other, message] of [
      [old, current, 'a'],
      [current, old, 'b'],
    ] as const) {
      const id = await ask(asker, 'asks_echo', { message });
      expect(await ask(other, 'asks_echo', { message })).toBe(id);
      const waiting = asker
        .post('/tools/asks_echo/call')
        .send({ arguments: { message }, waitForApproval: true })
        .then();
      await decide(other, id).expect(200);
      expect((await waiting).status).toBe(200);
      expect(await ask(other, 'asks_echo', { message })).not.toBe(id);
    }
  });

  it('shares servers, listings and rules with it', async () => {
    const changing = await ScriptedMcpServer.start();
    onTestFinished(() => changing.stop());
    for (const [writer, other, name] of [
      [old, current, 'one'],
      [current, old, 'two'],
    ] as const) {
      await toolNames(other);
      await register(writer, name, { endpoint: changing.url });
      changing.setTools([{ name: `new${name}` }]);
      await writer.post(`/mcp-servers/${name}/refresh`).expect(200);
      const tool = `${name}_new${name}`;
      await expect.poll(() => toolNames(other)).toContain(tool);
      for (const [effect, status] of [
        ['allow', 200],
        ['deny', 403],
      ]) {
        await writer.post('/approval-rules').send({ effect, tool }).expect(200);
        await expect.poll(async () => (await call(other, tool)).status).toBe(status);
      }
      await other.patch(`/mcp-servers/${name}`).send({ description: 'Changed' }).expect(200);
      expect((await read(writer, `/mcp-servers/${name}`)).description).toBe('Changed');
      await other.delete(`/mcp-servers/${name}`).expect(204);
      await expect.poll(() => toolNames(writer)).not.toContain(tool);
    }
  });

  it.each([
    ['access', { access: { users: ['admin'] } }],
    ['approvers', { approvers: 'Other' }],
    ['captured', { capturePayloads: true }],
    ['entered', { secretHeaders: { 'X-Key': 'an-entered-key' } }],
  ])('loses sight of a server with a setting that it lacks: %s', async (name, fields) => {
    await add(name, { requiresApproval: false });
    await current.patch(`/mcp-servers/${name}`).send(fields).expect(200);
    await expect.poll(() => toolNames(old)).not.toContain(`${name}_echo`);
    await call(old, `${name}_echo`).expect(404);
    await old.get(`/mcp-servers/${name}/resources/read?uri=file:///plan.md`).expect(404);
    await old.delete(`/mcp-servers/${name}`).expect(404);
    for (const clashing of [name, `${name}_more`])
      await old.put(`/mcp-servers/${clashing}`).send({ endpoint: remote.url }).expect(503);
    await old.post('/mcp-servers/refresh').expect(200);
    await expect.poll(async () => (await call(current, `${name}_echo`)).status).toBe(200);
  });

  it('never sees a personal server', async () => {
    await current.put('/my/mcp-servers/mine').send({ endpoint: remote.url }).expect(200);
    await current.post('/my/mcp-servers/mine/refresh').expect(200);
    await add('later');
    expect(await toolNames(current)).toContain('mine_echo');
    expect(await toolNames(old)).not.toContain('mine_echo');
    await decide(old, await ask(current, 'mine_echo')).expect(503);
  });

  it('neither asks nor decides where a rule names the approvers', async () => {
    await add('guarded', { requiresApproval: false });
    const rule = { effect: 'ask', tool: 'Guarded_echo', approvers: { groups: ['finance'] } };
    await current.post('/approval-rules').send(rule).expect(200);
    await expect.poll(async () => (await call(old, 'guarded_echo')).status).toBe(503);
    const id = await ask(current, 'guarded_echo');
    await decide(old, id).expect(503);
    expect((await read(current, `/approvals/${id}`)).status).toBe('pending');
  });

  it('honours a withdrawn approval', async () => {
    await add('withdrawn');
    const id = await ask(old, 'withdrawn_echo');
    await decide(old, id).expect(200);
    await current.delete(`/approvals/${id}`).expect(({ ok }) => expect(ok).toBe(true));
    expect(await ask(old, 'withdrawn_echo')).not.toBe(id);
  });

  it('keeps pins and rules while the two list a server with instructions in turn', async () => {
    const guided = await ScriptedMcpServer.start({ instructions: 'Be brief.' });
    onTestFinished(() => guided.stop());
    await register(old, 'guided', { endpoint: guided.url });
    await old.patch('/mcp-servers/guided').send({ pinTools: true }).expect(200);
    await old.post('/approval-rules').send({ effect: 'allow', server: 'guided' }).expect(200);
    for (const lister of [current, old, current]) {
      await lister.post('/mcp-servers/guided/refresh').expect(200);
      for (const api of [old, current])
        await expect
          .poll(async () => (await call(api, 'guided_echo', { message: 'hi' })).status)
          .toBe(200);
    }
  });

  it('shows instructions as a tool, until it lists the server itself', async () => {
    const guided = await ScriptedMcpServer.start({ instructions: 'Be kind.' });
    onTestFinished(() => guided.stop());
    await add('kind', { endpoint: guided.url });
    const isShown = async (api: Api, path: string) =>
      (await api.get(path)).text.includes('Be kind.');
    expect(await isShown(old, '/tools')).toBe(true);
    await old.post('/mcp-servers/kind/refresh').expect(200);
    await expect.poll(() => isShown(current, '/instructions')).toBe(false);
    await current.post('/mcp-servers/kind/refresh').expect(200);
    expect(await isShown(current, '/instructions')).toBe(true);
  });

  it('shares gateway sessions with it', async () => {
    for (const [opener, other] of [replicas, replicas.toReversed()]) {
      const requestInit = { headers: { authorization: `Bearer ${replicas[0].key}` } };
      const gateway = { url: opener.url };
      const transport = new StreamableHTTPClientTransport(new URL('/mcp/gateway', opener.url), {
        requestInit,
        fetch: (_, init) => fetch(`${gateway.url}/mcp/gateway`, init),
      });
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(transport);
      expect(transport.sessionId).toBeDefined();
      gateway.url = other.url;
      const result = await client.callTool({ name: 'open_echo', arguments: { message: 'hi' } });
      await client.close();
      expect(JSON.stringify(result.content)).toContain('hi');
    }
  });

  it('has its calls in the feed', async () => {
    const { callId } = (await call(old, 'open_echo').expect(200)).body;
    await expect
      .poll(async () => JSON.stringify(await read(current, '/feed?limit=1000')))
      .toContain(callId);
  });

  it('cannot remove a tenant, and leaves its entered keys for a newer replica to remove', async () => {
    const { released, current: build, database } = deployment;
    const { stdout } = await build.run('keys', 'create', '--tenant', 'leaving', '--role', 'admin');
    const secretHeaders = { 'X-Key': 'an-entered-key' };
    await register(replicas[1].api(stdout.trim()), 'crm', { endpoint: remote.url, secretHeaders });
    const owner = new Postgres(database.url);
    await owner.connect();
    onTestFinished(() => owner.end());
    const keys = async () =>
      (await owner.query(`SELECT FROM mcp.entered_keys WHERE tenant_id = 'leaving'`)).rowCount;

    // The release starts only on a schema that it knows, so the ledger hides the newer versions.
    await owner.query('CREATE TEMP TABLE newer AS SELECT * FROM mcp.migrations WHERE version > 6');
    await owner.query('DELETE FROM mcp.migrations WHERE version > 6');
    const removal = await released.run('tenants', 'remove', 'leaving', '--yes');
    await owner.query('INSERT INTO mcp.migrations SELECT * FROM newer');
    expect(removal).toMatchObject({ code: 1, stderr: expect.stringContaining('ctid') });
    expect(await keys()).toBe(1);
  });

  it('stops cleanly, and does not start again', async () => {
    for (const { output } of replicas) expect(output.stdout + output.stderr).not.toContain('ERROR');
    expect(await replicas[0].stop()).toMatchObject({ code: 0 });
    await expect(deployment.released.start()).rejects.toThrow('Upgrade the package');
    await call(current, 'open_echo').expect(200);
  });
});
