import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { TerminusModule } from '@nestjs/terminus';
import { Test } from '@nestjs/testing';
import { AbstractChat, DefaultChatTransport } from 'ai';
import { SignJWT } from 'jose';
import { MCP_OPTIONS } from 'nestjs-mcp-catalog';
import { ScriptedMcpServer } from 'nestjs-mcp-catalog/testing';
import request from 'supertest';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { NO_BROWSER, launchBrowser } from '../../test/support/browser';
import { Issuer } from '../../test/support/oauth-issuer';
import { ProtectedServer } from '../../test/support/oauth-server';
import { scriptedModel } from '../agents/scripted-model.mjs';
import { HealthController } from '../nest-app/health.controller.js';
import { AppModule } from './app.module.js';
import { connectors } from './catalog.module.js';

const JWT_SECRET = randomBytes(32).toString('hex');
const ACME_OWNER = { org: 'acme', sub: 'owner', isOwner: true };
const ACME_ACCOUNTANT = { org: 'acme', sub: 'accountant', teams: ['finance'] };
const ACME_SELLER = { org: 'acme', sub: 'seller', teams: ['sales'] };
const GLOBEX_OWNER = { org: 'globex', sub: 'owner', isOwner: true, teams: ['finance'] };

const cleanUps = [];
let url: string;
let product: ScriptedMcpServer;
let crm: ScriptedMcpServer;
let ledger: ScriptedMcpServer;

const tokenOf = (user) =>
  new SignJWT(user)
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(Buffer.from(JWT_SECRET));

async function api(user, method: string, path: string, body?: object) {
  const client = request(`${url}/mcp/api/`);
  return client[method](path)
    .auth(await tokenOf(user), { type: 'bearer' })
    .send(body);
}

const toolsOf = async (user) => (await api(user, 'get', 'tools')).body.map(({ name }) => name);

/** Calls a tool as the user, who approves the call, and returns the text of its result. */
async function approveAndCall(user, tool: string) {
  const { approval } = (await api(user, 'post', `tools/${tool}/call`)).body;
  await api(user, 'post', `approvals/${approval.id}/decide`, { approved: true });
  return (await api(user, 'post', `tools/${tool}/call`)).body.result.content[0].text;
}

beforeAll(async () => {
  const whoAsks = (_, { headers }) => `${headers['x-user']} of ${headers['x-org']}`;
  product = await ScriptedMcpServer.start({ tools: [{ name: 'me', handler: whoAsks }] });
  crm = await ScriptedMcpServer.start({ tools: [{ name: 'find', handler: () => 'found' }] });
  ledger = await ScriptedMcpServer.start({ tools: [{ name: 'balance' }] });
  const issuer = await Issuer.start();
  const wiki = await ProtectedServer.start(issuer);
  cleanUps.push(...[product, crm, ledger, issuer, wiki.mcp].map((it) => () => it.stop()));
  // This issuer has no form, and signs in whoever the hint names.
  issuer.intercept = (incoming) => {
    if (incoming.url.startsWith('/auth?')) incoming.url += '&login_hint=acme-wiki';
    return false;
  };

  // The port comes first, because the options name the address that sign-ins return to.
  const http = createServer().listen(0, '127.0.0.1');
  await once(http, 'listening');
  url = `http://127.0.0.1:${http.address().port}`;

  vi.stubEnv('JWT_SECRET', JWT_SECRET);
  vi.stubEnv('Tracon__McpConnectors__product__Token', 'Bearer product-token');
  const local = { product, crm, wiki };
  const module = await Test.createTestingModule({
    imports: [AppModule, TerminusModule],
    controllers: [HealthController],
  })
    .overrideProvider('MODEL')
    .useValue(scriptedModel(['crm_find', { name: 'Acme' }]))
    .overrideProvider(MCP_OPTIONS)
    .useValue({
      database: { embedded: ':memory:' },
      connectors: connectors.map((it) => ({ ...it, endpoint: local[it.name].url })),
      allowedPrivateHosts: ['127.0.0.1'],
      encryptionKeys: [randomBytes(32).toString('base64')],
      oauthCallbackBaseUri: url,
    })
    .compile();
  const app = await module.createNestApplication().init();
  http.on('request', app.getHttpAdapter().getInstance());
  cleanUps.unshift(
    () => app.close(),
    () => http.close().closeAllConnections(),
  );
});

afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
  vi.unstubAllEnvs();
});

it('keeps strangers out', async () => {
  await request(url).get('/settings').expect(401);
  await request(url).get('/mcp/api/connectors').expect(401);
  await request(url).get('/mcp/api/connectors').auth('forged', { type: 'bearer' }).expect(401);
});

it('lets in strangers where a controller is marked public', async () => {
  await request(url).get('/health').expect(200);
});

