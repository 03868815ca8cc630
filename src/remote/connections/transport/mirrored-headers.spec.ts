import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mirroredHeaders, mirrorsOf } from './mirrored-headers';

const marked = (header: unknown, type = 'string') => ({ type, 'x-mcp-header': header });

it('turns any name into a safe header from which it can be read back', () => {
  const names = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string(),
    fc.constant('=?base64?YQ==?='),
  );
  fc.assert(
    fc.property(names, (name) => {
      const header = mirroredHeaders('tools/call', { name }).at(-1) ?? '';
      const [, encoded] = /^=\?base64\?(.*)\?=$/.exec(header) ?? [];
      expect(header).toMatch(/^[!-~]([\t -~]*[!-~])?$/);
      expect(encoded === undefined ? header : Buffer.from(encoded, 'base64').toString()).toBe(name);
    }),
  );
});

it('mirrors nested arguments, and skips those that are null or absent', () => {
  const properties = {
    a: { properties: { b: marked('B', 'boolean') } },
    c: marked('C'),
    d: marked('D'),
  };
  const tool = { name: 't', inputSchema: { type: 'object' as const, properties } };
  const headers = mirroredHeaders(
    'tools/call',
    { name: 't', arguments: { a: { b: false }, c: null } },
    tool,
  );
  expect(headers.slice(4)).toEqual(['Mcp-Param-B', 'false']);
});

it.each([
  ['an empty name', { a: marked('') }],
  ['a name with a colon', { a: marked('A:B') }],
  ['a number', { a: marked('A', 'number') }],
  ['one name twice', { a: marked('Same'), b: marked('SAME') }],
  ['an item of a list', { a: { items: marked('A') } }],
  ['a branch', { a: { anyOf: [marked('A')] } }],
])('refuses a schema that marks %s', (_, properties) => {
  expect(mirrorsOf({ properties })).toBeUndefined();
});

it('is not misled by data or an argument that has the name of the keyword', () => {
  expect(mirrorsOf({ properties: { 'x-mcp-header': { default: marked('A') } } })).toEqual([]);
});
