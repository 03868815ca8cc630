import { expect, it } from 'vitest';
import { conditionOf, describeCondition } from './conditions';

it.each([
  [' eu ', 'a = "eu"'],
  ['5', 'a = 5'],
  ['"5"', 'a = "5"'],
  ['null', 'a = null'],
  ['["x", 1]', 'a is one of ["x",1]'],
  ['0..9.5', '0 ≤ a ≤ 9.5'],
  ['.. -1', 'a ≤ -1'],
  ['../etc', 'a = "../etc"'],
])('reads the test %j as %s', (test, meaning) => {
  expect(describeCondition(conditionOf([' a ', test]))).toBe(meaning);
});
