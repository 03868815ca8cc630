import { describe, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { heldTool, listingsOf, startFleet } from '../support/fleet';
import { HAS_PGBOUNCER, startPgBouncer } from '../support/pgbouncer';
import { runCommand } from '../support/standalone';

async function databaseUrl() {
  const database = await createDatabase();
  onTestFinished(database.drop);
  return database.options.url;
}

async function pooledUrl() {
  const pooler = await startPgBouncer(await databaseUrl());
  onTestFinished(() => pooler.stop());
  return pooler.url;
}

const statusOf = (request) => request.then(({ status }) => status);

describe.skipIf(!POSTGRES_URL)('replicas on one PostgreSQL', { timeout: 120_000 }, () => {
  it('list a server once per interval, however many they are', async () => {
    const interval = 500;
    const { replicas } = await startFleet(3, {
      DATABASE_URL: await databaseUrl(),
      Tracon__Mcp__RefreshInterval: String(interval),
    });
    expect(replicas.filter(({ key }) => key)).toHaveLength(1);
    const server = await startServer();
    const began = Date.now();
    await replicas[0].register('s', server);

    await expect.poll(() => listingsOf(server).length).toBeGreaterThanOrEqual(8);
    const intervals = (Date.now() - began) / interval;
    expect(listingsOf(server).length).toBeLessThanOrEqual(intervals + 1);
  });

  for (const [how, connect, isPossible] of [
    ['directly', databaseUrl, true],
    ['through PgBouncer', pooledUrl, HAS_PGBOUNCER],
  ] as const) {
    it.runIf(isPossible)(
      `hold each other's saves, decisions, rules and revoked keys, ${how}`,
      async () => {
        const { replicas, workspace } = await startFleet(2, { DATABASE_URL: await connect() });
        const [one, other] = replicas;
        const server = await startServer();
        const echo = (replica) => replica.call('s_echo', { message: 'x' });
        expect(await other.toolNames()).toEqual([]);

        await one.register('s', server, { requiresApproval: true });
        await expect.poll(other.toolNames).toEqual(['s_echo']);

        const decide = ({ id }) =>
          one.api().post(`/approvals/${id}/decide`).send({ approved: true });
        await decide((await echo(other).expect(202)).body.approval);
        const repeats = await Promise.all(
          Array.from({ length: 50 }, (_, n) => statusOf(echo(replicas[n % 2]))),
        );
        expect(repeats.filter((status) => status === 200)).toHaveLength(1);
        expect(server.calls).toHaveLength(1);

        const body = { arguments: { message: 'wait' }, waitForApproval: true };
        const waiting = statusOf(other.api().post('/tools/s_echo/call').send(body));
        const pending = async () => (await one.api().get('/approvals')).body;
        await expect.poll(pending).toHaveLength(2);
        await decide((await pending())[0]);
        expect(await waiting).toBe(200);

        await one.api().post('/approval-rules').send({ effect: 'deny', tool: 's_echo' });
        await expect.poll(() => statusOf(echo(other))).toBe(403);
        await one.api().patch('/mcp-servers/s').send({ enabled: false }).expect(200);
        await expect.poll(other.toolNames).toEqual([]);

        const created = await runCommand(
          ['keys', 'create', '--user', 'bot', '--role', 'agent', '--json'],
          workspace,
        );
        const { id, key } = JSON.parse(created.stdout);
        await other.api(key).get('/tools').expect(200);
        await runCommand(['keys', 'revoke', id], workspace);
        await expect.poll(() => statusOf(other.api(key).get('/tools'))).toBe(401);
      },
    );
  }

  it('take over the listing of one that is killed', async () => {
    const fleet = await startFleet(1, { DATABASE_URL: await databaseUrl() });
    const [doomed] = fleet.replicas;
    const server = await startServer();
    const answerAgain = server.hang();
    await doomed.api().put('/mcp-servers/s').send({ endpoint: server.url }).expect(200);
    await expect.poll(() => server.requests.length).toBeGreaterThan(0);
    await doomed.stop('SIGKILL');
    answerAgain();

    const heir = await fleet.add();
    await expect.poll(heir.toolNames, { timeout: 45_000, interval: 200 }).toEqual(['s_echo']);
  });

  it('finish calls in flight and flush the log on SIGTERM', async () => {
    const { replicas } = await startFleet(2, { DATABASE_URL: await databaseUrl() });
    const [leaving, staying] = replicas;
    const { tool, release } = heldTool();
    const server = await startServer({ tools: [tool] });
    await leaving.register('s', server);
    await leaving.register('asks', server, { requiresApproval: true });
    const calls = Array.from({ length: 10 }, () => statusOf(leaving.call('s_held')));
    const waiting = statusOf(
      leaving.api().post('/tools/asks_held/call').send({ waitForApproval: true }),
    );
    await expect.poll(() => server.calls).toHaveLength(10);
    await expect.poll(async () => (await staying.api().get('/approvals')).body).toHaveLength(1);

    const exited = leaving.stop('SIGTERM');
    expect(await waiting).toBe(202);
    await leaving.call('s_held').expect(503);
    release();
    expect(await Promise.all(calls)).toEqual(Array(10).fill(200));
    expect((await exited).code).toBe(0);
    expect((await staying.log()).map(({ outcome }) => outcome)).toEqual(Array(10).fill('ok'));
  });
});

it(
  'keeps all that was acknowledged after kill -9 during calls, and sends none again',
  { timeout: 120_000 },
  async () => {
    const fleet = await startFleet(1, POSTGRES_URL ? { DATABASE_URL: await databaseUrl() } : {});
    const [doomed] = fleet.replicas;
    const server = await startServer({ tools: [heldTool().tool] });
    await doomed.register('s', server);
    await doomed.register('asks', server, { requiresApproval: true });
    const { approval } = (await doomed.call('asks_held').expect(202)).body;
    await doomed
      .api()
      .post(`/approvals/${approval.id}/decide`)
      .send({ approved: true })
      .expect(200);

    const calls = Promise.allSettled([
      doomed.call('asks_held'),
      ...[1, 2, 3].map((n) => doomed.call('s_held', { n })),
    ]);
    await expect.poll(() => server.calls).toHaveLength(4);
    await doomed.stop('SIGKILL');
    await calls;

    const heir = await fleet.add();
    expect(await heir.toolNames()).toEqual(['asks_held', 's_held']);
    await expect
      .poll(async () => (await heir.log()).map(({ outcome }) => outcome))
      .toEqual(Array(4).fill('unknown'));
    await heir.call('asks_held').expect(202);
    expect(server.calls).toHaveLength(4);
  },
);
