import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AppBridge, getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer as systemMonitor } from '@modelcontextprotocol/server-system-monitor';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpToolsService } from '../../src';
import { mcpTools as aiTools } from '../../src/interfaces/adapters/ai';
import { mcpTools as langchainTools } from '../../src/interfaces/adapters/langchain';
import { startServer } from '../support/app';
import { NO_BROWSER, launchBrowser } from '../support/browser';
import { APPS, type Cluster, ERAS, connect, startCluster, textOf } from '../support/gateway';
import { received } from '../support/remote';

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.close());

const PAGE = 'ui://board/main.html';
const showsApps = true;

/** A server with an app, whose page it does not list. */
function startBoard(name = 'board') {
  const rows = {
    content: [{ type: 'text', text: 'Rows' }],
    structuredContent: { rows: 'x'.repeat(500) },
  };
  return startServer({
    tools: [
      {
        name: 'show',
        _meta: { ui: { resourceUri: PAGE }, 'ui/resourceUri': PAGE },
        handler: () => rows,
      },
      {
        name: 'save',
        description: 'Saves cards.',
        _meta: { ui: { visibility: ['app'] } },
        handler: () => name,
      },
      { name: 'wipe', _meta: { ui: { visibility: ['model'] } } },
    ],
    resources: [{ uri: 'cards://all' }],
    methods: {
      'resources/read': ({ uri }) => ({ contents: [{ uri, text: `${name} ${uri as string}` }] }),
    },
  });
}

async function tenantWithBoard() {
  const [tenant, server] = [cluster.app.tenant(), await startBoard()];
  await cluster.register(tenant, 'board', server);
  return { tenant, server, agent: tenant.caller('agent') };
}

describe("the extension's own example server", () => {
  async function registerMonitor() {
    const serve = toNodeHandler(createMcpHandler(() => systemMonitor() as any));
    const server = createServer((request, response) => void serve(request, response)).listen(
      0,
      '127.0.0.1',
    );
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const tenant = cluster.app.tenant();
    await cluster.register(tenant, 'sys', {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    });
    return tenant;
  }

  it.each(
    ERAS.flatMap(
      (era) =>
        [
          [era, '', 'sys_'],
          [era, '/servers/sys', ''],
        ] as const,
    ),
  )('serves its page and tools to a %s client at gateway%s', async (era, path, prefix) => {
    const agent = (await registerMonitor()).caller('agent');
    const { sdk, call } = await connect(era, cluster.url + path, agent, { showsApps });
    expect(sdk.getServerCapabilities().extensions).toHaveProperty(['io.modelcontextprotocol/ui']);

    const { tools } = await sdk.listTools();
    const uri = getToolUiResourceUri(
      tools.find(({ name }: any) => name === `${prefix}get-system-info`),
    );
    const [page] = (await sdk.readResource({ uri })).contents;
    expect(page).toMatchObject({ uri, mimeType: 'text/html;profile=mcp-app' });
    expect(page.text).toMatch(/^<!DOCTYPE html>/i);
    expect((await sdk.listResources()).resources).toMatchObject([{ uri }]);
    expect((await call('poll-system-stats')).structuredContent).toHaveProperty('memory');
  });

  it.skipIf(NO_BROWSER)(
    'renders in a browser, and its own calls arrive',
    { timeout: 90_000 },
    async () => {
      const tenant = await registerMonitor();
      const { sdk, call } = await connect('modern', cluster.url, tenant.caller('agent'), {
        showsApps,
      });
      const [tool] = (await sdk.listTools()).tools;
      const [{ text: html }] = (await sdk.readResource({ uri: getToolUiResourceUri(tool) }))
        .contents;

      const browser = await launchBrowser();
      onTestFinished(() => browser.close());
      const page = await browser.newPage({ offline: true });
      // The host's half of the extension runs here, and reaches the frame through the page.
      const transport: any = {
        start: async () => {},
        close: async () => {},
        send: (message: unknown) =>
          page.evaluate((it) => frames[0].postMessage(it, '*'), message).catch(() => {}),
      };
      await page.exposeFunction('toHost', (message: unknown) => transport.onmessage(message));
      const bridge = new AppBridge(sdk, { name: 'host', version: '1' }, { serverTools: {} });
      const isReady = new Promise((resolve) => (bridge.oninitialized = resolve));
      await bridge.connect(transport);
      await page.evaluate((srcdoc) => {
        addEventListener('message', ({ data }) => (window as any).toHost(data));
        document.body.append(
          Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', srcdoc }),
        );
      }, html);
      await isReady;
      const result = await call(tool.name);
      await bridge.sendToolInput({ arguments: {} });
      await bridge.sendToolResult(result);

      const shown = () => page.frameLocator('iframe').locator('body').innerText();
      await expect.poll(shown, { timeout: 30_000 }).toContain(result.structuredContent.hostname);
      // The share of memory in use comes only from the tool that the app polls.
      await expect.poll(shown, { timeout: 30_000 }).toMatch(/Memory\s+\d+%/i);
      const { items } = (await tenant.admin.get('/calls?tool=sys_poll-system-stats')).body;
      expect(items).not.toEqual([]);
    },
  );
});

