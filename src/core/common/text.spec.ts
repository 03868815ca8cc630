import fc from 'fast-check';
import { expect, it } from 'vitest';
import { excerpt, isStorable, trimToBytes } from './text';

const anyUnit = fc.nat(0xffff).map((code) => String.fromCharCode(code));

it('trims to the longest start that fits, never inside a character', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.nat(40), (text, maxBytes) => {
      const trimmed = trimToBytes(text, maxBytes);
      const [next] = text.slice(trimmed.length);
      expect(text.startsWith(trimmed) && trimmed.isWellFormed()).toBe(true);
      expect(Buffer.byteLength(trimmed)).toBeLessThanOrEqual(maxBytes);
      if (next) expect(Buffer.byteLength(trimmed + next)).toBeGreaterThan(maxBytes);
    }),
  );
});

it('makes any text one storable line', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.oneof(anyUnit, fc.constantFrom('\n', '\0', '😀')) }),
      (text) => {
        const line = excerpt(text, 5);
        expect(isStorable(line)).toBe(true);
        expect(line).toMatch(/^.{0,6}$/u);
      },
    ),
  );
});
