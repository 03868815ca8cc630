import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readConfigFile } from './config-file';
import { Skipped } from './draft';
import { readEntry } from './entry-reader';

const URL = 'https://mcp.example.com/mcp';

function read(entry: unknown) {
  const [first] = readConfigFile(JSON.stringify({ mcpServers: { one: entry } }));
  return readEntry(first!);
}

/** All that an import could store or say about an entry. */
function traces(entry: unknown): string {
  try {
    return JSON.stringify(read(entry));
  } catch (error) {
    if (error instanceof Skipped) return error.message;
    throw error;
  }
}

describe('where servers are listed', () => {
  const list = { one: { url: URL } };
  it.each([
    { mcp: { servers: list } },
    { 'mcp.servers': list },
    { settings: { mcp: { servers: list } } },
    { customizations: { vscode: { mcp: { servers: list } } } },
    { ' MCPServers ': { one: { URL: ` ${URL} ` } } },
    list,
  ])('%j', (file) => {
    const endpoints = readConfigFile(JSON.stringify(file)).map((entry) => readEntry(entry));
    expect(endpoints).toMatchObject([{ definition: { endpoint: URL } }]);
  });

  it.each([
    `\`\`\`json\n${JSON.stringify({ servers: list })}\n\`\`\``,
    `"one": {"url": "${URL}"},`,
  ])('as pasted: %j', (text) => expect(readConfigFile(text)).toMatchObject([{ name: 'one' }]));

  it('keeps an entry named __proto__', () => {
    const entries = readConfigFile(`{"servers": {"__proto__": {"url": "${URL}"}}}`);
    expect(entries.map(({ name }) => name)).toEqual(['__proto__']);
  });

  it('refuses more than a thousand', () => {
    const servers = Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`s${n}`, {}]));
    expect(() => readConfigFile(JSON.stringify({ servers }))).toThrow('at most 1000 servers');
  });
});

describe('what would take long to read', () => {
  it.each(['0', '{}', '[]', '""'])('is refused as a file of many %s', (value) => {
    const file = `{"servers": {}, "history": [${`${value},`.repeat(100_000)}]}`;
    expect(() => readConfigFile(file)).toThrow('at most 100000 values');
  });

  const long = 'a= '.repeat(100_000);
  it.each([{ url: URL, headers: { 'X-A': long } }, { command: `npx mcp-remote ${long}` }])(
    'is skipped as an entry (%#)',
    (entry) => expect(traces(entry)).toBe('It is longer than 256 KiB.'),
  );
});

describe('mcp-remote', () => {
  const header = ['--header', 'X-Team: web'];
  it.each([
    { command: 'npx', args: ['-y', 'mcp-remote@0.1.18', URL, '9696', ...header] },
    { command: 'npx', args: ['-p', 'mcp-remote', 'mcp-remote', URL, '--header=X-Team:web'] },
    { command: 'npx', args: ['mcp-remote', '--resource', 'https://a.example', URL, ...header] },
    { command: 'C:\\Program Files\\nodejs\\mcp-remote.cmd', args: ['--debug', URL, ...header] },
    { command: 'node', args: ['/lib/node_modules/mcp-remote/dist/proxy.js', URL, ...header] },
    { command: 'sh', args: ['-c', `npx mcp-remote '${URL}' --header "X-Team: web"`] },
    { command: `npx -y mcp-remote ${URL}`, args: header },
  ])('is unwrapped from %j', (entry) => {
    expect(read(entry).definition).toEqual({ endpoint: URL, headers: { 'X-Team': 'web' } });
  });

  it('brings its OAuth client, without the secret', () => {
    const info = JSON.stringify({ client_id: 'id', client_secret: 'planted' });
    const args = ['mcp-remote', URL, '--static-oauth-client-info', info];
    const entry = { command: 'npx', args };
    expect(read(entry)).toMatchObject({
      definition: { oauthEnabled: true, oauthClientId: 'id' },
      credentials: [{ field: 'oauthClientSecretConfigurationKey' }],
    });
    expect(traces(entry)).not.toContain('planted');
  });

  it('is not confused with another program', () => {
    expect(traces({ command: 'npx', args: ['not-mcp-remote', URL] })).toContain('local command');
  });
});

