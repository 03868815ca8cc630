import fc from 'fast-check';
import { expect, it } from 'vitest';
import { globMatcher } from './globs';

const matchesSlowly = (glob, name) =>
  glob === ''
    ? name === ''
    : glob[0] === '*'
      ? matchesSlowly(glob.slice(1), name) || (name !== '' && matchesSlowly(glob, name.slice(1)))
      : name !== '' &&
        [name[0], '?'].includes(glob[0]) &&
        matchesSlowly(glob.slice(1), name.slice(1));

it('treats only * and ? as wildcards', () => {
  const text = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(text('ab.|\\[$^**?')), text('ab.|\\[$^\n'), (globs, name) => {
      expect(globMatcher(globs)(name)).toBe(globs.some((glob) => matchesSlowly(glob, name)));
    }),
    { numRuns: 2000 },
  );
});

it('finishes on a glob that would make a backtracking engine hang', () => {
  expect(globMatcher([`${'*a'.repeat(100)}b`])('a'.repeat(250))).toBe(false);
});
