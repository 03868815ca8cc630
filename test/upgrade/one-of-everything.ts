import { expect } from 'vitest';
import { ScriptedMcpServer } from '../../src/testing/scripted-mcp-server';
import { signIn } from '../support/oauth';
import { Issuer } from '../support/oauth-issuer';
import { ProtectedServer } from '../support/oauth-server';
import { type Api, type Deployment, ask, call, decide, read, register } from './builds';

export const SECRET = 'a-configured-secret';
export const ENVIRONMENT = { Tracon__McpSecrets__BankKey: SECRET };

/** A tool's version is a hash of all of this, so the two builds must read every part alike. */
const PAY = {
  name: 'pay',
  title: 'Überweisung 💶',
  description: 'Pays.\r\n',
  inputSchema: {
    type: 'object',
    properties: {
      amount: { type: 'number', multipleOf: 0.5, maximum: 1e21 },
      account: { type: 'integer', maximum: 'INT64_MAX' },
      $note: { anyOf: [{ type: 'string' }, { type: 'null' }], default: null },
    },
  },
  annotations: { destructiveHint: true },
  icons: [{ src: 'data:image/png;base64,AA==' }],
  execution: { taskSupport: 'forbidden' },
  _meta: { 'example.com/team': 'payments' },
};
const TOOLS = [PAY, ...['balance', 'close', 'files.read', 'hidden'].map((name) => ({ name }))];

export type Remotes = Awaited<ReturnType<typeof startRemotes>>;

export async function startRemotes() {
  const resources = [{ uri: 'file:///terms.md', text: 'The terms' }];
  const bank = await ScriptedMcpServer.start({
    tools: TOOLS,
    resources,
    instructions: 'Be exact.',
  });
  // Servers in other languages write this bound, which JavaScript cannot.
  bank.intercept((exchange) => {
    const respond = exchange.respond.bind(exchange);
    exchange.respond = (status, headers, body) =>
      respond(status, headers, body?.replace('"INT64_MAX"', '9223372036854775807'));
    return false;
  });
  const modern = await ScriptedMcpServer.start({ era: 'modern' });
  const sse = await ScriptedMcpServer.start({ transport: 'sse' });
  const issuer = await Issuer.start();
  const crm = await ProtectedServer.start(issuer);
  const stop = () => Promise.all([bank, modern, sse, crm.mcp, issuer].map((each) => each.stop()));
  return { bank, modern, sse, issuer, crm, stop };
}

const LISTS = {
  servers: '/mcp-servers',
  tools: '/tools',
  rules: '/approval-rules',
  approvals: '/approvals?status=all',
  toolsets: '/toolsets',
  calls: '/calls?limit=1000',
  audit: '/audit?limit=1000',
  grant: '/mcp-servers/crm/oauth',
  held: '/mcp-servers/pinned/held-tools',
  exported: '/export',
};

export async function readEverything(api: Api): Promise<Record<keyof typeof LISTS, any>> {
  const entries = Object.entries(LISTS).map(async ([name, path]) => [name, await read(api, path)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Runs the release, stores one of everything by its documented routes and commands, and stops it. */
export async function storeEverything({ released }: Deployment, remotes: Remotes) {
  const { bank, modern, sse, crm } = remotes;
  const server = await released.start();
  const createKey = async (...flags: string[]) =>
    (await released.run('keys', 'create', ...flags)).stdout.trim();
  const keys = {
    admin: server.key,
    ann: await createKey('--user', 'ann', '--toolset', 'support'),
    otherTenant: await createKey('--tenant', 'acme', '--role', 'admin'),
    revoked: await createKey(),
  };
  expect(await released.run('keys', 'revoke', keys.revoked)).toMatchObject({ code: 0 });
  const admin = server.api();

  await register(admin, 'bank', {
    endpoint: bank.url,
    description: 'The bank',
    headers: { 'X-Region': 'eu' },
    headerConfigurationKeys: { 'X-Key': 'Tracon:McpSecrets:BankKey' },
    blockedTools: ['hidden'],
  });
  await register(admin, 'modern', { endpoint: modern.url, allowedTools: ['ec*'] });
  await register(admin, 'sse', { endpoint: sse.url, transport: 'Sse', requiresApproval: false });
  await admin.put('/mcp-servers/off').send({ endpoint: bank.url, enabled: false }).expect(200);
  await register(server.api(keys.otherTenant), 'theirs', { endpoint: modern.url });

  await register(admin, 'pinned', { endpoint: bank.url, pinTools: true, requiresApproval: false });
  const versions = (await read(admin, LISTS.held))
    .filter(({ originalName }) => originalName !== 'close')
    .map(({ version }) => version);
  await admin.post(`${LISTS.held}/accept`).send({ versions }).expect(200);

  for (const [name, oauthGrantOwner, account] of [
    ['crm', 'Tenant', 'alice'],
    ['mail', 'User', 'bob'],
  ]) {
    const definition = { endpoint: crm.url, oauthEnabled: true, oauthGrantOwner };
    await admin.put(`/mcp-servers/${name}`).send(definition).expect(200);
    await signIn(admin, name, account);
  }

  const toolset = { tools: ['bank_bal*', 'sse_echo'], mcpResourceUris: ['bank:file:///terms.md'] };
  await admin.put('/toolsets/support').send(toolset).expect(200);

  for (const rule of [
    { effect: 'allow', tool: 'bank_pay', conditions: [{ path: 'amount', max: 10 }] },
    { effect: 'allow', server: 'modern', expiresAt: '2099-01-01T00:00:00Z' },
    { effect: 'allow', server: 'crm' },
    { effect: 'allow', tool: 'mail_whoami', userId: 'admin' },
    { effect: 'ask', tool: 'sse_echo', conditions: [{ path: 'message', equals: 'ask' }] },
    { effect: 'deny', tool: 'bank_close', reason: 'Never.' },
  ])
    await admin.post('/approval-rules').send(rule).expect(200);
  const remembered = await ask(server.api(keys.ann), 'bank_balance');
  await decide(admin, remembered, { approved: true, remember: true }).expect(200);

  const approvals = {
    pending: await ask(admin, 'bank_pay', { amount: 100 }),
    approved: await ask(admin, 'bank_pay', { amount: 200, $note: 'für Zoë' }),
    rejected: await ask(admin, 'bank_pay', { amount: 300 }),
    used: await ask(admin, 'bank_pay', { amount: 400 }),
    perUser: await ask(admin, 'mail_of_bob'),
  };
  for (const id of [approvals.approved, approvals.used, approvals.perUser])
    await decide(admin, id).expect(200);
  await decide(admin, approvals.rejected, { approved: false, reason: 'Too much.' }).expect(200);
  await call(admin, 'bank_pay', { amount: 400 }).expect(200);
  await call(admin, 'crm_leak').expect(502);
  await expect
    .poll(async () => (await read(admin, LISTS.calls)).items.map(({ outcome }) => outcome))
    .toEqual([expect.not.stringMatching('unknown'), 'ok']);

  const lists = await readEverything(admin);

  expect(await server.stop()).toMatchObject({ code: 0 });
  return { keys, approvals, lists };
}
