import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { type Cluster, ERAS, connect, startCluster, textOf } from '../support/gateway';
import { newKey } from '../support/oauth';
import { received } from '../support/remote';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({
    encryptionKeys: [newKey()],
    quotas: [{ calls: 2, per: 'month', scope: 'user' }],
    interceptors: [{ before: ({ _meta }) => void Reflect.deleteProperty(_meta ?? {}, 'place') }],
  });
});
afterAll(() => cluster.close());

function startReports() {
  const task = { taskId: 'job', status: 'completed' };
  const content = [{ type: 'resource_link', uri: 'out://report', name: 'Report' }];
  const properties = { $top: { type: 'integer' } };
  return startServer({
    instructions: 'Export first.',
    capabilities: { tools: {}, resources: {}, tasks: { requests: { tools: { call: {} } } } },
    resources: [],
    tools: [
      {
        name: 'export',
        inputSchema: { type: 'object', properties },
        execution: { taskSupport: 'required' },
      },
    ],
    methods: {
      'tools/call': () => ({ task }),
      'tasks/result': () => ({ content }),
      'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'Rows' }] }),
    },
  });
}

it.each(ERAS)(
  "takes a %s client's task through search mode, mending, approval, a quota and its link",
  async (era) => {
    const [tenant, server] = [cluster.app.tenant(), await startReports()];
    const agent = tenant.caller('agent', 'ada');
    await tenant.register('s', server, {
      requiresApproval: true,
      approvers: 'Requester',
      capturePayloads: true,
      forwardMeta: ['locale', 'place'],
      access: { users: ['ada', tenant.caller().userId], groups: [] },
    });
    await tenant.admin.patch('/mcp-servers/s').send({ pinTools: true }).expect(200);
    for (const replica of cluster.replicas)
      await expect.poll(replica.tenant(tenant.id).toolNames).toContain('s_export');
    const asked: string[] = [];
    const onQuestion = ({ message }) => {
      asked.push(message);
      return { action: 'accept', content: { approve: true } };
    };
    const search = await connect(era, `${cluster.url}?mode=search`, agent, { onQuestion });
    expect(search.sdk.getInstructions()).toContain('Export first.');

    const call = { name: 's_export', arguments: '{"$top":"50"}' };
    const { content } = await search.call('call_tool', call, {}, { locale: 'de', place: 'Bonn' });
    expect(content).toMatchObject([{ uri: 'out://report' }]);
    expect(asked).toEqual([expect.stringMatching(/"\$top": 50\n.*"locale": "de"\n}$/s)]);
    const sent = received(server, 'tools/call').map(({ message }) => message.params);
    expect(sent).toMatchObject([{ arguments: { $top: 50 }, _meta: { locale: 'de' }, task: {} }]);
    expect(JSON.stringify(sent)).not.toContain('Bonn');
    const captured = async () => {
      const [{ id }] = (await tenant.admin.get('/calls?tool=s_export')).body.items;
      return (await tenant.admin.get(`/calls/${id}`)).body;
    };
    await expect.poll(captured).toMatchObject({ arguments: { $top: 50 }, result: { content } });

    const uri = 'mcp://s/out://report';
    for (const stranger of [
      tenant.caller('agent', 'bo'),
      cluster.app.tenant().caller('agent', 'ada'),
    ]) {
      const { sdk } = await connect(era, cluster.url, stranger);
      expect(sdk.getInstructions()).toBeUndefined();
      await expect(sdk.readResource({ uri })).rejects.toThrow('no server');
    }
    const { sdk } = await connect(era, cluster.url, agent);
    expect((await sdk.readResource({ uri })).contents).toEqual([{ uri, text: 'Rows' }]);
    expect(textOf(await search.call('call_tool', call))).toMatch(/quota/i);
    expect(received(server, 'tools/call')).toHaveLength(1);
  },
);
