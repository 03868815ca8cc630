import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseDuration } from './duration';

it.each([
  [1500, 1500],
  ['1500', 1500],
  ['5m', 300_000],
  [' 5 Minutes\r', 300_000],
  ['00:05:00', 300_000],
  ['00:00:00.25', 250],
  ['1.12:00:00', 129_600_000],
  ['-00:00:01', -1000],
])('reads %j as %d ms', (input, expected) => expect(parseDuration(input)).toBe(expected));

it.each(['', 'soon', '05:00', '00:61:00', '5m30', null, {}])('does not read %j', (input) => {
  expect(parseDuration(input)).toBeNaN();
});

it('reads back any time span', () => {
  fc.assert(
    fc.property(fc.nat(400), fc.nat(86_399_999), (days, milliseconds) => {
      const span = `${days}.${new Date(milliseconds).toISOString().slice(11, 23)}`;
      expect(parseDuration(span)).toBe(days * 86_400_000 + milliseconds);
    }),
  );
});
