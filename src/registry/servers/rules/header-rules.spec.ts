import fc from 'fast-check';
import { expect, it } from 'vitest';
import { headerProblems } from './header-rules';

const refuses = (name, value = 'x') => headerProblems({ headers: { [name]: value } }).length > 0;

const CREDENTIALS =
  `Authorization X-Api-Key Cookie Ocp-Apim-Subscription-Key X-Auth-Token X-AuthToken
  x_api_key apikey X-Auth-User Private-Token X-Client-Secret X-Password X-Hub-Signature-256
  X-Accesstoken X-Api-Key-Id`.split(/\s+/);

it('refuses credential names in any letter case', () => {
  const name = fc.constantFrom(...CREDENTIALS).chain((text) => fc.mixedCase(fc.constant(text)));
  fc.assert(fc.property(name, (spelled) => refuses(spelled)));
});

it.each(['XAuthId', 'authUser', 'X-TokenId', 'subscriptionKey'])('refuses %s', (name) => {
  expect(refuses(name)).toBe(true);
});

it.each(['X-Max-Tokens', 'X-Author', 'X-Region', 'User-Agent', 'Accept-Language', 'X-Monkey'])(
  'accepts %s',
  (name) => expect(refuses(name)).toBe(false),
);

it.each([
  'Host',
  'content-length',
  'Mcp-Session-Id',
  'Transfer-Encoding',
  'MCP-Protocol-Version',
  'a b',
  '__proto__',
  '',
])('refuses %j in either map', (name) => {
  expect(refuses(name)).toBe(true);
  expect(headerProblems({ headerConfigurationKeys: { [name]: 'key' } })).toHaveLength(1);
});

it.each(['***', 'a\r\nHost: other', '日本', 'Bearer abcdefghijk'])(
  'refuses the value %j',
  (value) => {
    expect(refuses('X-Region', value)).toBe(true);
  },
);

it('allows a name once across both maps, and Authorization only without OAuth', () => {
  const headerConfigurationKeys = { authorization: 'key', 'x-region': 'key' };
  const fieldsOf = (definition) => headerProblems(definition).map(({ field }) => field);
  expect(fieldsOf({ headerConfigurationKeys })).toEqual([]);
  expect(
    fieldsOf({ headerConfigurationKeys, oauthEnabled: true, headers: { 'X-Region': 'eu' } }),
  ).toEqual(['headerConfigurationKeys.authorization', 'headerConfigurationKeys.x-region']);
});
