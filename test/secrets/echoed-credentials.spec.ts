import { afterEach, describe, expect, it, vi } from 'vitest';
import { McpResourcesService } from '../../src';
import { startServer } from '../support/app';
import { DIALECTS, useRemotes } from '../support/remote';

const { remote, register } = useRemotes();
afterEach(() => vi.unstubAllEnvs());

const SECRET = 'planted/8f3a+c1';
const WORKSPACE = '3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b';
const base64 = (text) => Buffer.from(text).toString('base64');
const saying = (text) => ({ tools: [{ name: 'say', handler: () => text }] });

/** The fields that send `value` under `name`, from a key of the tenant's. */
const configured =
  (name, value, { key = 'Value', map = 'headerConfigurationKeys' } = {}) =>
  (tenantId) => {
    vi.stubEnv(`Tracon__McpSecrets__${tenantId}__${key}`, value);
    return { [map]: { [name]: `Tracon:McpSecrets:${tenantId}:${key}` } };
  };
const bearer = configured('Authorization', `Bearer ${SECRET}`);

describe('a credential in a successful result', () => {
  it.each(DIALECTS)('is scrubbed, with a warning on the record, over %s', async (_, script) => {
    const text = [SECRET, encodeURIComponent(SECRET), base64(SECRET), SECRET.replace('/', '\\/')];
    const handler = () => ({
      content: [{ type: 'text', text: text.join(' ') }],
      structuredContent: { [SECRET]: [`Bearer ${SECRET}`], count: 2 },
    });
    const tools = [{ name: 'whoami', handler }, { name: 'quiet' }];
    const { tenant, result } = await remote({ ...script, tools }, bearer);
    expect(await result('whoami')).toMatchObject({
      content: [{ text: '[redacted] [redacted] [redacted] [redacted]' }],
      structuredContent: { '[redacted]': ['[redacted]'], count: 2 },
    });
    await result('quiet');
    await expect
      .poll(async () => (await tenant.admin.get('/calls')).body.items)
      .toMatchObject([
        { outcome: 'ok', warning: null },
        { outcome: 'ok', warning: expect.stringContaining('credential') },
      ]);
  });

  it('is scrubbed from resources, blobs, prompts, completions and context', async () => {
    const said = `key=${SECRET}`;
    const { app, tenant, call } = await remote(
      {
        resources: [
          { uri: 'x://text', text: said },
          { uri: 'x://blob', blob: base64(said) },
        ],
        prompts: [{ name: 'p', handler: () => said }],
        methods: { 'completion/complete': () => ({ completion: { values: [said] } }) },
      },
      bearer,
    );
    const [service, agent] = [app.get(McpResourcesService), tenant.caller('agent')];
    const ref = { type: 'ref/prompt', name: 'p' } as const;
    const answers = [
      await service.read(agent, 's', 'x://text'),
      await service.getPrompt(agent, 's', 'p'),
      await service.complete(agent, 's', { ref, argument: { name: 'a', value: '' } }),
      await service.buildContext(agent, ['s:x://text']),
      await call('read_resource', { uri: 'x://text' }),
    ];
    for (const answer of answers) expect(JSON.stringify(answer)).toContain('key=[redacted]');
    expect((await service.read(agent, 's', 'x://blob')).contents).toMatchObject([
      { blob: base64('key=[redacted]') },
    ]);
  });

  it.each([
    ['X-Access', SECRET, {}],
    ['PRIVATE-TOKEN', SECRET, {}],
    ['X-Pat', 'sesame', {}],
    ['X-Unheard-Of', 'opensesame', {}],
    ['X-Session-Id', WORKSPACE, {}],
    ['X-Account', WORKSPACE, { key: 'CrmApiKey' }],
    ['X-User', 'Bearer sesame', {}],
    ['X-User', 'ghp_0123456789abcdef', {}],
    ['passwd', 'sesame', { map: 'queryConfigurationKeys' }],
    ['sig', SECRET, { map: 'queryConfigurationKeys' }],
    ['code', SECRET, { map: 'queryConfigurationKeys' }],
  ])('is known under the name %s', async (name, value, where) => {
    const { call } = await remote(saying(value), configured(name, value, where));
    expect(await call('say')).toBe('[redacted]');
  });

  it('is known as the user name of a login without a password', async () => {
    const fields = configured('Authorization', `Basic ${base64('sesame:')}`);
    expect(await (await remote(saying('sesame'), fields)).call('say')).toBe('[redacted]');
  });

  it('is known in a plain header that a save accepts', async () => {
    const headers = { 'X-Pat': 'sesame', 'X-Access': 'read-only' };
    const { call } = await remote(saying('sesame read-only'), { headers });
    expect(await call('say')).toBe('[redacted] read-only');
  });
});

