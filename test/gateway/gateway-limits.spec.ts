import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Mailboxes } from '../../src/core/events/mailboxes';
import { type Script, callerHeaders } from '../../src/testing';
import { type TestApp, startApp, startServer } from '../support/app';
import { POSTGRES_URL } from '../support/database';
import {
  NAME_FORM,
  connect,
  initialize,
  postLegacy,
  postModern,
  startCluster,
  textOf,
} from '../support/gateway';

const MINUTE = 60_000;
const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const ASKING: Script = {
  tools: [{ name: 'ask', handler: async (_, { elicit }) => (await elicit(NAME_FORM)).action }],
};

let app: TestApp;
let url: string;
beforeAll(async () => {
  app = await startApp({ maxCallsInFlightPerServer: 300 });
  url = `${app.url}/mcp/gateway`;
});
afterAll(() => app.close());

async function serving(script: Script, host = app) {
  const [tenant, server] = [host.tenant(), await startServer(script)];
  await tenant.register('a', server);
  return { server, agent: tenant.caller('agent') };
}

/** Returns a function that runs, ahead of time, the timers since set to that delay. */
function watchTimers() {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  return (delay: number) => {
    const due = timers.mock.calls.filter((call) => call[1] === delay);
    for (const [run] of due) run();
    return due.length;
  };
}

describe('sessions', () => {
  it("keeps a user's 1,000 last used, and none that was unused for 30 days", async () => {
    const agent = app.tenant().caller('agent');
    const insert = (userId: string, count: number, age: string) =>
      app.sql(
        `INSERT INTO mcp.gateway_sessions (tenant_id, user_id, id, protocol_version, question_modes, used_at)
         SELECT $1, $2, $2::text || n, '2025-11-25', '{}', now() - $4::interval * n
         FROM generate_series(1, $3::int) n`,
        [agent.tenantId, userId, count, age],
      );
    await insert('agent', 1000, '1 second');
    await insert('idle', 2, '29 days');

    await initialize(url, agent).expect(200);
    const ids = (await app.sql('SELECT id FROM mcp.gateway_sessions')).map(({ id }) => id);
    expect(ids).toHaveLength(1001);
    expect(ids).toEqual(expect.arrayContaining(['agent999', 'idle1']));
    expect(ids.filter((id) => id === 'agent1000' || id === 'idle2')).toEqual([]);
  });
});

describe('a standing stream has to be authenticated again', () => {
  it('after five minutes, in a session', async () => {
    const agent = app.tenant().caller('agent');
    const session = (await initialize(url, agent)).headers['mcp-session-id']!;
    const runTimers = watchTimers();
    const headers = { ...callerHeaders(agent), 'mcp-session-id': session };
    const stream = await fetch(url, { headers });
    expect(runTimers(5 * MINUTE)).toBe(1);
    expect([stream.status, await stream.text()]).toEqual([200, '']);
  });

  it('after an hour, in 2026-07-28', async () => {
    const { sdk } = await connect('modern', url, app.tenant().caller('agent'));
    const runTimers = watchTimers();
    const subscription = await sdk.listen({ toolsListChanged: true });
    expect(runTimers(60 * MINUTE)).toBe(1);
    expect(await subscription.closed).toBe('graceful');
  });
});

describe('a batch', () => {
  const post = (caller: Parameters<typeof callerHeaders>[0], batch: object[]) =>
    supertest(url).post('').set(callerHeaders(caller)).accept('text/event-stream').send(batch);
  const INITIALIZED = { jsonrpc: '2.0', method: 'notifications/initialized' };

  it('gets an answer to each request, on one stream', async () => {
    const { agent, server } = await serving({});
    const params = { name: 'a_echo', arguments: { message: 'hi' } };
    const call = { ...PING, id: 2, method: 'tools/call', params };
    const batch = [PING, INITIALIZED, call, { ...PING, id: 3, method: 'nothing' }];
    const { text } = await post(agent, batch).expect(200);
    const answers = [...text.matchAll(/^data: (.*)/gm)].map(([, json]) => JSON.parse(json!));
    expect(answers.sort((one, other) => one.id - other.id)).toMatchObject([
      { id: 1, result: {} },
      { id: 2, result: { content: [{ text: 'hi' }] } },
      { id: 3, error: { code: -32601 } },
    ]);
    expect(server.calls).toHaveLength(1);
    await post(agent, [INITIALIZED]).expect(202);
  });

  it('is refused if it is empty, too long, invalid or from a later version', async () => {
    const agent = app.tenant().caller('agent');
    const batches = [[], Array(21).fill(PING), [PING, {}], [{ ...PING, method: 'initialize' }]];
    for (const batch of batches) await post(agent, batch).expect(400);
    for (const version of ['2025-06-18', '2026-07-28', '2020-01-01']) {
      await post(agent, [PING]).set('mcp-protocol-version', version).expect(400);
    }
  });
});

