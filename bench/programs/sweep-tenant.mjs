import { Rollups } from '../../dist/calls/log/usage/rollups.js';
import { Database } from '../../dist/core/database/database.js';
import { callerOf, mcp } from '../harness/app.mjs';
import { fillCallLog } from '../harness/call-history.mjs';
import { manyRules } from '../harness/many-rules.mjs';
import { forEach, range } from '../harness/measure.mjs';

/**
 * Fills a tenant to the given size. Beside its plain servers it has `main`, with resources and
 * prompts, `guarded`, which needs approval, `pinned`, which holds its tools back, `captured`, whose
 * payloads are kept, `keyed`, which takes each user's key, and `oauth`. Its user has `mine` and `myoauth`.
 */
export async function fillTenant(app, origin, tenant, size) {
  const caller = callerOf(tenant);
  const url = (name, behaviour) =>
    `${origin}/${tenant}-${name}?${new URLSearchParams({ tools: size.tools, ...behaviour })}`;
  const { resources, bytes: resourceBytes } = size;
  const signIn = {
    oauthEnabled: true,
    oauthClientId: 'bench',
    oauthAuthorizationEndpoint: `${origin}/authorize`,
    oauthTokenEndpoint: `${origin}/token`,
  };
  const servers = [
    { name: 'main', url: url('main', { resources, resourceBytes }) },
    { name: 'guarded', url: url('guarded'), requiresApproval: true },
    { name: 'pinned', url: url('pinned'), pinTools: true },
    { name: 'captured', url: url('captured'), capturePayloads: true },
    { name: 'keyed', url: url('keyed'), userHeaders: ['X-Key'] },
    { name: 'oauth', url: url('oauth'), ...signIn },
    ...range(size.servers).map((n) => ({ name: `server${n}`, url: url(n, { tools: 20 }) })),
  ];
  await forEach(servers, 4, (server) => app.save({ tenant, ...server }));
  await app.discovery.refresh(caller);
  const mine = app.get(mcp.McpMyServersService);
  await mine.save(caller, 'mine', { endpoint: url('mine'), pinTools: true });
  await mine.save(caller, 'myoauth', { endpoint: url('myoauth'), ...signIn });
  for (const n of range(size.personalServers)) {
    await mine.save({ ...caller, userId: `user${n}` }, 'own', {
      endpoint: url(`own${n}`, { tools: 20 }),
    });
  }
  // Switched off, so that all that follows is pending for each of them.
  const webhook = { url: url('hook', { webhook: 1 }), events: ['*'], enabled: false };
  for (const n of range(size.webhooks)) {
    await app.get(mcp.McpWebhooksService).save(caller, `hook${n}`, webhook);
  }

  const tools = (await app.tools.list(caller)).map(({ name }) => name);
  const ruled = tools.filter((name) => name.startsWith('server'));
  for (const rule of manyRules(size.rules, ruled)) {
    await app.get(mcp.McpApprovalRulesService).create(caller, rule);
  }
  const toolset = {
    tools: tools.slice(0, size.toolsetTools),
    mcpResourceUris: range(Math.min(resources, 100)).map((n) => `main:doc://${n}`),
  };
  for (const n of range(size.toolsets)) {
    await app.get(mcp.McpToolsetsService).save(caller, `set${n}`, toolset);
  }
  for (const n of range(size.approvals)) {
    await app.tools.call({ ...caller, userId: `user${n % 10}` }, 'guarded_echo', {
      message: `waiting ${n}`,
    });
  }
  await fillCallLog((sql, values) => app.get(Database).query(sql, values), tenant, size.calls);
  await app.get(Rollups).catchUp();

  const headers = Object.fromEntries(range(size.headers).map((n) => [`X-Field-${n}`, 'value']));
  const definition = { endpoint: url('new'), headers };
  const entries = range(size.servers).map((n) => [`imported${n}`, { url: url(`imported${n}`) }]);
  const configFile = { mcpServers: Object.fromEntries(entries) };
  return { caller, url, toolset, definition, configFile, webhook, message: 'x'.repeat(size.bytes) };
}
