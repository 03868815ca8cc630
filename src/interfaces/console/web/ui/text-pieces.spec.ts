import fc from 'fast-check';
import { expect, it } from 'vitest';
import { hasInvisible, piecesOf } from './text-pieces';

it.each(['I ❤️ it', '👨‍👩‍👧 1️⃣ 🏳️‍🌈', 'می\u200cخواهم', 'שָׁלוֹם'])('sees nothing hidden in %s', (text) => {
  expect(hasInvisible(text)).toBe(false);
});

it.each([
  'a\ufe0f',
  '❤️\ufe0f',
  '😀\u{e0041}',
  '😀\u200d😀',
  'a\u200cb',
  'ש\u202eל',
  'ש\ufe01',
  'م\u200c\u200cم',
  'م\u061cم',
])('sees what is hidden in %j', (text) => expect(hasInvisible(text)).toBe(true));

it('keeps a phrase together, and within its string', () => {
  const phrases = piecesOf('["שלם 100 שקל", "مرحبا", 1, 2]').filter(({ kind }) => kind !== 'plain');
  expect(phrases.map(({ text }) => text)).toEqual(['שלם 100 שקל', 'مرحبا']);
});

it('loses no character', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => {
    expect(
      piecesOf(text)
        .map((piece) => piece.text)
        .join(''),
    ).toBe(text);
  });
  fc.assert(property, { seed: 7 });
});
