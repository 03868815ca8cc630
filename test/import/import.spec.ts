import { readFileSync, readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type TestApp, type TestTenant, startApp, startServer } from '../support/app';

const FIXTURES = 'test/fixtures/config-files';
const fixture = (name: string) => readFileSync(`${FIXTURES}/${name}`, 'utf8');

// Switched off, so that the example hosts in these files are never connected to.
let app: TestApp;
beforeAll(async () => void (app = await startApp({ enabled: false, maxServersPerTenant: 12 })));
afterAll(() => app.close());

const post = (tenant: TestTenant, file: string, query = '') =>
  tenant.admin.post(`/mcp-servers/import${query}`).type('json').send(file);

async function entriesOf(tenant: TestTenant, file: string | object, query = ''): Promise<any[]> {
  const text = typeof file === 'string' ? file : JSON.stringify({ mcpServers: file });
  return (await post(tenant, text, query).expect(200)).body.entries;
}

const outcomes = (entries: any[]) => entries.map(({ outcome, name }) => `${outcome} ${name}`);
const serversOf = async ({ admin }: TestTenant) => (await admin.get('/mcp-servers')).body;
const keyOf = ({ id }: TestTenant, name: string) => `Tracon:McpSecrets:${id}:${name}`;
const at = (host: string, fields = {}) => ({ url: `https://${host}.example.com/mcp`, ...fields });

