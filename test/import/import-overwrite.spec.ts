import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { type TestApp, type TestTenant, startApp } from '../support/app';

// Switched off, so that the example hosts are never connected to.
let app: TestApp;
let tenant: TestTenant;
beforeAll(async () => void (app = await startApp({ enabled: false })));
beforeEach(() => void (tenant = app.tenant()));
afterAll(() => app.close());

const OLD = 'https://old.example.com/mcp';
const NEW = 'https://new.example.com/mcp';
const key = (name) => `Tracon:McpSecrets:${tenant.id}:${name}`;
const save = (fields) =>
  tenant.admin
    .put('/mcp-servers/crm')
    .send({ endpoint: OLD, ...fields })
    .expect(200);
const stored = async () => (await tenant.admin.get('/mcp-servers/crm')).body;
const post = (crm, query) =>
  tenant.admin.post(`/mcp-servers/import?${query}`).send({ mcpServers: { crm } });
const overwrite = async (crm, query = '') =>
  (await post(crm, `overwrite=true${query}`).expect(200)).body.entries[0];

it('drops only credentials on a move to another host, and previews each change', async () => {
  const settings = {
    description: 'Ours',
    enabled: false,
    pinTools: true,
    requiresApproval: false,
    allowedTools: ['get*'],
    blockedTools: ['get_secret'],
    oauthEnabled: true,
    oauthScopes: 'read',
  };
  await save({
    ...settings,
    headers: { 'X-Team': 'planted' },
    headerConfigurationKeys: { 'X-Api-Key': key('A') },
    queryConfigurationKeys: { key: key('B') },
    oauthAuthorizationMode: 'ClientCredentials',
    oauthClientId: 'client',
    oauthClientSecretConfigurationKey: key('C'),
  });
  const preview = await overwrite({ url: NEW }, '&dryRun=true');
  expect(preview.changes).toEqual([
    { field: 'headers.X-Team', before: '***', after: null },
    { field: 'headerConfigurationKeys.X-Api-Key', before: key('A'), after: null },
    { field: 'queryConfigurationKeys.key', before: key('B'), after: null },
    { field: 'oauthAuthorizationMode', before: 'ClientCredentials', after: 'AuthorizationCode' },
    { field: 'oauthClientId', before: 'client', after: null },
    { field: 'oauthClientSecretConfigurationKey', before: key('C'), after: null },
    { field: 'endpoint', before: OLD, after: NEW },
  ]);
  expect(preview.notes.join()).toMatch(/sign-ins are removed.*without approval/);

  expect(await overwrite({ url: NEW })).toEqual(preview);
  expect(await stored()).toMatchObject({ ...settings, endpoint: NEW });
  expect(JSON.stringify(await stored())).not.toMatch(/McpSecrets|X-Team/);
});

it('lists a header whose value changes, without either value', async () => {
  await save({ headers: { 'X-Team': 'red', 'X-Region': 'eu' } });
  const { changes } = await overwrite({
    url: OLD,
    headers: { 'X-Team': 'blue', 'X-Region': 'eu' },
  });
  expect(changes).toEqual([{ field: 'headers.X-Team', before: '***', after: '***' }]);
});

it("does not give a third host the first host's key", async () => {
  const keys = new Set();
  for (const host of ['a', 'b', 'c']) {
    const crm = { url: `https://${host}.example.com`, headers: { Authorization: '${TOKEN}' } };
    keys.add((await overwrite(crm)).secrets[0].key);
  }
  expect(keys.size).toBe(3);
});

it('keeps a credential under a rarer name out of the database', async () => {
  const { secrets } = await overwrite({ url: `${NEW}?sig=sesame`, headers: { 'X-Pat': 'sesame' } });
  expect(secrets).toHaveLength(2);
  expect(await app.dump()).not.toContain('sesame');
});

it.each(['dryRun', 'dryRun=', 'dryRun=true&dryRun=false'])(
  'saves nothing for ?%s',
  async (query) => {
    expect((await post({ url: NEW }, query).expect(400)).body.errors).toMatchObject([
      { field: 'dryRun' },
    ]);
    expect((await tenant.admin.get('/mcp-servers')).body).toEqual([]);
  },
);

it("does not let a file send a stored server's key to another host", async () => {
  const headerConfigurationKeys = { Authorization: key('Mine') };
  await save({ headerConfigurationKeys });
  const at = (url) => ({ url, mcpCatalog: { headerConfigurationKeys } });
  const { body } = await tenant.admin
    .post('/mcp-servers/import')
    .send({ mcpServers: { sibling: at(`${OLD}/v2`), stranger: at(NEW) } });
  expect(body.entries.map(({ secrets }) => secrets[0].key)).toEqual([
    key('Mine'),
    key('StrangerAuthorization'),
  ]);
});

it('reads no filter or header as less than the file says', async () => {
  expect(await overwrite({ url: NEW, excludeTools: { drop: true } })).toMatchObject({
    outcome: 'skipped',
    reason: 'Its excludeTools must be a list of tool names.',
  });
  const headers = { 'X-Team': null, 'X-Region': ['eu'] };
  const { notes } = await overwrite({ url: NEW, excludeTools: 'drop, purge', headers });
  expect(notes).toEqual([expect.stringContaining('X-Team'), expect.stringContaining('X-Region')]);
  const server = await stored();
  expect([server.blockedTools, server.headers]).toEqual([['drop', 'purge'], {}]);
});

it('keeps an unquoted number digit for digit', async () => {
  const file = `{"crm": {"url": "${NEW}", "oauth": {"clientId": 1234567890123456789}}}`;
  await tenant.admin.post('/mcp-servers/import').type('json').send(file).expect(200);
  expect((await stored()).oauthClientId).toBe('1234567890123456789');
});
