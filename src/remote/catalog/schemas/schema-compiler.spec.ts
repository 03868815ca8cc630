import { expect, it } from 'vitest';
import { compileSchema } from './schema-compiler';

const check = (schema, value) => compileSchema(schema, { trusted: false })(value, 'arguments');
const withField = (schema) => ({ type: 'object', properties: { field: schema } });

it('names every invalid field, and coerces nothing', () => {
  const schema = {
    properties: { count: { type: 'number' }, mode: { enum: ['a'] } },
    required: ['toString'],
    additionalProperties: false,
  };
  expect(check(schema, { count: '1', mode: 'b', extra: 1 })).toEqual([
    { field: 'arguments.toString', message: 'is required' },
    { field: 'arguments.extra', message: 'is not a known property' },
    { field: 'arguments.count', message: 'must be number' },
    { field: 'arguments.mode', message: 'must be one of ["a"]' },
  ]);
});

it('reads tuples by the draft that the schema names', () => {
  const draft7 = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    ...withField({ items: [{ type: 'string' }] }),
  };
  for (const schema of [draft7, withField({ prefixItems: [{ type: 'string' }] })]) {
    expect(check(schema, { field: ['a', 1] })).toEqual([]);
    expect(check(schema, { field: [1] })).toHaveLength(1);
  }
});

it('is not misled by formats, decimals, constants, $async or a shared $id', () => {
  expect(check(withField({ format: 'unheard-of' }), { field: 'x' })).toEqual([]);
  expect(check(withField({ multipleOf: 0.01 }), { field: 19.99 })).toEqual([]);
  expect(check(withField({ const: { a: 1 } }), { field: { a: 1 } })).toEqual([]);
  expect(check({ $async: true, required: ['a'] }, {})).toHaveLength(1);
  expect(check({ $id: 'urn:example:same', required: ['a'] }, { a: 1 })).toEqual([]);
  expect(check({ $id: 'urn:example:same', required: ['b'] }, { a: 1 })).toHaveLength(1);
});

it('follows a recursive $ref, and cannot compile one that leads elsewhere', () => {
  expect(check(withField({ $ref: '#' }), { field: { field: 5 } })).toHaveLength(1);
  expect(() => check(withField({ $ref: '#/$defs/missing' }), {})).toThrow(/resolve/);
});

it('decides a catastrophic pattern, and keeps patterns apart', () => {
  const schema = { properties: { a: { pattern: '^(a+)+$' }, b: { pattern: '^b' } } };
  expect(check(schema, { a: `${'a'.repeat(200)}!`, b: 'bb' })).toMatchObject([
    { field: 'arguments.a' },
  ]);
});

it('gives up on what would stall the process', () => {
  const $defs = { d0: { type: 'object' } };
  for (let level = 1; level <= 60; level++) {
    const below = { $ref: `#/$defs/d${level - 1}` };
    $defs[`d${level}`] = { allOf: [below, below] };
  }
  expect(check({ $defs, $ref: '#/$defs/d60' }, {})).toBeUndefined();
  expect(check({ type: 'object', allOf: [{ $ref: '#' }] }, {})).toBeUndefined();
  expect(check(withField({ pattern: '^(?!a)' }), { field: 'a' })).toBeUndefined();
  expect(check(withField({ pattern: 'a+b' }), { field: 'a'.repeat(1e6) })).toBeUndefined();
  const many = Array.from({ length: 100_000 }, (_, id) => ({ id }));
  expect(check(withField({ uniqueItems: true }), { field: many })).toBeUndefined();
});

it('cannot be talked out of watching the clock', () => {
  const many = Array.from({ length: 100_000 }, (_, id) => ({ id }));
  expect(check(withField({ uniqueItems: true, 'x-tick': false }), { field: many })).toBeUndefined();
});
