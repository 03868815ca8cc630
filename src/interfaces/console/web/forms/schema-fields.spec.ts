import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fieldsOf, inexactValues, readValues, writeValue, writeValues } from './schema-fields';

const read = (property: object, text: string) =>
  readValues(fieldsOf({ properties: { a: property } }), [text]);

it.each([
  [{ type: 'string' }, ' 12 ', ' 12 '],
  [{ type: 'integer' }, ' +12 ', 12],
  [{ type: ['number', 'null'] }, '.5', 0.5],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 'true', 'true'],
  [{ type: 'boolean' }, 'false', false],
  [{ type: 'string', enum: ['x'] }, '"x"', 'x'],
  [{}, 'plain words', 'plain words'],
  [{}, '[1]', [1]],
])('reads %j from %j', (property, text, value) => {
  expect(read(property, text)).toEqual({ values: { a: value }, problems: [] });
});

it('leaves an empty field out, and names one that it cannot read', () => {
  expect(read({ type: 'number' }, ' ').values).toEqual({});
  expect(read({ type: 'number' }, '1e999').problems).toEqual([
    { field: 'arguments.a', message: 'must be a number' },
  ]);
});

it('reads back any value that it writes into a field of no type', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(JSON.stringify(read({}, writeValue({}, value)).values.a)).toBe(JSON.stringify(value));
  });
  fc.assert(property, { seed: 7 });
});

it('names the values that its fields would lose or change', () => {
  const text = { type: 'string' };
  const fields = fieldsOf({ properties: { kept: text, empty: text, nothing: text } });
  const { problems } = writeValues(fields, { kept: 'x', empty: '', nothing: null, extra: 1 });
  expect(problems.map(({ field }) => field)).toEqual([
    'arguments.empty',
    'arguments.nothing',
    'arguments.extra',
  ]);
});

it('names the values that hold a rounded integer', () => {
  const values = { fine: [Number.MAX_SAFE_INTEGER, 0.1, null], deep: { ids: [-(2 ** 53)] } };
  expect(inexactValues(values)).toMatchObject([{ field: 'arguments.deep' }]);
});

it('makes labels of text from a schema of any shape', () => {
  const keyword = fc.constantFrom('type', 'title', 'enum', 'oneOf', 'anyOf', 'default');
  const property = fc.property(fc.dictionary(keyword, fc.jsonValue()), (a) => {
    const [field] = fieldsOf({ properties: { a } });
    const texts = [field?.label, field?.initial, ...Object.values(field?.choices ?? {})];
    expect(texts.filter((text) => typeof text !== 'string')).toEqual([]);
  });
  fc.assert(property, { seed: 7 });
});
