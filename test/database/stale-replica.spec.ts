import { describe, expect, it, onTestFinished } from 'vitest';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { startRelay } from '../support/database-relay';
import { gate } from '../support/remote';
import { createWorkspace, runCommand, startStandalone } from '../support/standalone';

const PROMISED = 2000;
const ARGS = { message: 'hi' };
const isPoll = (query) => query.includes('pg_current_snapshot');

/** Resolves once a poll for changes has been swallowed, with its connection. */
function silencePolls(relay, count) {
  const { opened, open } = gate();
  relay.silences = (query) => isPoll(query) && count-- > 0 && (open(''), true);
  return opened;
}

/** Calls until one is refused, and returns how long after `since` the last success was asked for. */
async function lastSuccess(call, since) {
  let last = 0;
  await expect
    .poll(async () => {
      const askedAt = performance.now();
      const { status } = await call();
      if (status === 200) last = askedAt - since;
      return status;
    })
    .not.toBe(200);
  return last;
}

describe.skipIf(!POSTGRES_URL)('a replica whose poll for changes is not answered', () => {
  async function start(options = {}) {
    const database = await createDatabase();
    onTestFinished(database.drop);
    const relay = await startRelay(database.options.url);
    const [behind, other] = await Promise.all(
      [relay, database.options].map(({ url }) => startApp({ database: { url }, ...options })),
    );
    onTestFinished(() => (relay.stop(), Promise.all([behind.close(), other.close()])));
    const tenant = behind.tenant();
    const server = await startServer({ resources: [{ uri: 'doc://a', text: 'a' }] });
    await tenant.register('s', server);
    await tenant.call('s_echo', ARGS).expect(200);
    return { relay, tenant, server, elsewhere: other.tenant(tenant.id).admin };
  }
  const deny = (admin) =>
    admin.post('/approval-rules').send({ effect: 'deny', server: 's' }).expect(200);
  const disable = (admin) => admin.patch('/mcp-servers/s').send({ enabled: false }).expect(200);

  it.each([
    ['a deny rule', deny, 403],
    ['a disabled server', disable, 404],
  ])('learns of %s on another connection', async (_, change, status) => {
    const { relay, tenant, elsewhere } = await start();
    await silencePolls(relay, 1);
    await change(elsewhere);
    expect(await lastSuccess(() => tenant.call('s_echo', ARGS), performance.now())).toBeLessThan(
      PROMISED,
    );
    await tenant.call('s_echo', ARGS).expect(status);
  });

  it('sends nothing while it cannot tell whether its rules are current', async () => {
    const { relay, tenant, server, elsewhere } = await start();
    await silencePolls(relay, Infinity);
    await deny(elsewhere);
    expect(await lastSuccess(() => tenant.call('s_echo', ARGS), performance.now())).toBeLessThan(
      PROMISED,
    );
    const sent = server.requests.length;
    await Promise.all([
      tenant.call('s_echo', ARGS).expect(503),
      tenant.admin.get('/mcp-servers/s/resources/read?uri=doc://a').expect(503),
    ]);
    expect(server.requests).toHaveLength(sent);
  });

  it('refuses a key that was revoked elsewhere', async () => {
    const database = await createDatabase();
    onTestFinished(database.drop);
    const relay = await startRelay(database.options.url);
    const workspace = await createWorkspace({ DATABASE_URL: relay.url });
    const behind = await startStandalone(workspace);
    onTestFinished(() => behind.stop('SIGKILL').then(workspace.remove));
    await behind.api().get('/tools').expect(200);

    await silencePolls(relay, 1);
    const env = { DATABASE_URL: database.options.url };
    expect((await runCommand(['keys', 'revoke', behind.key], { ...workspace, env })).code).toBe(0);
    const list = () =>
      behind
        .api()
        .get('/tools')
        .catch(() => ({ status: 0 }));
    expect(await lastSuccess(list, performance.now())).toBeLessThan(PROMISED);
    await behind.api().get('/tools').expect(401);
  });
});