describe("each client's file", () => {
  const expected: Record<string, (key: (name: string) => string) => object[]> = {
    'claude-desktop.json': (key) => [
      {
        name: 'tracker',
        endpoint: 'https://tracker.example.com/sse',
        transport: 'Sse',
        headers: { 'X-Region': '***' },
        headerConfigurationKeys: { Authorization: key('TrackerAuthorization') },
        blockedTools: ['delete*'],
      },
    ],
    'claude-code.json': (key) => [
      { name: 'db', headerConfigurationKeys: { Authorization: key('DbAuthorization') } },
      { name: 'db-2', endpoint: 'https://blog.example.com/sse', transport: 'Sse', enabled: false },
      { name: 'docs', endpoint: 'https://docs.example.com/mcp', transport: 'Auto' },
    ],
    'cursor.json': (key) => [
      {
        name: 'Cafe-Search',
        endpoint: 'https://search.example.com/mcp?lang=fr',
        queryConfigurationKeys: { apiKey: key('CafeSearchApiKey') },
      },
      {
        name: 'crm',
        oauthEnabled: true,
        oauthClientId: 'crm-client',
        oauthClientSecretConfigurationKey: key('CrmClientSecret'),
        oauthScopes: 'read write',
      },
    ],
    'vscode.jsonc': (key) => [
      {
        name: 'issues',
        endpoint: 'https://eu.issues.example.com/mcp',
        headerConfigurationKeys: { Authorization: key('IssuesAuthorization') },
      },
    ],
    'windsurf.json': (key) => [
      {
        name: 'design',
        enabled: false,
        headers: { 'X-Team': '***' },
        headerConfigurationKeys: { 'X-Api-Key': key('DesignXApiKey') },
        blockedTools: ['publish'],
      },
    ],
    'codex.toml': (key) => [
      {
        name: 'billing',
        transport: 'StreamableHttp',
        headers: { 'X-Region': '***' },
        headerConfigurationKeys: {
          Authorization: key('BillingAuthorization'),
          'X-Api-Key': key('BillingXApiKey'),
          'X-Account': key('BillingXAccount'),
        },
        allowedTools: ['find_invoice', 'refund'],
        blockedTools: ['refund'],
        oauthEnabled: false,
      },
      {
        name: 'calendar',
        enabled: false,
        oauthEnabled: true,
        oauthClientId: 'calendar-client',
        oauthScopes: 'events.read events.write',
      },
    ],
    'opencode.jsonc': (key) => [
      {
        name: 'metrics',
        oauthEnabled: false,
        headerConfigurationKeys: {
          'X-Org': key('MetricsXOrg'),
          Authorization: key('MetricsAuthorization'),
        },
      },
      { name: 'pager', enabled: false, oauthEnabled: true },
    ],
    'zed.jsonc': (key) => [
      {
        name: 'handbook',
        headerConfigurationKeys: { Authorization: key('HandbookAuthorization') },
      },
      { name: 'older', endpoint: 'https://older.example.com/mcp', enabled: false },
    ],
    'server.json': (key) => [
      {
        name: 'tides',
        description: 'Tide tables for harbours',
        endpoint: 'https://west.tides.example.com/mcp',
        transport: 'StreamableHttp',
        headers: { 'X-Units': '***' },
        headerConfigurationKeys: {
          Authorization: key('TidesAuthorization'),
          'X-Harbour': key('TidesXHarbour'),
        },
      },
    ],
    'gemini.json': (key) => [
      {
        name: 'maps',
        description: 'Places and routes',
        transport: 'StreamableHttp',
        headerConfigurationKeys: { 'X-Project': key('MapsXProject') },
        allowedTools: ['search', 'route'],
        blockedTools: ['route'],
        requiresApproval: true,
      },
      {
        name: 'old',
        endpoint: 'https://old.example.com/sse',
        enabled: false,
        headerConfigurationKeys: { Authorization: key('OldAuthorization') },
      },
    ],
  };

  it.each(readdirSync(FIXTURES))('%s is read, and its credentials go nowhere', async (name) => {
    const tenant = app.tenant();
    const dryRun = await entriesOf(tenant, fixture(name), '?dryRun=true');
    expect(await serversOf(tenant)).toEqual([]);

    const entries = await entriesOf(tenant, `\uFEFF${fixture(name).replaceAll('\n', '\r\n')}`);
    expect(entries).toEqual(dryRun);
    expect(await serversOf(tenant)).toMatchObject(expected[name]!((key) => keyOf(tenant, key)));
    expect(JSON.stringify([entries, app.logs, await app.dump()])).not.toContain('planted');

    const again = await entriesOf(tenant, fixture(name));
    const saved = entries.map(({ outcome }) => (outcome === 'skipped' ? outcome : 'unchanged'));
    expect(again.map(({ outcome }) => outcome)).toEqual(saved);
  });

  it.each([
    ['codex.toml', ['tool_timeout_sec', 'oauth.callback_port']],
    ['opencode.jsonc', ['timeout, tools.metrics_drop*']],
    ['zed.jsonc', ['timeout']],
    ['server.json', ['headers.X-Trace, version, repository, packages']],
  ])('%s has its dropped settings named', async (name, lists) => {
    const notes = (await entriesOf(app.tenant(), fixture(name))).flatMap((entry) => entry.notes);
    expect(notes).toEqual(lists.map((list) => `These settings are not imported: ${list}.`));
  });

  it('reads the same in UTF-16', async () => {
    const [tenant, text] = [app.tenant(), fixture('codex.toml')];
    const request = tenant.admin.post('/mcp-servers/import?dryRun=true').type('application/toml');
    const { body } = await request.send(Buffer.from(`\uFEFF${text}`, 'utf16le')).expect(200);
    expect(body.entries).toEqual(await entriesOf(tenant, text));
  });
});

describe('names', () => {
  it('renames what is invalid or could be confused, the same way each time', async () => {
    const tenant = app.tenant();
    const file = {
      git: at('a'),
      git_hub: at('b'),
      'io.example/wiki': at('c'),
      検索: at('d'),
      ['x'.repeat(50)]: at('e'),
      ['x'.repeat(51)]: at('f'),
      a_b: at('g'),
      a: at('h'),
    };
    const entries = await entriesOf(tenant, file);
    expect(outcomes(entries)).toEqual([
      'added git',
      'renamed git-hub',
      'renamed io-example-wiki',
      'renamed d-example-com',
      `renamed ${'x'.repeat(40)}`,
      `renamed ${'x'.repeat(38)}-2`,
      'added a_b',
      'renamed a-2',
    ]);
    expect(outcomes(await entriesOf(tenant, file))).toEqual(
      entries.map(({ name }) => `unchanged ${name}`),
    );
  });

  it('imports once a server that two projects share', async () => {
    const project = (timeout) => ({ mcpServers: { wiki: at('wiki', { timeout }) } });
    const file = JSON.stringify({ projects: { '/a': project(null), '/b': project(5) } });
    expect(outcomes(await entriesOf(app.tenant(), file))).toEqual(['added wiki', 'unchanged wiki']);
  });

  it('never gives two servers the same configuration key', async () => {
    const headers = { Authorization: 'Bearer ${TOKEN}' };
    const file = { 'my-crm': at('a', { headers }), MyCrm: at('b', { headers }) };
    const tenant = app.tenant();
    expect((await entriesOf(tenant, file)).map(({ secrets }) => secrets[0].key)).toEqual([
      keyOf(tenant, 'MyCrmAuthorization'),
      keyOf(tenant, 'MyCrmAuthorization2'),
    ]);
  });
});

