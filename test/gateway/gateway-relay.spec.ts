import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Script, ScriptedTool } from '../../src/testing';
import { startServer } from '../support/app';
import {
  type Cluster,
  ERAS,
  ERA_PAIRS,
  type Era,
  NAME_FORM,
  connect,
  postModern,
  startCluster,
  textOf,
} from '../support/gateway';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.close());

async function serving(script: Script, fields?: object) {
  const tenant = cluster.app.tenant();
  const server = await startServer(script);
  await cluster.register(tenant, 'a', server, fields);
  const pending = async () => (await tenant.admin.get('/approvals')).body;
  return {
    tenant,
    server,
    agent: tenant.caller('agent'),
    pending,
    calls: async () => (await tenant.admin.get('/calls')).body.items,
    decide: async (approved: boolean) => {
      await expect.poll(pending).toHaveLength(1);
      const [{ id }] = await pending();
      await tenant.admin.post(`/approvals/${id}/decide`).send({ approved }).expect(200);
    },
  };
}

const INTERVIEW: ScriptedTool = {
  name: 'interview',
  async handler(_, { elicit, progress }) {
    progress(1, 2);
    const first = await elicit(NAME_FORM);
    progress(2, 2);
    const second = await elicit({ ...NAME_FORM, message: 'And your friend?' });
    return `${String(first.content?.name ?? first.action)} and ${String(second.content?.name)}`;
  },
};

describe.each(ERA_PAIRS)('a $client client of a $server server', ({ client, server: era }) => {
  it('gets its own progress and logs, and nobody else does', async () => {
    const work: ScriptedTool = {
      name: 'work',
      handler(_, { progress, log }) {
        progress(1, 2, 'half');
        log('detail', 'info');
        log('careful', 'warning');
        return 'done';
      },
    };
    const { tenant, agent } = await serving({ era, tools: [work] });
    const own = await connect(client, cluster.url, agent);
    const other = await connect(client, cluster.url, tenant.caller('agent', 'other'));
    if (client === 'legacy') await own.sdk.setLoggingLevel('warning');
    const _meta = client === 'modern' ? { 'io.modelcontextprotocol/logLevel': 'warning' } : {};

    const seen = async () => {
      const progress: object[] = [];
      await own.call('a_work', {}, { onprogress: (step) => progress.push(step) }, _meta);
      return [progress, own.heard.splice(0).map(({ params }) => params)];
    };
    await expect
      .poll(seen)
      .toEqual([
        [{ progress: 1, total: 2, message: 'half' }],
        [{ level: 'warning', data: 'careful' }],
      ]);
    expect(other.heard).toEqual([]);
  });

  it('cancels a call at the server', async () => {
    let cancelled = false;
    const wait: ScriptedTool = {
      name: 'wait',
      handler: (_, { signal }) => once(signal, 'abort').then(() => String((cancelled = true))),
    };
    const { agent, server, calls } = await serving({ era, tools: [wait] });
    const { call } = await connect(client, cluster.url, agent);
    const controller = new AbortController();
    const outcome = call('a_wait', {}, { signal: controller.signal }).catch(() => 'rejected');

    await expect.poll(() => server.calls).toHaveLength(1);
    controller.abort();
    expect(await outcome).toBe('rejected');
    await expect.poll(() => cancelled).toBe(true);
    await expect.poll(calls).toMatchObject([{ outcome: 'cancelled' }]);
  });

  it('answers two questions in one call, approved once and sent once', async () => {
    const script = { era, tools: [INTERVIEW] };
    const { agent, server, calls, decide, pending } = await serving(script, {
      requiresApproval: true,
    });
    const names = ['Ada Lovelace', 'Charles Babbage'];
    const onQuestion = () => ({ action: 'accept', content: { name: names.shift() } });
    const { call } = await connect(client, cluster.url, agent, { onQuestion });
    const progress: { progress: number; total?: number; message?: string }[] = [];

    const result = call('a_interview', {}, { onprogress: (step) => progress.push(step) });
    await decide(true);
    expect(textOf(await result)).toBe('Ada Lovelace and Charles Babbage');
    expect(progress[0]).toEqual({ progress: 0, message: expect.stringMatching(/^Waiting for/) });
    expect(progress).toContainEqual({ progress: 2, total: 3 });
    // The scripted modern server reports under its first round's token, which is over by then.
    if (era === 'legacy') expect(progress).toContainEqual({ progress: 3, total: 3 });
    expect(server.calls).toHaveLength(1);
    expect(await pending()).toEqual([]);
    await expect.poll(calls).toMatchObject([{ outcome: 'ok' }]);
    expect(await cluster.app.dump()).not.toContain('Lovelace');
  });

  it('declines questions for a client that cannot show them', async () => {
    const { agent } = await serving({ era, tools: [INTERVIEW] });
    const { call } = await connect(client, cluster.url, agent);
    expect(textOf(await call('a_interview'))).toBe('decline and undefined');
  });

  it('hears of changed lists and resources, in its own tenant only', async () => {
    const capabilities = {
      tools: { listChanged: true },
      prompts: { listChanged: true },
      resources: { listChanged: true, subscribe: true },
    };
    const prompts = [{ name: 'first' }];
    const script = {
      era,
      listChanged: true,
      capabilities,
      prompts,
      resources: [{ uri: 'doc://a' }],
    };
    const { agent, server } = await serving(script);
    const uri = 'mcp://a/doc://a';
    const own = await listening(client, await connect(client, cluster.url, agent), [uri]);
    const stranger = await connect(client, cluster.url, cluster.app.tenant().caller('agent'));
    await listening(client, stranger, []);

    const updates = () => {
      server.notify('notifications/resources/updated', { uri: 'doc://a' });
      return own.heard.filter(({ method }) => method.endsWith('updated')).at(0)?.params.uri;
    };
    await expect.poll(updates).toBe(uri);
    await own.sdk.listPrompts();
    own.heard.length = 0;

    server.setTools([{ name: 'new' }]);
    prompts.push({ name: 'second' });
    server.notify('notifications/prompts/list_changed');
    await expect
      .poll(own.methodsHeard)
      .toEqual(expect.arrayContaining(['tools/list_changed', 'prompts/list_changed']));
    await expect.poll(own.toolNames).toContain('a_new');
    expect((await own.sdk.listPrompts()).prompts).toHaveLength(2);
    expect(stranger.methodsHeard().filter((method) => !method.endsWith('acknowledged'))).toEqual(
      [],
    );
  });
});

