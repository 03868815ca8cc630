import { expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { readToEnd } from '../support/feed';
import { heldTool, startFleet } from '../support/fleet';
import { newKey } from '../support/oauth';
import { startReceiver, verify } from '../support/receiver';

const SLOWLY = { timeout: 90_000, interval: 250 };

it.runIf(POSTGRES_URL)(
  'loses nothing from the feed or a webhook when a replica is killed under load',
  { timeout: 240_000 },
  async () => {
    const database = await createDatabase();
    onTestFinished(database.drop);
    const fleet = await startFleet(1, {
      DATABASE_URL: database.options.url,
      Tracon__Mcp__EncryptionKeys: newKey(),
    });
    const [doomed] = fleet.replicas;
    const held = heldTool();
    const server = await startServer({ tools: [{ name: 'echo', handler: () => 'hi' }, held.tool] });
    onTestFinished(held.release);
    let [isLoaded, isKilled] = [true, false];
    const receiver = await startReceiver();
    // This one leaves its requests unanswered, so that the killed replica dies with a lease.
    const stalling = await startReceiver(() => (isKilled ? 204 : new Promise(() => {})));
    const save = async (name, { url }) =>
      (
        await doomed
          .api()
          .put(`/webhooks/${name}`)
          .send({ url, events: ['call.*', 'approval.*', 'audit.toolset.*'] })
          .expect(200)
      ).body.secret;
    const secrets = [await save('steady', receiver), await save('stalling', stalling)];
    await doomed.register('s', server);
    await doomed.register('asks', server, { requiresApproval: true });
    const survivor = await fleet.add();
    const replicas = [doomed, survivor];

    let turn = 0;
    const acts = [
      ...Array(4).fill((replica) => replica.call('s_echo')),
      (replica) =>
        replica
          .api()
          .put('/toolsets/t')
          .send({ description: String(turn++) }),
      async (replica) => {
        const { approval } = (await replica.call('asks_echo', { message: String(turn++) })).body;
        await replica.api().post(`/approvals/${approval.id}/decide`).send({ approved: false });
      },
    ];
    const load = replicas.flatMap((replica) =>
      acts.map(async (act) => {
        const isUp = () => isLoaded && !(isKilled && replica === doomed);
        while (isUp()) await act(replica).catch(() => {});
      }),
    );
    const seen = [];
    let cursor;
    const page = async (replica, after) =>
      (await replica.api().get('/feed').query({ after, limit: 37 }).expect(200)).body;
    const reader = (async () => {
      for (let n = 0; n < 2 || isLoaded; n++) {
        const next = await page(replicas[n % 2], cursor).catch(() => undefined);
        seen.push(...(next?.items ?? []));
        cursor = next?.nextCursor ?? cursor;
      }
    })();

    void doomed.call('s_held').catch(() => {});
    await expect.poll(() => server.calls.length, SLOWLY).toBeGreaterThan(400);
    await expect.poll(() => stalling.requests.length, SLOWLY).toBeGreaterThan(0);
    await doomed.stop('SIGKILL');
    isKilled = true;
    const before = server.calls.length;
    await expect.poll(() => server.calls.length, SLOWLY).toBeGreaterThan(before + 400);
    isLoaded = false;
    await Promise.all([...load, reader]);

    const stored = async (path) => {
      const rows = [];
      for (let next; next !== null;) {
        const { body } = await survivor
          .api()
          .get(path)
          .query({ limit: 1000, cursor: next })
          .expect(200);
        rows.push(...body.items);
        next = body.nextCursor;
      }
      return rows;
    };
    // The survivor closes the calls that were lost with the other.
    const isClosed = ({ durationMs, errorCode }) => durationMs !== null || errorCode !== null;
    await expect
      .poll(async () => (await stored('/calls')).every(isClosed), { ...SLOWLY, interval: 1000 })
      .toBe(true);
    seen.push(...(await readToEnd((after) => page(survivor, after), cursor)).items);

    const idsOf = (items) => items.map(({ id }) => String(id)).sort();
    const recordsIn = (type) =>
      idsOf(seen.filter((item) => item.type.startsWith(type)).map(({ data }) => data));
    const approvals = (await survivor.api().get('/approvals?status=all').expect(200)).body;
    expect(recordsIn('call.')).toEqual(idsOf(await stored('/calls')));
    expect(recordsIn('audit.')).toEqual(idsOf(await stored('/audit')));
    expect(recordsIn('approval.requested')).toEqual(idsOf(approvals));
    expect(recordsIn('approval.rejected')).toEqual(
      idsOf(approvals.filter(({ status }) => status === 'rejected')),
    );
    expect(seen.filter(({ data }) => data.tool === 's_held')).toMatchObject([
      { data: { outcome: 'unknown' } },
    ]);

    const wanted = idsOf(seen.filter(({ type }) => /^(call|approval|audit\.toolset)\./.test(type)));
    for (const [index, { accepted, requests }] of [receiver, stalling].entries()) {
      await expect.poll(() => new Set(idsOf(accepted())).size, SLOWLY).toBe(wanted.length);
      const verified = requests.map((request) => verify(secrets[index], request));
      expect([...new Set(idsOf(verified))]).toEqual(wanted);
    }
  },
);
