import { expect, it } from 'vitest';
import { type ConditionRow, conditionOf, describeCondition } from './conditions';
import { argumentsOf } from './tool-arguments';

const read = (test: ConditionRow['test'], text: string, type?: string) =>
  describeCondition(
    conditionOf({ argument: '', typedPath: '', test, text, picked: [] }, { path: ['a'], type }),
  );

it.each([
  ['equals', ' eu ', undefined, 'a = "eu"'],
  ['equals', '5', undefined, 'a = 5'],
  ['equals', '"5"', undefined, 'a = "5"'],
  ['equals', '5', 'string', 'a = "5"'],
  ['equals', 'null', undefined, 'a = null'],
  ['oneOf', 'RU, KP', 'string', 'a is one of "RU", "KP"'],
  ['oneOf', "['eve', 'mallory']", 'string', 'a is one of "eve", "mallory"'],
  ['oneOf', '"Doe, Jo"\r\nO\'Neil,\n', 'string', 'a is one of "Doe, Jo", "O\'Neil"'],
  ['oneOf', '‘eve’, “mallory”', 'string', 'a is one of "eve", "mallory"'],
  ['oneOf', '1, +2', 'integer', 'a is one of 1, 2'],
  ['min', '1000', 'number', 'a ≥ 1000'],
  ['max', ' -1', undefined, 'a ≤ -1'],
] as const)('reads %s %j of type %s', (test, text, type, meaning) => {
  expect(read(test, text, type)).toBe(meaning);
});

it.each(['>1000', '1,000', ''])('takes %j for no number', (text) => {
  expect(() => read('min', text, 'number')).toThrow('is not a number');
});

it('finds the arguments behind references, even of a schema that refers to itself', () => {
  const to = { anyOf: [{ $ref: '#/$defs/To' }, { type: 'null' }] };
  const To = {
    type: 'object',
    properties: { land: { enum: ['DE'] }, tags: { type: 'array' }, via: to },
  };
  const found = argumentsOf([{ properties: { to }, $defs: { To } }]);
  expect([...found.values()].map(({ path }) => path.join('.'))).toEqual([
    'to.land',
    'to.via.land',
    'to.via.via.land',
  ]);
  expect(found.get('["to","land"]')?.choices).toEqual({ '"DE"': 'DE' });
});
