import fc from 'fast-check';
import { LosslessNumber, parse, stringify } from 'lossless-json';
import { expect, it } from 'vitest';
import { changedNumbersIn } from './changed-numbers';
import { parseExactJson, stringifyExactJson } from './exact-json';
import { McpExactNumber, wouldChange } from './exact-number';

const numberText = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/);

it.each([
  '1234567890123456789',
  '-9007199254740993.0',
  '99999999999999.99',
  '1e400',
  '1E-400',
  '4e-324',
  '1000000000000000000000',
])('keeps %s digit for digit', (text) => {
  expect(parseExactJson(text)).toStrictEqual(new McpExactNumber(text));
  expect(stringifyExactJson(parseExactJson(`{"__proto__":[${text}]}`))).toBe(
    `{"__proto__":[${text}]}`,
  );
});

it.each([
  '9007199254740992',
  '0.30000000000000004',
  '1.50000000000000000',
  '1e300',
  '-0',
  '"1e400"',
  '"\\"1e400"',
])('reads %s as JSON.parse does', (text) => expect(parseExactJson(text)).toBe(JSON.parse(text)));

it('loses no digit to JSON.stringify, structuredClone or String, and still counts', () => {
  const id = new McpExactNumber('1234567890123456789');
  expect(JSON.stringify({ id })).toBe('{"id":"1234567890123456789"}');
  expect(structuredClone(id)).toEqual({ text: '1234567890123456789' });
  expect(String(id)).toBe('1234567890123456789');
  expect(new McpExactNumber('0.50000000000000000001') * 2).toBe(1);
  expect(() => new McpExactNumber('1,"admin":true')).toThrow('JSON number');
});

it('finds a number that is nested too deeply for recursion', () => {
  let value = parseExactJson(`${'{"a":['.repeat(20_000)}1e400${']}'.repeat(20_000)}`);
  while (value.a) [value] = value.a;
  expect(value).toStrictEqual(new McpExactNumber('1e400'));
});

it('changes no value in any document', () => {
  const text = fc.string({
    unit: fc.constantFrom('"', '\\', ':', ' ', '1e400', '1234567890123456789'),
  });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        numberText.map((it) => new LosslessNumber(it)),
        text,
        fc.boolean(),
      ),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  const byValue = (json) => parse(json, null, (it) => (wouldChange(it) ? [it] : Number(it) + 0));
  const property = fc.property(value, fc.constantFrom(0, 2), (document, indent) => {
    const json = stringify(document, null, indent);
    expect(byValue(stringifyExactJson(parseExactJson(json)))).toEqual(byValue(json));
  });
  fc.assert(property, { seed: 12, numRuns: 1000 });
});

it('tells a printed double from its neighbours just as printing it would', () => {
  const double = fc.oneof(
    fc.tuple(fc.nat(), fc.integer({ min: -16, max: 8 })).map(([n, power]) => (n / 7) * 10 ** power),
    fc.integer({ min: -25, max: 55 }).map((power) => 2 ** power),
  );
  const property = fc.property(double, fc.integer({ min: 15, max: 18 }), (number, precision) => {
    const [, start, exponent] = /^([^e]+)\d(e.*)?$/.exec(number.toPrecision(precision));
    const texts = '0123456789'.split('').map((digit) => start + digit + (exponent ?? ''));
    return texts.every((text) => changedNumbersIn(`[${text}]`).length > 0 === wouldChange(text));
  });
  fc.assert(property, { seed: 12, numRuns: 20_000 });
});