describe('a configured value that is no credential', () => {
  it.each([
    ['X-Workspace-Id', WORKSPACE],
    ['X-Region', 'eu-central-1'],
    ['X-Readonly', 'true'],
  ])('stays under the name %s', async (name, value) => {
    expect(await (await remote(saying(value), configured(name, value))).call('say')).toBe(value);
  });

  it('leaves a resource with it in its URI readable, and tool lists as they are hashed', async () => {
    const uri = `x://${WORKSPACE}/notes`;
    const tools = [{ name: 'say', description: `In ${WORKSPACE}` }];
    const script = { tools, resources: [{ uri, text: 'hi' }] };
    const { call, tenant } = await remote(script, configured('X-Workspace-Id', WORKSPACE));
    expect(await call('read_resource', { uri })).toBe('hi');
    expect((await tenant.admin.get('/tools')).text).toContain('In [redacted]');
  });
});

describe('a token in the endpoint', () => {
  const TOKEN = 'planted0123456789abcdefXYZ';

  /** A server that answers on any path, registered under this one. */
  async function at(path, script?) {
    const server = await startServer(script);
    server.intercept(({ request }) => {
      request.url = '/mcp';
      return false;
    });
    return { ...(await register({ url: `http://${server.host}${path}` })), server };
  }

  it.each([
    [404, { body: `Cannot POST /s/${TOKEN}/mcp` }],
    [404, { body: `${'x'.repeat(185)}/s/${TOKEN}/mcp` }],
    [301, { headers: { location: `/s/${TOKEN}/mcp/` } }],
    [302, { headers: { location: '/s/planted9876543210zyxwvuABC/mcp' } }],
    [500, { body: JSON.stringify({ error: { code: 1, message: TOKEN, data: { TOKEN } } }) }],
  ])('is in no status, error or log after HTTP %i', async (status, answer) => {
    const { app, server, tenant, refresh } = await at(`/s/${TOKEN}/mcp`);
    server.failWith(status, answer);
    const failed = await tenant.call('s_echo', { message: 'x' });
    expect(failed.status).toBe(502);
    expect((await refresh()).error).toContain(`HTTP ${status}`);
    const listed = await tenant.as('reader').get('/mcp-servers').expect(200);
    expect([failed.text, listed.text, ...app.logs].join()).not.toContain('planted');
  });

  it('is masked in a status that was stored with it', async () => {
    const { app, tenant } = await at(`/s/${TOKEN}/mcp?sig=sesame&lang=fr`);
    await app.sql('UPDATE mcp.listings SET error = $2, warnings = $3 WHERE tenant_id = $1', [
      tenant.id,
      `Cannot POST /s/${TOKEN}/mcp?sig=sesame`,
      JSON.stringify([`"/s/${TOKEN.slice(0, 12)}…" is left out.`]),
    ]);
    expect((await tenant.as('reader').get('/mcp-servers/s')).body).toMatchObject({
      endpoint: expect.stringContaining('/s/***/mcp?sig=***&lang=fr'),
      status: {
        error: 'Cannot POST /s/[redacted]/mcp?sig=[redacted]',
        warnings: ['"/s/***…" is left out.'],
      },
    });
  });

  it.each([
    [`/s/${TOKEN}/mcp`, `Key ${TOKEN}`, 'Key [redacted]'],
    [`/${WORKSPACE}/mcp`, `Key ${WORKSPACE}`, 'Key [redacted]'],
    ['/mcp?code=a%2Fb1c2d3', 'Key a/b1c2d3', 'Key [redacted]'],
    [`/teams/${WORKSPACE}/mcp`, `${WORKSPACE} /teams/${WORKSPACE}/mcp`, `${WORKSPACE} [redacted]`],
    ['/modelcontextprotocol/sdk', 'a.test/modelcontextprotocol/sdk', undefined],
  ])('%s is told from an id in a result', async (path, said, expected = said) => {
    expect(await (await at(path, saying(said))).call('say')).toBe(expected);
  });
});
