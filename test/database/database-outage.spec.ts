import { describe, expect, it, onTestFinished } from 'vitest';
import { startPostgres } from '../../scripts/postgres.mjs';
import { McpHealthIndicator } from '../../src';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { startRelay } from '../support/database-relay';
import { heldTool, startFleet } from '../support/fleet';

describe.skipIf(!POSTGRES_URL)('when PostgreSQL goes away', { timeout: 120_000 }, () => {
  it('lists from memory, refuses the rest, loses nothing and recovers unaided', async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    const [one, other] = (await startFleet(2, { DATABASE_URL: postgres.url })).replicas;
    const { tool, release } = heldTool();
    const server = await startServer({ tools: [{ name: 'count' }, tool] });
    await one.register('s', server);
    await expect.poll(other.toolNames).toHaveLength(2);
    const inFlight = one.call('s_held').then();
    await expect.poll(() => server.calls).toHaveLength(1);

    const answers = [];
    let isLoading = true;
    const load = Array.from({ length: 8 }, async (_, worker) => {
      for (let round = 0; isLoading && round < 20_000; round++) {
        const n = `${worker}.${round}`;
        const { status, body } = await [one, other][worker % 2].call('s_count', { n });
        if (status === 200) answers.push({ n, callId: body.callId });
        else expect([status, body.code]).toEqual([503, 'unavailable']);
      }
    });
    await expect.poll(() => answers.length).toBeGreaterThan(50);
    await postgres.halt('immediate');

    expect(await one.toolNames()).toHaveLength(2);
    await one.call('s_count', { n: 'refused' }).expect(503).expect('retry-after', '1');
    await one.api().patch('/mcp-servers/s').send({ description: 'x' }).expect(503);
    release();
    const held = await inFlight;
    expect(held.status).toBe(200);

    const before = answers.length;
    await postgres.resume();
    await expect.poll(() => answers.length).toBeGreaterThan(before + 50);
    isLoading = false;
    await Promise.all(load);

    const delivered = server.calls
      .filter(({ name }) => name === 'count')
      .map((call) => call.arguments.n);
    expect(delivered).toHaveLength(answers.length);
    expect(new Set(delivered)).toEqual(new Set(answers.map(({ n }) => n)));
    const succeeded = async () => {
      const ids = [];
      for (let cursor = ''; cursor !== null;) {
        const { body } = await one
          .api()
          .get('/calls')
          .query({ outcome: 'ok', limit: 1000, cursor });
        ids.push(...body.items.map(({ id }) => id));
        cursor = body.nextCursor;
      }
      return new Set(ids);
    };
    await expect
      .poll(succeeded)
      .toEqual(new Set([held.body, ...answers].map(({ callId }) => callId)));

    await one.api().delete('/mcp-servers/s').expect(204);
    await expect.poll(other.toolNames).toEqual([]);
  });

  it('gives up on a database that falls silent, and then catches up on what it missed', async () => {
    const database = await createDatabase();
    onTestFinished(database.drop);
    const relay = await startRelay(database.options.url);
    const [cutOff, connected] = await Promise.all(
      [relay, database.options].map(({ url }) => startApp({ database: { url } })),
    );
    onTestFinished(() => Promise.all([cutOff.close(), connected.close()]));
    const tenant = cutOff.tenant();
    const server = await startServer();
    await tenant.register('s', server);
    expect(await tenant.toolNames()).toEqual(['s_echo']);

    relay.isSilent = true;
    await connected.tenant(tenant.id).admin.delete('/mcp-servers/s').expect(204);
    await tenant.call('s_echo', { message: 'x' }).expect(503);
    expect(await cutOff.get(McpHealthIndicator).isHealthy()).toMatchObject({
      mcp: { status: 'down' },
    });
    expect(server.calls).toEqual([]);

    relay.isSilent = false;
    const listed = async () => (await tenant.admin.get('/tools')).body;
    await expect.poll(listed, { timeout: 45_000, interval: 200 }).toEqual([]);
  });
});
