import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesTemplate } from './uri-template';

it.each([
  ['db://users/{id}', 'db://users/7', true],
  ['db://users/{id}', 'db://users/Zoë Ng', true],
  ['db://users/{id}', 'db://users/group%2Fname', true],
  ['db://users/{id}', 'db://users/', false],
  ['db://users/{id}', 'db://users/7/keys', false],
  ['db://users/{id}', 'db://users/7\\keys', false],
  ['db://users/{id}', 'db://users/7?all=1', false],
  ['db://users/{id}', 'x-db://users/7', false],
  ['db://a.b/{id}.txt', 'db://a.b/7-txt', false],
  ['file:///docs/{+path}', 'file:///docs/a/b..c.md', true],
  ['file:///docs/{path*}', 'file:///docs/a/b.md', true],
  ['git://diff/{range}', 'git://diff/main..next', true],
  ['db://t{/a,b}', 'db://t/1/2', true],
  ['db://t{/a,b}', 'db://t/1/2/3', false],
  ['db://t{/parts*}', 'db://t/1/2/3', true],
  ['db://t{.format}', 'db://t.json', true],
  ['db://t{;x,y}', 'db://t;x=1;y', true],
  ['db://t{#part}', 'db://t#a/b', true],
  ['db://t{?q,page:3}', 'db://t', true],
  ['db://t{?q,page:3}', 'db://t?page=2&q=a/b', true],
  ['db://t{?q,page:3}', 'db://t?q=1&admin=1', false],
  ['db://t{?filters*}', 'db://t?a=1&b=2', true],
  ['db://t?v=1{&q}', 'db://t?v=1&q=2', true],
  ['db://t?q={q}', 'db://t?q=1&admin=1', false],
  ['db://{unclosed', 'db://x', false],
  ['db://{}(', 'db://{}(', true],
])('%s against %s is %s', async (template, uri, expected) => {
  expect(await matchesTemplate(uri, [template])).toBe(expected);
});

it.each([
  '..',
  '../x',
  'a/../../x',
  '%2e%2E/x',
  '..%2Fx',
  '%252e%252e%252fx',
  '..\\x',
  '.%09./x',
  'a%00',
  'a\n',
])('never lets %j climb out of a template', async (path) => {
  const templates = ['file:///docs/{+path}', 'file:///docs/{name}'];
  expect(await matchesTemplate(`file:///docs/${path}`, templates)).toBe(false);
});

it('ends on a template that would make a backtracking engine run for ever', async () => {
  expect(await matchesTemplate(`x:${'a'.repeat(2000)}`, [`x:${'{+v}a'.repeat(100)}b`])).toBe(false);
});

it('matches every simple expansion, and throws on no template', async () => {
  const value = fc.stringMatching(/^[a-z][a-z /?#&é]{0,10}$/);
  const noise = fc.string({ unit: fc.constantFrom(...'{}+#./;?&*,:1a\\([$'.split('')) });
  await fc.assert(
    fc.asyncProperty(value, value, noise, async (a, b, broken) => {
      const uri = `db://${encodeURIComponent(a)}/rows?q=${encodeURIComponent(b)}`;
      expect(await matchesTemplate(uri, [`db://{${broken}`, 'db://{a}/rows{?q}'])).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});
