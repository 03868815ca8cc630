import { mcp } from '../harness/app.mjs';
import { api, gateway, get, remove, serviceOnly, unique } from './sweep-requests.mjs';
import { serverChangesOn } from './sweep-servers.mjs';

/** Every operation of the sweep, by name. */
export function operationsOn(app, tenant) {
  const { caller, url, toolset, definition, configFile, message, webhook } = tenant;
  const [servers, discovery, tools, approvals, rules, pins, resources, toolsets, files] = [
    mcp.McpServersService,
    mcp.McpDiscoveryService,
    mcp.McpToolsService,
    mcp.McpApprovalsService,
    mcp.McpApprovalRulesService,
    mcp.McpPinsService,
    mcp.McpResourcesService,
    mcp.McpToolsetsService,
    mcp.McpConfigFilesService,
  ].map((service) => app.get(service));
  const [calls, audit, usage, feed, quotas, webhooks] = [
    mcp.McpCallsService,
    mcp.McpAuditService,
    mcp.McpUsageService,
    mcp.McpFeedService,
    mcp.McpQuotasService,
    mcp.McpWebhooksService,
  ].map((service) => app.get(service));

  const change = () => servers.update(caller, 'main', { description: unique() });
  const ask = async () =>
    (await tools.call(caller, 'guarded_echo', { message: unique() })).approval;
  const newRule = () => ({ effect: 'deny', tool: unique() });
  const call = (name, args) =>
    api('POST', `tools/${name}/call`, { arguments: args }, tools, 'call', name, args);
  const list = () => get('tools', tools, 'list');
  const search = () => get('tools?q=create+invoice', tools, 'search', 'create invoice');
  const { mcpResourceUris } = toolset;

  return {
    'Who am I': () => get('me'),
    'List features': () => get('features'),
    'Get the OpenAPI document': () => get('openapi.json'),
    'Open the event stream': () => ({ ...get('events'), isStream: true }),
    'List servers': () => get('mcp-servers', servers, 'list'),
    'Get a server': () => get('mcp-servers/main', servers, 'get', 'main'),
    'Check secrets': () => get('mcp-servers/main/secrets', servers, 'checkSecrets', 'main'),

    'Test a server': () =>
      api('POST', 'mcp-servers/test', definition, discovery, 'test', definition),
    'Refresh a server': () =>
      api('POST', 'mcp-servers/main/refresh', {}, discovery, 'refresh', 'main'),
    'Refresh all servers': () => api('POST', 'mcp-servers/refresh', {}, discovery, 'refresh'),
    'Export servers': () => get('export', files, 'export'),
    'Import servers, dry run': (file = JSON.stringify(configFile)) =>
      api('POST', 'mcp-servers/import?dryRun=true', configFile, files, 'import', file, {
        dryRun: true,
      }),

    'List tools': list,
    'List tools after a change': () => change().then(list),
    ...Object.fromEntries(
      ['OpenAI', 'Anthropic', 'Gemini'].flatMap((vendor) => {
        const listed = () => get(`tools?format=${vendor.toLowerCase()}`);
        return [
          [`List tools for ${vendor}`, listed],
          [`List tools for ${vendor} after a change`, () => change().then(listed)],
        ];
      }),
    ),
    'Get instructions': () => get('instructions', tools, 'instructions'),
    'List the tools of a toolset': () =>
      get('tools?toolset=set0', tools, 'list', { toolset: 'set0' }),
    'Search tools': search,
    'Search tools after a change': () => change().then(search),
    'Call a tool': () => call('main_echo', { message }),
    'Call a tool that needs approval': () => call('guarded_echo', { message: message + unique() }),

    'List approvals': () => get('approvals', approvals, 'list'),
    'Get an approval': () => ask().then(({ id }) => get(`approvals/${id}`, approvals, 'get', id)),
    'Decide an approval': (body = { approved: true }) =>
      ask().then(({ id }) =>
        api('POST', `approvals/${id}/decide`, body, approvals, 'decide', id, body),
      ),
    'Withdraw an approval': () =>
      ask().then(({ id }) => remove(`approvals/${id}`, approvals, 'withdraw', id)),
    'Ask for approval in a chat': () =>
      serviceOnly(tools, 'requestApproval', 'guarded_echo', { message: unique() }),
    'Answer in a chat': async (args = { message: unique() }) => {
      await tools.requestApproval(caller, 'guarded_echo', args);
      return serviceOnly(tools, 'answerApproval', 'guarded_echo', args, { approved: true });
    },
    'List rules': () => get('approval-rules', rules, 'list'),
    'Create a rule': (rule = newRule()) =>
      api('POST', 'approval-rules', rule, rules, 'create', rule),
    'Delete a rule': async () => {
      const { id } = await rules.create(caller, newRule());
      return remove(`approval-rules/${id}`, rules, 'remove', id);
    },
    'Call a tool after a new rule': () =>
      rules.create(caller, newRule()).then(() => call('main_echo', { message: 'hello' })),
    'List held tools': () => get('mcp-servers/pinned/held-tools', pins, 'listHeld', 'pinned'),
    'Accept held tools': async (name = unique()) => {
      await app.register({ tenant: caller.tenantId, name, url: url(name), pinTools: true });
      const body = { versions: (await pins.listHeld(caller, name)).map((tool) => tool.version) };
      return api('POST', `mcp-servers/${name}/held-tools/accept`, body, pins, 'accept', name, body);
    },

    'List resources': () => get('mcp-servers/main/resources', resources, 'list', 'main'),
    'Read a resource': () =>
      get('mcp-servers/main/resources/read?uri=doc://0', resources, 'read', 'main', 'doc://0'),
    'Build a context': () =>
      api('POST', 'context', { mcpResourceUris }, resources, 'buildContext', mcpResourceUris),
    'List prompts': () => get('mcp-servers/main/prompts', resources, 'listPrompts', 'main'),
    'Get a prompt': () =>
      api('POST', 'mcp-servers/main/prompts/p0', {}, resources, 'getPrompt', 'main', 'p0', {}),

    'Complete an argument': () =>
      serviceOnly(resources, 'complete', 'main', {
        ref: { type: 'ref/prompt', name: 'p0' },
        argument: { name: 'topic', value: 'f' },
      }),

    'List toolsets': () => get('toolsets', toolsets, 'list'),
    'Get a toolset': () => get('toolsets/set0', toolsets, 'get', 'set0'),
    'Resolve a toolset': () =>
      api('POST', 'toolsets/set0/resolve', {}, toolsets, 'resolve', 'set0'),
    'Resolve an inline toolset': () =>
      api('POST', 'toolsets/resolve', toolset, toolsets, 'resolve', toolset),
    'Save a toolset': (name = unique()) =>
      api('PUT', `toolsets/${name}`, toolset, toolsets, 'save', name, toolset),
    'Delete a toolset': async (name = unique()) => {
      await toolsets.save(caller, name, toolset);
      return remove(`toolsets/${name}`, toolsets, 'remove', name);
    },

    'List calls': () => get('calls', calls, 'list'),
    'Get a call with its payloads': async () => {
      const { callId } = await tools.call(caller, 'captured_echo', { message });
      return get(`calls/${callId}`, calls, 'get', callId);
    },
    'List the audit trail': () => get('audit', audit, 'list'),
    'Get usage': () => get('usage', usage, 'get'),
    'List quotas': () => get('quotas', quotas, 'list'),
    'Read the feed': () => get('feed', feed, 'read'),

    'List webhooks': () => get('webhooks', webhooks, 'list'),
    'Get a webhook': () => get('webhooks/hook0', webhooks, 'get', 'hook0'),
    'Test a webhook': () => api('POST', 'webhooks/hook0/test', {}, webhooks, 'test', 'hook0'),
    'Rotate the secret of a webhook': () =>
      api('POST', 'webhooks/hook0/rotate-secret', {}, webhooks, 'rotateSecret', 'hook0'),
    'Delete a webhook': async () => {
      await webhooks.save(caller, 'scratch', webhook);
      return remove('webhooks/scratch', webhooks, 'remove', 'scratch');
    },
    'Save a webhook': (body = { ...webhook, url: `${webhook.url}&${unique()}` }) =>
      api('PUT', 'webhooks/hook0', body, webhooks, 'save', 'hook0', body),

    'Gateway: list tools': () => gateway('tools/list'),
    'Gateway: list tools after a change': () => change().then(() => gateway('tools/list')),
    'Gateway: call a tool': () =>
      gateway('tools/call', { name: 'main_echo', arguments: { message } }),
    'Gateway: list resources': () => gateway('resources/list'),
    'Gateway: list prompts': () => gateway('prompts/list'),

    // Last, since the discovery that they start in the background would slow the others.
    ...serverChangesOn(app, tenant),
  };
}