async function listening(era: Era, client: Awaited<ReturnType<typeof connect>>, uris: string[]) {
  const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
  if (era === 'modern') await client.sdk.listen({ ...lists, resourceSubscriptions: uris });
  else for (const uri of uris) await client.sdk.subscribeResource({ uri });
  return client;
}

describe.each(ERAS)('a %s client whose call needs approval', (era) => {
  it('is told of a rejection', async () => {
    const { agent, server, decide } = await serving({}, { requiresApproval: true });
    const result = (await connect(era, cluster.url, agent)).call('a_echo', { message: 'x' });
    await decide(false);
    expect(await result).toMatchObject({ isError: true });
    expect(textOf(await result)).toMatch(/person rejected/);
    expect(server.calls).toEqual([]);
  });
});

describe('a standing stream', () => {
  const WATCHABLE: Script = {
    capabilities: { tools: { listChanged: true }, resources: { subscribe: true } },
    listChanged: true,
    resources: [{ uri: 'doc://a' }],
  };

  it("stays silent about a change outside its caller's toolset", async () => {
    const { tenant, agent, server } = await serving(WATCHABLE);
    await tenant.admin
      .put('/toolsets/few')
      .send({ tools: ['a_echo', 'a_later'] })
      .expect(200);
    const url = `${cluster.app.url}/mcp/gateway`;
    const confined = await connect('modern', url, { ...agent, toolset: 'few' });
    const free = await connect('modern', url, agent);
    for (const client of [confined, free]) await listening('modern', client, []);
    const changesOf = ({ methodsHeard }: typeof free) =>
      methodsHeard().filter((method) => method === 'tools/list_changed').length;

    await cluster.register(tenant, 'b', await startServer());
    await expect.poll(() => changesOf(free)).toBeGreaterThan(0);
    expect(await confined.toolNames()).toEqual(['a_echo']);
    expect(changesOf(confined)).toBe(0);
    server.setTools([{ name: 'later' }]);
    await expect.poll(() => changesOf(confined)).toBe(1);
  });

  it.each(ERAS)('follows a resource to a new endpoint, for a %s client', async (era) => {
    const { tenant, agent } = await serving(WATCHABLE);
    const client = await listening(era, await connect(era, cluster.url, agent), [
      'mcp://a/doc://a',
    ]);
    const moved = await startServer(WATCHABLE);
    await cluster.register(tenant, 'a', moved);
    const heard = () => {
      moved.notify('notifications/resources/updated', { uri: 'doc://a' });
      return client.methodsHeard();
    };
    await expect.poll(heard).toContain('resources/updated');
  });

  it('refuses too many subscriptions, and too many streams', async () => {
    const url = `${cluster.app.url}/mcp/gateway`;
    const { sdk } = await connect('modern', url, cluster.app.tenant().caller('agent'));
    const resourceSubscriptions = Array.from({ length: 101 }, (_, index) => `mcp://a/${index}`);
    await expect(sdk.listen({ resourceSubscriptions })).rejects.toThrow(/at most 100 resources/);

    const listen = () => sdk.listen({ toolsListChanged: true });
    const [first] = await Promise.all(Array.from({ length: 100 }, listen));
    await expect(listen()).rejects.toThrow(/100 streams/);
    await first.close();
    await expect.poll(() => listen().then(Boolean, String)).toBe(true);
  });
});

describe('requestState', () => {
  const answer = (name: string) => ({ action: 'accept', content: { name } });

  it('is good once, for its own caller and request', async () => {
    const { tenant, agent, server } = await serving({ tools: [INTERVIEW] });
    const call = async (params: object, caller = agent) =>
      (await postModern(cluster.url, caller, 'tools/call', { name: 'a_interview', ...params }))
        .body;
    const retryOf = ({ result }: any, name: string) => ({
      requestState: result.requestState,
      inputResponses: { [Object.keys(result.inputRequests)[0]!]: answer(name) },
    });

    const first = retryOf(await call({}), 'Ada');
    const misuses = [
      call({ ...first, requestState: `${first.requestState}x` }),
      call(first, tenant.caller('agent', 'other')),
      call(first, cluster.app.tenant().caller('agent')),
      call({ ...first, arguments: { other: true } }),
    ];
    const refusal = { error: { code: -32602, data: { reason: 'invalid_request_state' } } };
    for (const misuse of await Promise.all(misuses)) expect(misuse).toMatchObject(refusal);

    const second = retryOf(await call(first), 'Charles');
    const askedAgain = await call({ ...second, inputResponses: {} });
    expect(Object.keys(askedAgain.result.inputRequests)).toEqual(
      Object.keys(second.inputResponses),
    );
    const [replayed, last] = await Promise.all([call(first), call(retryOf(askedAgain, 'Charles'))]);
    expect(replayed).toMatchObject(refusal);
    expect(textOf(last.result)).toBe('Ada and Charles');
    expect(server.calls).toHaveLength(1);
  });
});
