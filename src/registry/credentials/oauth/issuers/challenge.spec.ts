import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readDemand } from './challenge';
import { MAX_SCOPES, addedScopes, scopesOf } from './scopes';

describe('readDemand', () => {
  it.each([
    'Bearer scope="a b", error="insufficient_scope", resource_metadata="https://x.test/m"',
    'bearer error=insufficient_scope,scope="a  b a",resource_metadata="https://x.test/m"',
    'Basic realm="x", Bearer error="insufficient_scope", scope="a b", resource_metadata="https://x.test/m"',
  ])('reads %s', async (header) => {
    expect(await readDemand(header)).toEqual({
      scopes: ['a', 'b'],
      error: 'insufficient_scope',
      resourceMetadataUrl: new URL('https://x.test/m'),
    });
  });

  it('finds no demand in a header that is missing or makes no sense', async () => {
    expect(await readDemand(undefined)).toEqual({ scopes: [] });
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: 'binary' }), async (noise) => {
        expect(await readDemand(`Bearer ${noise}`)).toEqual({ scopes: [] });
      }),
    );
  });
});

describe('scopes', () => {
  it('keeps only well-formed names', () => {
    expect(scopesOf(' a  b ', ['c d', 'a', 'e"f', 'g\0', 'h'.repeat(257)], null)).toEqual([
      'a',
      'b',
      'c',
      'd',
    ]);
  });

  it('adds nothing once the limit is reached', () => {
    const held = Array.from({ length: MAX_SCOPES - 1 }, (_, index) => `s${index}`);
    expect(addedScopes(held, ['s0', 'x', 'y'])).toEqual(['x']);
    expect(addedScopes([...held, 'x'], ['y'])).toEqual([]);
  });
});