describe('credentials', () => {
  const token = fc.stringMatching(/^[A-Za-z][0-9][A-Za-z0-9]{22,40}$/);
  const places: ((secret: string) => object)[] = [
    (secret) => ({ url: `https://me:${secret}@mcp.example.com` }),
    (secret) => ({ url: `https://mcp.example.com/${secret}/mcp` }),
    (secret) => ({ url: `${URL}?profile=${secret}` }),
    (secret) => ({ url: `${URL}?${secret}` }),
    (secret) => ({ url: `${URL}#${secret}` }),
    (secret) => ({ url: `\${ADDRESS:-${URL}?key=${secret}}` }),
    (secret) => ({ url: secret }),
    (secret) => ({ url: URL, description: `The key is ${secret}` }),
    (secret) => ({ url: URL, headers: { 'X-Account': secret } }),
    (secret) => ({ url: URL, headers: { [secret]: '' } }),
    (secret) => ({ url: URL, headers: { [`Proxy-${secret}`]: '' } }),
    (secret) => ({ url: URL, headers: { [`Authorization: Bearer ${secret}`]: '' } }),
    (secret) => ({ url: URL, headers: [`Authorization: ${secret}`] }),
    (secret) => ({ command: 'npx', args: ['mcp-remote', URL, '--header', `Bearer ${secret}`] }),
  ];

  it('leave no trace, wherever a generated token stands', () => {
    const entry = fc.constantFrom(...places);
    fc.assert(
      fc.property(token, entry, (secret, place) => !traces(place(secret)).includes(secret)),
    );
  });

  it.each([16, 24, 32])('are found in 98 of 100 base64url tokens of %i bytes', (bytes) => {
    const tokens = Array.from({ length: 1000 }, (_, seed) =>
      createHash('sha256').update(String(seed)).digest().toString('base64url', 0, bytes),
    );
    const missed = tokens.filter((secret, index) =>
      traces(places[index % places.length]!(secret)).includes(secret),
    );
    expect(missed.length).toBeLessThan(20);
  });

  it('are found behind a no-break space', () => {
    expect(traces({ url: URL, headers: { 'X-Id': 'Bearer\u00a0hunter222' } })).not.toContain(
      'hunter',
    );
  });

  it('are not taken from the default of a variable in the path', () => {
    expect(traces({ url: `${URL}/\${API_KEY:-hunter2}` })).toContain('made from a variable');
  });

  it.each(['?config={"apiKey":"hunter2"}', '?next=https%3A%2F%2Fa.example%3Ftoken%3Dhunter2'])(
    'are found inside the parameter %s',
    (query) => expect(traces({ url: URL + query })).not.toContain('hunter2'),
  );

  it.each([
    'https://api.example.com/mcp/x/code_security/readonly?toolsets=repos,issues',
    'https://git.example.com/modelcontextprotocol/typescript-sdk',
    'https://example.com/api/2025-06-18/caf%C3%A9%E2%82%AC/mcp?q=a%20b',
    'https://example.com/Contoso-Sales_Reports-v2-Prod/k8s-s3-i18n-tools-eu-west-1/mcp',
    'https://example.com/task-management-and-planning/mcp?$top=5',
  ])('are not seen in %s', (url) => {
    expect(read({ url })).toMatchObject({ definition: { endpoint: url }, credentials: [] });
  });
});

it('reads or skips any JSON in any field', () => {
  const names = 'url command args headers type oauth auth disabled includeTools mcpCatalog';
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(URL, 'mcp-remote'));
  const entry = fc.dictionary(fc.constantFrom(...names.split(' ')), value);
  fc.assert(fc.property(entry, (fields) => traces(fields) !== ''));
});