it.each(ERAS)('tells a %s server that apps can be shown', async (era) => {
  const server = await startServer({ era });
  await cluster.app.tenant().register('s', server);
  const { params }: any = received(server, era === 'legacy' ? 'initialize' : 'tools/list')[0]
    .message;
  const declared =
    params.capabilities ?? params._meta['io.modelcontextprotocol/clientCapabilities'];
  expect(declared.extensions).toMatchObject(APPS);
});

it('offers no model a tool that is only for an app', async () => {
  const { tenant, server, agent } = await tenantWithBoard();
  const service = cluster.app.get(McpToolsService);
  const rest = async (path: string) => (await tenant.admin.get(path).expect(200)).body;
  const plain = await connect('legacy', cluster.url, agent);
  const single = await connect('modern', `${cluster.url}/servers/board`, agent);
  const search = await connect('modern', `${cluster.url}?mode=search`, agent, { showsApps });

  const offers = [
    ...(await Promise.all(
      ['', '?format=openai', '?format=gemini', '?q=board+save', '?q=board_save'].map((query) =>
        rest(`/tools${query}`),
      ),
    )),
    (await tenant.admin.post('/toolsets/resolve').send({ tools: ['board_show', 'board_save'] }))
      .body.tools,
    Object.keys(await aiTools(service, agent)),
    (await langchainTools(service, agent)).map(({ name }) => name),
    await plain.toolNames(),
    await single.toolNames(),
    await search.call('search_tools', { query: 'board save' }),
  ];
  for (const offer of offers.map((it) => JSON.stringify(it))) {
    expect(offer).toContain('show');
    expect(offer).not.toContain('save');
  }

  await expect(plain.call('board_save')).rejects.toThrow("Only its server's app may call it");
  await expect(single.call('save')).rejects.toThrow("Only its server's app may call it");
  for (const name of ['board_save', 'save'])
    expect((await search.call('call_tool', { name })).isError).toBe(true);
  expect(server.calls).toEqual([]);

  expect(await rest('/tools?includeAppOnly=true')).toContainEqual(
    expect.objectContaining({ name: 'board_save', appOnly: true }),
  );
  await tenant.admin.get('/tools?includeAppOnly=true&format=openai').expect(400);
});

it.each(ERAS)(
  "lets a %s client's apps call only the tools of servers that have one",
  async (era) => {
    const { tenant, agent } = await tenantWithBoard();
    await cluster.register(tenant, 'mail', await startServer());
    const { sdk, call } = await connect(era, cluster.url, agent, { showsApps });

    const { tools } = await sdk.listTools();
    expect(
      Object.fromEntries(
        tools.map(({ name, _meta }: any) => [name, _meta?.ui.visibility?.join() ?? 'both']),
      ),
    ).toEqual({
      board_show: 'both',
      board_wipe: 'model',
      board_read_resource: 'both',
      mail_echo: 'model',
      board_save: 'app',
      show: 'app',
      save: 'app',
    });
    const uri = 'ui://catalog/board/board/main.html';
    expect(tools[0]._meta).toEqual({ ui: { resourceUri: uri }, 'ui/resourceUri': uri });
    expect(textOf(await call('save'))).toBe('board');
    await expect(call('wipe')).rejects.toThrow('no tool named');
    await expect(call('echo')).rejects.toThrow('no tool named');
    expect((await sdk.readResource({ uri: 'cards://all' })).contents).toEqual([
      { uri: 'cards://all', text: 'board cards://all' },
    ]);
  },
);

