import { describe, expect, it } from 'vitest';
import { readConfigFile } from './config-file';
import { Skipped } from './draft';
import { droppedNotes } from './dropped-settings';
import { readEntry } from './entry-reader';

const url = 'https://mcp.example.com/mcp';
const textOf = (file) => (typeof file === 'string' ? file : JSON.stringify(file));

/** Each entry's draft with its name, or the reason why it is skipped. */
function read(file) {
  return readConfigFile(textOf(file)).map((entry) => {
    try {
      return { name: entry.name, ...readEntry(entry) };
    } catch (error) {
      if (error instanceof Skipped) return error.message;
      throw error;
    }
  });
}

it.each([
  { name: 'shop', version: '1.0.0', repository: { type: 'git', url }, bugs: { url } },
  { repository: { type: 'git', url } },
  { database: { url }, logging: { level: 'debug' } },
  { asyncapi: '2.6.0', servers: { production: { url, protocol: 'https' } } },
  { mcp: { discovery: { enabled: true } } },
  { name: 'ann/shop', remotes: [{ name: 'origin', url }] },
  `[source]\nname = "a"\n[tool.poetry]\nurl = "${url}"`,
])('refuses the unknown format %j', (file) => {
  expect(() => read(file)).toThrow('is in no known format');
});

it('reads a bare list beside a schema, a comment and inputs', () => {
  const file = { $schema: 'a', '//': 'Ours', inputs: [], one: { type: 'http', url } };
  expect(read(file)).toMatchObject([{ name: 'one', definition: { endpoint: url } }]);
});

describe('server.json', () => {
  const server = (remote, name = 'io.github.ann/tides') => ({
    name,
    repository: { url: 'https://git.example.com/ann/tides', source: 'github' },
    remotes: [{ type: 'streamable-http', url, ...remote }],
  });
  const tides = { name: 'tides', definition: { endpoint: url, transport: 'StreamableHttp' } };

  it.each([server({}), { server: server({}), _meta: {} }, { servers: [{ server: server({}) }] }])(
    'gives its remotes, and never its repository (%#)',
    (file) => expect(read(file)).toMatchObject([tides]),
  );

  it('is named after its publisher if its own name says nothing', () => {
    expect(read(server({}, 'com.acme/mcp'))).toMatchObject([{ name: 'acme' }]);
  });

  it('gives an SSE remote if it has no other', () => {
    expect(read(server({ type: 'sse' }))).toMatchObject([{ definition: { transport: 'Sse' } }]);
  });

  it('is skipped if it has only packages', () => {
    const file = { ...server({}), remotes: undefined, packages: [{ transport: { url } }] };
    expect(read(file)).toEqual([expect.stringContaining('no remotes')]);
  });

  it('needs a value for a variable in the address, and takes a key for one in the query', () => {
    expect(read(server({ url: 'https://{tenant}.example.com' }))[0]).toContain('variable');
    expect(read(server({ url: `${url}?team={team}` }))).toMatchObject([
      { ...tides, credentials: [{ field: 'queryConfigurationKeys', name: 'team' }] },
    ]);
  });

  it('keeps no value of a secret header, in the older spelling too', () => {
    const headers = [
      { name: 'X-A', isSecret: true, value: 'planted' },
      { name: 'X-B', is_secret: true, default: 'planted' },
      { name: 'X-C', is_required: true },
      { name: 'X-D', isSecret: true },
    ];
    const [draft] = read(server({ headers }));
    expect(draft.credentials.map(({ name }) => name)).toEqual(['X-A', 'X-B', 'X-C']);
    expect(draft.dropped).toContain('headers.X-D');
    expect(JSON.stringify(draft)).not.toContain('planted');
  });
});

