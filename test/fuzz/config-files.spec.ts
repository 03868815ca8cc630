import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { expect, it } from 'vitest';
import { readConfigFile } from '../../src/registry/config-files/config-file';
import { Skipped } from '../../src/registry/config-files/draft';
import { readEntry } from '../../src/registry/config-files/entry-reader';
import { EXPORT_FIELD } from '../../src/registry/config-files/export-format';
import { fuzz, textOf } from './fuzz';

const URL = 'https://mcp.example.com/mcp';
const WORDS = [
  URL,
  'mcp-remote',
  'npx mcp-remote ',
  '--header',
  '--header=',
  '--transport',
  '--static-oauth-client-info',
  '--__proto__',
  '--',
  '-',
];
const MARKS =
  '{a} {env:A} ${ ${A:- ${input:a} } % %zz ? & = # @ : // " \' \\ {"client_id":1} token'.split(' ');
const text = textOf([...WORDS, ...MARKS, ' ', '\n', '\0', '\ud800'], 4);
const KEYS = `url httpUrl command args headers oauth auth type description includeTools excludeTools disabled clientId scopes inputs id default headerConfigurationKeys queryConfigurationKeys oauthClientSecretConfigurationKey toString __proto__ http_headers env_http_headers bearer_token_env_var enabled_tools path source settings name value variables a isRequired isSecret ${EXPORT_FIELD}`;
const key = fc.constantFrom(...KEYS.split(' '));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(text, fc.constantFrom(null, true, false, 0, 1.5)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(key, key, text), tie('value'), { maxKeys: 3 }),
  ),
}));
const start = fc.oneof(
  text.map((rest) => ({ url: URL + rest })),
  fc.array(text, { maxLength: 4 }).map((args) => ({ command: 'mcp-remote', args: [URL, ...args] })),
);
const entry = fc
  .tuple(start, fc.dictionary(key, value, { maxKeys: 4 }))
  .map(([a, b]) => ({ ...a, ...b }));
const header = fc.dictionary(
  fc.constantFrom('name', 'value', 'default', 'variables', 'isRequired', 'isSecret'),
  value,
);
const servers = fc.record({ one: entry });
const json = fc.oneof(
  fc.record({ inputs: value, mcpServers: servers }),
  fc.record({ context_servers: servers, agent: value }),
  fc.record({
    mcp: fc.record({ one: entry.map((fields) => ({ ...fields, type: 'remote' })) }),
    tools: value,
  }),
  fc.record({
    name: text.map((name) => `com.example/${name}`),
    remotes: fc.tuple(entry, fc.record({ url: fc.constant(URL), headers: fc.array(header) })),
  }),
);
/** TOML has neither null nor lone surrogates. */
const asToml = (all) =>
  stringify(JSON.parse(JSON.stringify(all, (_, item) => item ?? '').replaceAll('\\ud800', 'x')));
const file = fc.oneof(
  { weight: 4, arbitrary: json.map((all) => JSON.stringify(all)) },
  { weight: 1, arbitrary: fc.record({ mcp_servers: servers }).map(asToml) },
);

/** Each outcome is one that a user can be told of: a refusal, a skipped entry or an endpoint. */
function expectClearOutcome(text: string) {
  let entries = [];
  try {
    entries = readConfigFile(text);
  } catch (error) {
    expect(error).toMatchObject({ code: 'invalid_request' });
  }
  for (const entry of entries) {
    try {
      expect(readEntry(entry).definition.endpoint).toBeTypeOf('string');
    } catch (error) {
      if (!(error instanceof Skipped)) throw error;
    }
  }
}

it('reads a command with more short options than a stack holds', () => {
  const one = { command: 'mcp-remote', args: [URL, `-${'a'.repeat(250_000)}`] };
  const [entry] = readConfigFile(JSON.stringify({ servers: { one } }));
  expect(readEntry(entry).definition.endpoint).toBe(URL);
});

fuzz('any entry is read or skipped', 800, fc.property(file, expectClearOutcome));

const damage = textOf(
  [
    '{',
    '}',
    '[',
    ']',
    '"',
    ',',
    ':',
    '//',
    '/*',
    '*/',
    '\n',
    '```',
    '\\',
    '\uFEFF',
    '1e999',
    '=',
    '#',
    "'",
  ],
  3,
);
fuzz(
  'a damaged file is read or refused',
  200,
  fc.property(file, fc.nat(300), fc.nat(20), damage, (text, at, length, inserted) =>
    expectClearOutcome(text.slice(0, at) + inserted + text.slice(at + length)),
  ),
);
