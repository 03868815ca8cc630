import { describe, expect, it } from 'vitest';
import { doubling, heavy, schemaChecks, toolWith } from '../../../../test/support/schemas';
import { McpExactNumber } from '../../../core/common/json/exact-number';

const { checks, problemsOf } = schemaChecks();
const withField = (schema) => ({ type: 'object', properties: { field: schema } });
const names = (count: number) => Array.from({ length: count }, (_, index) => `p${index}`);

describe.each([
  ['on the event loop', (schema) => schema],
  ['in a checker', heavy],
])('%s', (_place, weigh) => {
  const check = (schema, value) => problemsOf(weigh(schema), value);

  it('names every invalid field, and coerces nothing', async () => {
    const schema = {
      properties: { count: { type: 'number' }, mode: { enum: ['a'] } },
      required: ['toString'],
      additionalProperties: false,
    };
    expect(await check(schema, { count: '1', mode: 'b', extra: 1 })).toEqual([
      { field: 'arguments.toString', message: 'is required' },
      { field: 'arguments.extra', message: 'is not a known property' },
      { field: 'arguments.count', message: 'must be number' },
      { field: 'arguments.mode', message: 'must be one of ["a"]' },
    ]);
  });

  it('reads tuples by the draft that the schema names', async () => {
    const draft7 = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      ...withField({ items: [{ type: 'string' }] }),
    };
    for (const schema of [draft7, withField({ prefixItems: [{ type: 'string' }] })]) {
      expect(await check(schema, { field: ['a', 1] })).toEqual([]);
      expect(await check(schema, { field: [1] })).toHaveLength(1);
    }
  });

  it('is not misled by formats, decimals, constants, $async or a shared $id', async () => {
    expect(await check(withField({ format: 'unheard-of' }), { field: 'x' })).toEqual([]);
    expect(await check(withField({ multipleOf: 0.01 }), { field: 19.99 })).toEqual([]);
    expect(await check(withField({ const: { a: 1 } }), { field: { a: 1 } })).toEqual([]);
    expect(await check({ $async: true, required: ['a'] }, {})).toHaveLength(1);
    expect(await check({ $id: 'urn:example:same', required: ['a'] }, { a: 1 })).toEqual([]);
    expect(await check({ $id: 'urn:example:same', required: ['b'] }, { a: 1 })).toHaveLength(1);
  });

  it('follows a recursive $ref, and leaves one that leads elsewhere to the server', async () => {
    expect(await check(withField({ $ref: '#' }), { field: { field: 5 } })).toHaveLength(1);
    expect(await check({ $ref: '#/$defs/missing', required: ['a'] }, {})).toEqual([]);
  });

  it('decides a catastrophic pattern and a lookahead, and keeps patterns apart', async () => {
    const properties = {
      a: { pattern: '^(a+)+$' },
      b: { pattern: '^b' },
      c: { pattern: '^(?!c)' },
    };
    const problems = await check({ properties }, { a: `${'a'.repeat(200)}!`, b: 'bb', c: 'c' });
    expect(problems.map(({ field }) => field)).toEqual(['arguments.a', 'arguments.c']);
  });

  it('warns of a result, unless rounding its numbers may be the cause', async () => {
    const structuredContent = { field: new McpExactNumber('9007199254740993') };
    const warning = (schema) =>
      checks.resultWarning('acme', toolWith(weigh(withField(schema))), { structuredContent });
    expect(await warning({ type: 'integer' })).toBeUndefined();
    expect(await warning({ exclusiveMinimum: 2 ** 53 })).toBeUndefined();
    expect(await warning({ type: 'string' })).toContain('must be string');
  });
});

it('checks an ordinary call without a promise', () => {
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    $defs: { id: { type: 'string', pattern: '^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$' } },
    properties: {
      id: { $ref: '#/$defs/id', description: 'A long text. '.repeat(100) },
      labels: { type: 'array', items: { type: 'string' }, uniqueItems: true },
    },
  };
  const args = { id: '0198c0de-0000-7000-8000-000000000000', labels: names(20) };
  expect(checks.checkArguments('acme', toolWith(schema), args)).toBeUndefined();
  expect(() => checks.checkArguments('acme', toolWith(schema), { id: 'x' })).toThrow('pattern');
});

it('checks a large schema, and a large value to its end', async () => {
  const part = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
  const properties = Object.fromEntries(names(400).map((name) => [name, part]));
  expect(await problemsOf({ properties }, { p399: {} })).toMatchObject([
    { field: 'arguments.p399.text' },
  ]);
  const field = [...Array.from({ length: 200_000 }, () => ({})), 1];
  expect(await problemsOf(withField({ items: { type: 'object' } }), { field })).toMatchObject([
    { field: 'arguments.field.200000' },
  ]);
});

it('serves others while one schema runs out of time, and remembers that schema', async () => {
  const tool = toolWith(doubling(60));
  await problemsOf(heavy({}), {}, { tenant: 'quiet' });
  let isOver = false;
  const hostile = Promise.resolve(checks.checkArguments('hostile', tool, {})).then(
    () => (isOver = true),
  );
  const skipped = checks.resultWarning('hostile', toolWith(heavy({ type: 'string' })), {
    structuredContent: 1,
  });
  expect(await skipped).toBeUndefined();
  expect(await problemsOf(heavy({ required: ['a'] }), {}, { tenant: 'quiet' })).toHaveLength(1);
  expect(isOver).toBe(false);
  await hostile;
  expect(checks.checkArguments('hostile', tool, {})).toBeUndefined();
});

it('outlives a schema that takes all memory, and checks the next', async () => {
  const schema = { dependentRequired: { a: names(20_000) } };
  expect(await problemsOf(schema, { a: 1 }, { tenant: 'greedy' })).toEqual([]);
  expect(await problemsOf(heavy({ required: ['a'] }), {}, { tenant: 'greedy' })).toHaveLength(1);
});

it('refuses the arguments of a code tool that it cannot check', async () => {
  const endless = { type: 'object', allOf: [{ $ref: '#' }] };
  expect(await problemsOf(endless, {})).toEqual([]);
  expect(await problemsOf(endless, {}, { kind: 'code' })).toEqual([
    { field: 'arguments', message: 'are too complex to check in time' },
  ]);
});