describe('a server that exists', () => {
  const headers = { Authorization: 'Bearer ${TOKEN}' };

  it('is overwritten only when asked, and keeps what the file is silent on', async () => {
    const tenant = app.tenant();
    const headerConfigurationKeys = { Authorization: keyOf(tenant, 'Mine') };
    const own = { endpoint: at('crm').url, headerConfigurationKeys, blockedTools: ['drop*'] };
    await tenant.admin.put('/mcp-servers/crm').send(own).expect(200);
    const file = { crm: { url: 'https://crm.example.com/v2', headers } };

    const [refused] = await entriesOf(tenant, file);
    expect(refused).toMatchObject({ outcome: 'skipped', name: 'crm' });
    expect(refused.reason).toContain('differs in endpoint.');
    expect(await serversOf(tenant)).toMatchObject([own]);

    expect(outcomes(await entriesOf(tenant, file, '?overwrite=TRUE'))).toEqual(['updated crm']);
    expect(await serversOf(tenant)).toMatchObject([{ ...own, endpoint: file.crm.url }]);
  });

  it.each([
    ['no headers', at('crm')],
    ['no --header', { command: 'npx', args: ['mcp-remote', at('crm').url] }],
    ['a name in another case', at('crm', { headers: { authorization: 'x', 'x-team': '***' } })],
  ])('keeps its headers and their keys under an entry with %s', async (_, crm) => {
    const tenant = app.tenant();
    const headerConfigurationKeys = { Authorization: keyOf(tenant, 'Mine') };
    const own = { endpoint: at('crm').url, headers: { 'X-Team': 'web' }, headerConfigurationKeys };
    await tenant.admin.put('/mcp-servers/crm').send(own).expect(200);
    await entriesOf(tenant, { crm }, '?overwrite=true');
    const [server] = await serversOf(tenant);
    expect(Object.values(server.headerConfigurationKeys)).toEqual([keyOf(tenant, 'Mine')]);
    expect(Object.values(server.headers)).toEqual(['***']);
  });

  it('does not take its secret to another origin', async () => {
    const tenant = app.tenant();
    await entriesOf(tenant, { crm: at('crm', { headers }) });
    await entriesOf(tenant, { crm: at('other', { headers }) }, '?overwrite=true');
    expect(await serversOf(tenant)).toMatchObject([
      {
        headerConfigurationKeys: { Authorization: keyOf(tenant, 'CrmAuthorization2') },
      },
    ]);
  });
});

