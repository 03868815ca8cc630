import { expect, it } from 'vitest';
import { headerValueOf, withoutEnteredNames } from './entered-keys';

it.each([
  ['Authorization', ' abc\r\n', true, 'Bearer abc'],
  [' authorization ', 'Bearer abc', true, 'Bearer abc'],
  ['Authorization', 'Basic abc', true, 'Basic abc'],
  ['Authorization', 'authorization: Bearer abc', true, 'Bearer abc'],
  ['Authorization', 'abc', false, 'abc'],
  ['Authorization', ' ', true, ''],
  ['X-Api-Key', 'X-API-KEY: abc', true, 'abc'],
])('reads %j pasted as %j', (header, text, addsBearer, value) => {
  expect(headerValueOf(header, { text, addsBearer })).toBe(value);
});

it('tells a replaced key from a kept one, and names neither', () => {
  const key = (digit: string) => `Tracon:McpSecrets:acme:Entered:${digit.repeat(48)}`;
  const before = { A: key('1'), B: key('2'), C: 'Tracon:McpSecrets:acme:C' };
  expect(withoutEnteredNames({ ...before, B: key('3') }, before)).toEqual({
    A: 'entered',
    B: 'newly entered',
    C: 'Tracon:McpSecrets:acme:C',
  });
});
