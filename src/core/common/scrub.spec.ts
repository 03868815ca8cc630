import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scrub, scrubContent, scrubJson } from './scrub';

it.each([
  ['Bearer tok/en+1', 'bad token tok/en+1', 'bad token [redacted]'],
  ['tok/en+1', '?key=tok%2Fen%2B1', '?key=[redacted]'],
  ['tok/en+1', '{"key":"tok\\/en+1"}', '{"key":"[redacted]"}'],
  [`Basic ${btoa('me:hunter22')}`, 'wrong password hunter22', 'wrong password [redacted]'],
  ['a=1; session=abcdef123456', 'no session abcdef123456', 'no session [redacted]'],
])('removes %s when it is echoed in part or encoded', (secret, text, expected) => {
  expect(scrub(text, [secret])).toBe(expected);
});

it('removes a secret from any place in a JSON value', () => {
  fc.assert(
    fc.property(
      fc.string().map((text) => `S3CR${text}T`),
      fc.string(),
      (secret, around) => {
        const clean = scrubJson({ [secret]: [{ text: around + secret + around }], n: 1 }, [secret]);
        expect(JSON.stringify(clean)).not.toContain('S3CR');
        expect(clean.n).toBe(1);
      },
    ),
  );
});

it('gives back the very object that holds no secret, and never changes the one that does', () => {
  const value = { a: [{ b: 'hunter22' }] };
  expect(scrubJson(value, ['absent'])).toBe(value);
  expect(scrubJson(value, ['hunter22'])).toEqual({ a: [{ b: '[redacted]' }] });
  expect(value.a[0].b).toBe('hunter22');
});

it('leaves an instance of a class as it is, and walks whatever a parser can make', () => {
  class Exact {
    digits = '12345678901234567890';
  }
  const exact = new Exact();
  const clean = scrubJson(
    {
      exact,
      infinite: Infinity,
      parsed: JSON.parse('{"__proto__": {"text": "2345"}}'),
      orphan: Object.assign(Object.create(null), { text: '2345' }),
      adopted: Object.assign(Object.create({ constructor: 1 }), { text: '2345' }),
    },
    ['2345'],
  );
  expect(clean.exact).toBe(exact);
  expect(clean.infinite).toBe(Infinity);
  expect(JSON.stringify([clean.parsed, clean.orphan, clean.adopted])).toBe(
    '[{"__proto__":{"text":"[redacted]"}},{"text":"[redacted]"},{"text":"[redacted]"}]',
  );
});

it('reaches a secret at any depth', () => {
  let value = JSON.parse(`${'[{"a":'.repeat(50_000)}"hunter22"${'}]'.repeat(50_000)}`);
  for (value = scrubJson(value, ['hunter22']); Array.isArray(value);) value = value[0].a;
  expect(value).toBe('[redacted]');
});

it('removes a secret from a blob at any offset, and keeps the bytes around it', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.uint8Array(), (before, after) => {
      const around = (text) => Buffer.concat([before, Buffer.from(text), after]).toString('base64');
      expect(scrubContent({ blob: around('pässword') }, ['pässword'])).toEqual({
        blob: around('[redacted]'),
      });
    }),
  );
});
