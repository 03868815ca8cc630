import fc from 'fast-check';
import { expect } from 'vitest';
import { globMatcher } from '../../src/core/common/globs';
import { matchesTemplate } from '../../src/remote/resources/uri-template';
import { fuzz, textOf } from './fuzz';

function slowlyMatches([first, ...rest]: string[], name: string[]): boolean {
  if (first === undefined) return name.length === 0;
  if (first === '*') {
    return (
      slowlyMatches(rest, name) ||
      (name.length > 0 && slowlyMatches([first, ...rest], name.slice(1)))
    );
  }
  return (
    name.length > 0 && (first === '?' || first === name[0]) && slowlyMatches(rest, name.slice(1))
  );
}

const LETTERS = ['a', 'a', 'a', 'b', '$', '^', '\\', '.', '[', '\n', '😀'];
fuzz(
  'a glob matches what its definition says',
  2000,
  fc.property(
    textOf([...LETTERS, '*', '*', '*', '?', '?'], 5),
    textOf(LETTERS, 4),
    (glob, name) => {
      expect(globMatcher([glob])(name)).toBe(slowlyMatches(Array.from(glob), Array.from(name)));
    },
  ),
);

const SYNTAX = String.raw`{ } {a} {+a} {/a,b} {?a,b} {;a*} {&a:3} {#a} {.a} {? , * ( [ \ \E a / . % %2e = & ? é`;
const syntax = textOf([...SYNTAX.split(' '), '\n', '\0', '\ud800', '\udc00', '😀'], 8);
fuzz(
  'any template gives an answer for any URI',
  300,
  fc.asyncProperty(syntax, syntax, async (template, rest) => {
    const uri = template.split('{')[0] + rest;
    expect(await matchesTemplate(uri, [template])).toBeTypeOf('boolean');
  }),
);

const EXPANSIONS = {
  '/{a}': (text) => `/${text}`,
  '/{+a}': (text) => `/${text}/${text}`,
  '{/a,b}': (text) => `/${text}/${text}`,
  '{.a}': (text) => `.${text}`,
  '{;a}': (text) => `;a=${text}`,
  '{?a,b}': (text) => `?b=${text}`,
  '{#a}': (text) => `#${text}`,
};
const expression = fc.constantFrom(...Object.keys(EXPANSIONS));
const word = textOf('ab1 é&=/?#'.split(''), 5);
fuzz(
  'a template matches its expansions, unless they climb out',
  200,
  fc.asyncProperty(
    fc.array(expression, { maxLength: 4 }),
    word,
    fc.constantFrom('..', '%2e.', '%252E%2e'),
    async (parts, text, up) => {
      const expanded = parts.map((part) => EXPANSIONS[part](encodeURIComponent(`x${text}`)));
      const [template, uri] = [parts, expanded].map((list) => `app://(host)${list.join('')}`);
      expect(await matchesTemplate(uri, [template])).toBe(true);
      expect(await matchesTemplate(`${uri}/${up}/x`, [`${template}/{+rest}`])).toBe(false);
    },
  ),
);