it('keeps the pages of two servers apart, and does not guess whose tool an app means', async () => {
  const { tenant, agent } = await tenantWithBoard();
  await cluster.register(tenant, 'twin', await startBoard('twin'), { blockedTools: ['save'] });
  const { sdk, call } = await connect('legacy', `${cluster.url}?apps=shared`, agent, { showsApps });

  const [twin] = (await sdk.listTools()).tools.filter(({ name }: any) => name === 'twin_show');
  const { contents } = await sdk.readResource({ uri: twin._meta.ui.resourceUri });
  expect(contents[0].text).toBe(`twin ${PAGE}`);
  await expect(call('save')).rejects.toThrow('gateway/servers/{name}');
  await expect(sdk.readResource({ uri: PAGE })).rejects.toThrow('There is no resource');
});

it("lets no app call another app's server, unless the URL says so", async () => {
  const { tenant, agent, server } = await tenantWithBoard();
  const tools = [{ name: 'map', _meta: { ui: { resourceUri: PAGE } } }];
  await cluster.register(tenant, 'other', await startServer({ tools }));
  const at = (query: string) => connect('modern', cluster.url + query, agent, { showsApps });
  const { sdk, call } = await at('');

  const listed = (await sdk.listTools()).tools;
  expect(listed.map(({ name }: any) => name)).toContain('board_show');
  for (const { _meta } of listed) expect(_meta.ui.visibility).toEqual(['model']);
  for (const name of ['save', 'board_save', 'show'])
    await expect(call(name)).rejects.toThrow('?apps=shared');
  expect(server.calls).toEqual([]);
  expect(textOf(await call('board_show'))).toBe('Rows');

  expect(textOf(await (await at('?apps=Shared')).call('save'))).toBe('board');
  expect(textOf(await (await at('/servers/board')).call('save'))).toBe('board');
});

it("lets a toolset's tool bring its page, and nothing more", async () => {
  const { tenant, agent } = await tenantWithBoard();
  await tenant.admin
    .put('/toolsets/with')
    .send({ tools: ['board_show'] })
    .expect(200);
  await tenant.admin
    .put('/toolsets/without')
    .send({ tools: ['board_wipe'] })
    .expect(200);
  const at = (name: string) =>
    connect('modern', `${cluster.url}/toolsets/${name}`, agent, { showsApps });
  const uri = 'ui://catalog/board/board/main.html';
  const { sdk, call } = await at('with');

  expect((await sdk.readResource({ uri })).contents).toEqual([{ uri, text: `board ${PAGE}` }]);
  await expect(sdk.readResource({ uri: 'mcp://board/cards://all' })).rejects.toThrow('toolset');
  await expect(call('save')).rejects.toThrow('no tool named');
  await expect((await at('without')).sdk.readResource({ uri })).rejects.toThrow('toolset');
});

it("applies rules to an app's calls, and no output budget to its data", async () => {
  const { tenant, agent } = await tenantWithBoard();
  await tenant.admin
    .post('/approval-rules')
    .send({ effect: 'deny', tool: 'board_save' })
    .expect(200);
  const { call } = await connect('legacy', `${cluster.url}?maxOutputBytes=100`, agent, {
    showsApps,
  });

  await expect.poll(async () => (await call('save')).isError).toBe(true);
  for (const name of ['show', 'board_show'])
    expect((await call(name)).structuredContent.rows).toHaveLength(500);
});