describe("Codex's TOML", () => {
  const table = `[mcp_servers.one]\n  url = "${url}"\n`;

  it.each([
    `\uFEFF${table.replaceAll('\n', '\r\n')}`,
    table.replaceAll('\n', '\r'),
    table.replaceAll(' ', '\u00a0'),
    `# {\n\n\`\`\`toml\n${table}\`\`\``,
    `[ MCP_Servers . "one" ]\nURL = ' ${url} '`,
    `"mcp_servers".one.url = "${url}"`,
    `mcp_servers = { one = { url = "${url}" } }`,
  ])('is read from %j', (text) => expect(read(text)).toEqual(read(table)));

  it('keeps a long number digit for digit', () => {
    const [{ definition }] = read(`${table}http_headers = { X-Team = 1234567890123456789 }`);
    expect(definition.headers).toEqual({ 'X-Team': '1234567890123456789' });
  });

  it('reads oauth_resource as a sign-in for that resource', () => {
    const [{ definition }] = read(`${table}oauth_resource = " api://crm "`);
    expect(definition).toMatchObject({ oauthEnabled: true, oauthResource: 'api://crm' });
  });

  it('allows no tool with an empty list', () => {
    expect(read(`${table}enabled_tools = []`)[0].definition.allowedTools).toEqual([]);
  });

  it('prefers a token to a sign-in and to a header of the same name', () => {
    const [draft] = read(
      `${table}bearer_token = "planted"\nscopes = ["a"]\nhttp_headers.authorization = "x"`,
    );
    expect(draft.credentials).toMatchObject([{ name: 'Authorization', scheme: 'Bearer' }]);
    expect(draft).toMatchObject({ dropped: ['scopes'] });
    expect(draft.definition.oauthEnabled).toBeUndefined();
  });

  it.each([
    [`${table}bearer_token = planted`, /^(?!.*planted).*not valid TOML: .* at line 3, column 16/s],
    [`${'a.'.repeat(100)}a = 1`, '64 levels'],
    [`${table}#${'a'.repeat(2 ** 19)}`, '512 KiB'],
  ])('is refused with the cause (%#)', (text, cause) => expect(() => read(text)).toThrow(cause));
});

describe('opencode', () => {
  const one = { type: 'remote', url, headers: { 'X-Org': '{file:~/org}' }, oauth: {} };

  it('reads the same in both of its versions', () => {
    const drafts = read({ mcp: { one } });
    expect(drafts).toMatchObject([
      { definition: { oauthEnabled: true, headers: {} }, credentials: [{ name: 'X-Org' }] },
    ]);
    expect(read({ mcp: { servers: { one }, timeout: { startup: 1 } } })).toEqual(drafts);
  });

  it('skips a URL that is made from a variable', () => {
    expect(read({ mcp: { one: { ...one, url: `${url}/{env:TEAM}` } } })[0]).toContain('variable');
  });
});

describe('dropped settings', () => {
  const args = ['-y', 'mcp-remote', url, '--resource', url, '--debug'];
  const profiles = { ask: { context_servers: { one: { tools: { drop: false } } } } };

  it.each([
    [{ servers: { one: { url, type: 'http', env: {}, disabled: true, enabled: true } } }, []],
    [{ servers: { one: { url, timeout: 5, oauth: { port: 1 } } } }, ['timeout', 'oauth.port']],
    [
      { servers: { one: { url, type: 'grpc', auth: 'x', trust: true } } },
      ['auth', 'trust', 'type'],
    ],
    [{ one: { command: 'npx', args, env: { A: 'b' } } }, ['env', '--resource', '--debug']],
    [{ mcp: { one: { type: 'remote', url } }, permission: { '*': 'deny' } }, ['permission.*']],
    [
      {
        mcp: { one: { type: 'remote', url } },
        agent: { plan: { tools: { 'one_*': false, bash: false } } },
      },
      ['agent.plan.tools.one_*'],
    ],
    [
      { context_servers: { one: { url } }, agent: { profiles } },
      ['agent.profiles.ask.context_servers'],
    ],
  ])('of %j are %j', (file, dropped) => expect(read(file)[0].dropped).toEqual(dropped));

  it('are not named if the name may be a secret', () => {
    expect(droppedNotes(['cwd', 'ghp_0123456789abcdefghij', 'Key: hunter2'])).toEqual([
      'These settings are not imported: cwd, 2 not named here.',
    ]);
  });
});