describe('what cannot be imported', () => {
  it('is skipped with its reason, and the rest is saved', async () => {
    const entries = await entriesOf(app.tenant(), {
      local: { command: 'node', args: ['server.js', '--token', 'planted'] },
      plain: { url: 'http://plain.example.com/mcp', headers: { 'X-Api-Key': 'planted' } },
      path: { url: 'https://hooks.example.com/s/planted0123456789abcdefXYZ/mcp' },
      variable: { url: '${env:planted}' },
      socket: { type: 'ws', url: 'wss://planted.example.com' },
      nothing: null,
      'https://named.example.com/mcp?key=planted': { url: 5 },
      good: at('good'),
    });
    expect(entries.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('local command'),
      expect.stringContaining('must be https'),
      expect.stringContaining('looks like a credential'),
      expect.stringContaining('variable'),
      expect.stringContaining('http or https'),
      expect.stringContaining('no url'),
      expect.stringContaining('http or https'),
      null,
    ]);
    expect(JSON.stringify([entries, await app.dump()])).not.toContain('planted');
  });

  it('includes the servers past the limit, in a dry run too', async () => {
    const file = Object.fromEntries(Array.from({ length: 13 }, (_, n) => [`s${n}`, at('a')]));
    const entries = await entriesOf(app.tenant(), file, '?dryRun=1');
    expect(entries.filter(({ outcome }) => outcome === 'skipped')).toMatchObject([
      { source: 's12', reason: expect.stringContaining('maxServersPerTenant') },
    ]);
  });

  it.each([
    ['', '', 'file is empty'],
    ['{\n "mcpServers": planted }', '', 'line 2, column 16'],
    ['{"theme": "planted"}', '', 'has no "mcpServers"'],
    ['{"servers": ["planted"]}', '', 'in an object'],
    ['['.repeat(100_000), '', '64 levels'],
    ['{"servers": {}}', '?dryRun=maybe', 'dryRun must be true or false'],
    ['{"servers": {}}', '?dryrun=true', 'did you mean dryRun'],
  ])('is a 400 for a whole file or option (%#)', async (file, query, detail) => {
    const { body, text } = await post(app.tenant(), file, query).expect(400);
    expect(body.detail).toContain(detail);
    expect(text).not.toContain('planted');
  });
});

describe('export', () => {
  async function exporting() {
    const tenant = app.tenant();
    const definition = {
      endpoint: 'https://crm.example.com/3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b/sse',
      transport: 'Sse',
      requiresApproval: false,
      pinTools: true,
      allowedTools: [],
      headers: { 'X-Team': 'plain-value' },
      headerConfigurationKeys: { 'X-Api-Key': keyOf(tenant, 'Crm') },
    };
    await tenant.admin.put('/mcp-servers/crm').send(definition).expect(200);
    const { text } = await tenant.admin.get('/export').expect(200);
    return { tenant, definition, text };
  }

  it('hides plain header values, and reads back as it was', async () => {
    const { tenant, text } = await exporting();
    expect(text).not.toContain('plain-value');
    expect(outcomes(await entriesOf(tenant, text))).toEqual(['unchanged crm']);

    await tenant.admin.patch('/mcp-servers/crm').send({ description: 'Edited' }).expect(200);
    expect(outcomes(await entriesOf(tenant, text, '?overwrite=true'))).toEqual(['updated crm']);
    expect((await tenant.admin.get('/export')).text).toBe(text);
    expect(await app.dump()).toContain('plain-value');
  });

  it('gives another tenant keys of its own, also for the hidden values', async () => {
    const { definition, text } = await exporting();
    const other = app.tenant();
    expect(await entriesOf(other, text)).toMatchObject([
      { outcome: 'added', notes: ['Its tools run without approval.'] },
    ]);
    const headerConfigurationKeys = {
      'X-Api-Key': keyOf(other, 'CrmXApiKey'),
      'X-Team': keyOf(other, 'CrmXTeam'),
    };
    expect(await serversOf(other)).toMatchObject([
      { ...definition, headers: {}, headerConfigurationKeys },
    ]);
    expect(outcomes(await entriesOf(other, text))).toEqual(['unchanged crm']);
  });
});

it('is for admins only', async () => {
  const operator = app.tenant().as('operator');
  await operator.post('/mcp-servers/import').send({ servers: {} }).expect(403);
  await operator.get('/export').expect(403);
});

it('connects with the variable that the report names', async () => {
  const [live, server] = await Promise.all([startApp({}, { platform: 'fastify' }), startServer()]);
  onTestFinished(() => live.close().finally(vi.unstubAllEnvs));
  const tenant = live.tenant();
  const file = { crm: { url: server.url, headers: { Authorization: 'Bearer from-the-file' } } };

  const [{ secrets }] = await entriesOf(tenant, file);
  expect(secrets).toMatchObject([{ resolved: false, hint: expect.stringContaining('Bearer <') }]);
  vi.stubEnv(secrets[0].variable, 'Bearer from-the-variable');
  await tenant.admin.post('/mcp-servers/crm/refresh').expect(200);

  expect(await tenant.toolNames()).toEqual(['crm_echo']);
  const sent = new Set(server.requests.map(({ headers }) => headers.authorization));
  expect([...sent]).toEqual(['Bearer from-the-variable']);
});