it('lists the prompts of 50 servers a page', async () => {
  const [tenant, server] = [app.tenant(), await startServer({ prompts: [{ name: 'p' }] })];
  const names = Array.from({ length: 51 }, (_, index) => `s${index + 10}`);
  await Promise.all(names.map((name) => tenant.register(name, server)));
  const page = async (params: object) =>
    (await postLegacy(url, tenant.caller(), { id: 1, method: 'prompts/list', params })).body.result;

  const first = await page({});
  expect(first.prompts).toEqual(names.slice(0, 50).map((name) => ({ name: `${name}_p` })));
  expect(await page({ cursor: first.nextCursor })).toEqual({ prompts: [{ name: 's60_p' }] });
});

describe('calls that wait for an answer', () => {
  it('are limited to 256 a tenant', async () => {
    const { agent } = await serving(ASKING);
    const ask = async () =>
      (await postModern(url, agent, 'tools/call', { name: 'a_ask' })).body as object;
    const answers = await Promise.all(Array.from({ length: 257 }, ask));
    expect(answers.filter((answer) => 'error' in answer)).toMatchObject([
      { error: { data: { code: 'limit_exceeded' } } },
    ]);
  });

  it('are not even looked for under an altered or borrowed requestState', async () => {
    const { agent } = await serving(ASKING);
    const call = async (params: object, caller = agent) =>
      (await postModern(url, caller, 'tools/call', { name: 'a_ask', ...params })).body;
    const { requestState } = (await call({})).result;
    const post = vi.spyOn(app.get(Mailboxes), 'post');
    onTestFinished(() => post.mockRestore());

    const refusals = await Promise.all([
      ...['', `x${requestState}`, 7, false].map((state) => call({ requestState: state })),
      call({ requestState, arguments: { other: true } }),
      call({ requestState }, { ...agent, userId: 'other' }),
    ]);
    for (const { error } of refusals) expect(error.data.reason).toBe('invalid_request_state');
    expect(post).not.toHaveBeenCalled();
  });

  it('do not hold up a shutdown, whenever their question comes', async () => {
    const own = await startApp();
    let closing!: () => void;
    const closed = new Promise<void>((resolve) => (closing = resolve));
    const late: Script['tools'] = [
      {
        name: 'late',
        handler: (_, { elicit }) => closed.then(() => elicit(NAME_FORM)).then(String),
      },
    ];
    const { agent, server } = await serving({ tools: [...ASKING.tools!, ...late] }, own);
    const gateway = `${own.url}/mcp/gateway`;
    const onQuestion = vi.fn(() => new Promise(() => {}));
    const asked = (await connect('legacy', gateway, agent, { onQuestion })).call('a_ask');
    const later = postModern(gateway, agent, 'tools/call', { name: 'a_late' }).then();
    await expect.poll(() => [server.calls.length, onQuestion.mock.calls.length]).toEqual([2, 1]);

    const shutdown = own.close();
    expect(textOf(await asked)).toBe('cancel');
    closing();
    expect((await later).body.error.data.code).toBe('cancelled');
    await shutdown;
  });

  it.skipIf(!POSTGRES_URL)('are not sent again when their replica falls silent', async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.close());
    const [holder, other] = cluster.replicas as [TestApp, TestApp];
    const [tenant, server] = [holder.tenant(), await startServer(ASKING)];
    await cluster.register(tenant, 'a', server);
    const call = async (replica: TestApp, params: object) => {
      const request = { name: 'a_ask', ...params };
      const gateway = `${replica.url}/mcp/gateway`;
      return (await postModern(gateway, tenant.caller(), 'tools/call', request)).body;
    };
    const { requestState } = (await call(holder, {})).result;
    const mail = holder.get(Mailboxes);
    const post = mail.post.bind(mail);
    vi.spyOn(mail, 'post').mockReturnValue().mockImplementationOnce(post);

    expect((await call(other, { requestState })).error.data).toEqual({ code: 'outcome_unknown' });
    expect(server.calls).toHaveLength(1);
  });
});