it("gives every organisation the product's own connector, and tells it who calls", async () => {
  expect((await api(ACME_SELLER, 'get', 'connectors')).body).toMatchObject([
    { name: 'product', installed: true },
    { name: 'crm', installed: false, tenantHeaders: ['X-Api-Key'] },
    { name: 'wiki', installed: false, signIn: 'Tenant' },
  ]);
  for (const user of [ACME_SELLER, GLOBEX_OWNER]) {
    await expect.poll(() => toolsOf(user)).toContain('product_me');
    const { body } = await api(user, 'post', 'tools/product_me/call');
    expect(body.result.content[0].text).toBe(`${user.sub} of ${user.org}`);
    expect(product.calls.at(-1).headers.authorization).toBe('Bearer product-token');
  }
  const moved = await api(ACME_OWNER, 'patch', 'mcp-servers/product', { endpoint: crm.url });
  expect(moved.body.code).toBe('connector_locked');
});

it('sends each organisation its own entered key, and never shows it', async () => {
  const install = (user) =>
    api(user, 'put', 'connectors/crm', { secretHeaders: { 'X-Api-Key': `key-of-${user.org}` } });
  expect((await install(ACME_SELLER)).status).toBe(403);
  for (const owner of [ACME_OWNER, GLOBEX_OWNER]) {
    expect(await toolsOf(owner)).not.toContain('crm_find');
    const { status, text } = await install(owner);
    expect(status).toBe(200);
    expect(text).not.toContain('key-of');
    await expect.poll(() => toolsOf(owner)).toContain('crm_find');
  }
  for (const owner of [ACME_OWNER, GLOBEX_OWNER]) {
    expect(await approveAndCall(owner, 'crm_find')).toBe('found');
    expect(crm.calls.at(-1).headers['x-api-key']).toBe(`key-of-${owner.org}`);
  }
});

/** The class behind `useChat`, with its state in a plain object. */
async function openChat(user) {
  const state = {
    status: 'ready',
    messages: [],
    pushMessage: (message) => state.messages.push(message),
    replaceMessage: (index, message) => (state.messages[index] = message),
    snapshot: (value) => structuredClone(value),
  };
  const headers = { authorization: `Bearer ${await tokenOf(user)}` };
  const transport = new DefaultChatTransport({ api: `${url}/chat`, headers });
  const chat = new AbstractChat({ state, transport });
  await chat.sendMessage({ text: 'Find Acme.' });
  return async (approved: boolean) => {
    const { approval } = chat.lastMessage.parts.find((part) => part.state === 'approval-requested');
    await chat.addToolApprovalResponse({ id: approval.id, approved });
    await chat.sendMessage();
    return chat.lastMessage.parts.findLast((part) => part.type === 'text').text;
  };
}

it('lets a user confirm or refuse their own call in the chat', async () => {
  await api(ACME_OWNER, 'put', 'connectors/crm', { secretHeaders: { 'X-Api-Key': 'key-of-acme' } });
  await expect.poll(() => toolsOf(ACME_SELLER)).toContain('crm_find');
  const sent = crm.calls.length;
  const [answerFirst, answerSecond] = [await openChat(ACME_SELLER), await openChat(ACME_SELLER)];
  expect(crm.calls).toHaveLength(sent);
  expect(await answerFirst(false)).toBe('Done. execution-denied');
  expect(await answerSecond(true)).toBe('Done. found');
  expect(crm.calls).toHaveLength(sent + 1);
  expect((await api(ACME_SELLER, 'get', 'approvals?status=all')).body).toMatchObject([
    { status: 'used', decidedBy: 'seller', context: { agentId: 'chat' } },
    { status: 'rejected', decidedBy: 'seller' },
  ]);
});

it("keeps a team's server to that team", async () => {
  const server = { endpoint: ledger.url, access: { groups: ['finance'] } };
  expect((await api(ACME_OWNER, 'put', 'mcp-servers/ledger', server)).status).toBe(200);
  await expect.poll(() => toolsOf(ACME_ACCOUNTANT)).toContain('ledger_balance');
  for (const outsider of [ACME_SELLER, GLOBEX_OWNER]) {
    expect(await toolsOf(outsider)).not.toContain('ledger_balance');
    expect((await api(outsider, 'post', 'tools/ledger_balance/call')).status).toBe(404);
  }
});

it.skipIf(NO_BROWSER)('takes a key on its page, and returns there from a sign-in', async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.context().addCookies([{ name: 'session', value: await tokenOf(ACME_OWNER), url }]);
  await page.goto(`${url}/settings`);

  await page.getByPlaceholder('X-Api-Key').fill('typed-key');
  await page.getByRole('form', { name: 'crm' }).getByRole('button').click();
  await expect.poll(() => crm.requests.at(-1)?.headers['x-api-key']).toBe('typed-key');

  await page.getByRole('form', { name: 'wiki' }).getByRole('button').click();
  await page.waitForURL(`${url}/settings?oauth=connected&server=wiki`);
  await page.getByText('wiki: connected').waitFor();
  await expect.poll(() => toolsOf(ACME_SELLER)).toContain('wiki_whoami');
  expect(await approveAndCall(ACME_OWNER, 'wiki_whoami')).toBe('acme-wiki');
  expect(await toolsOf(GLOBEX_OWNER)).not.toContain('wiki_whoami');
});
