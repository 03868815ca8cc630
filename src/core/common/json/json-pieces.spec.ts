import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseExactJson, stringifyExactJson } from './exact-json';
import { JoinedJson, piecesOf } from './json-pieces';

function inPieces(json, length) {
  const joined = new JoinedJson();
  for (const piece of piecesOf(json, length)) joined.add(piece);
  return joined.value;
}

function outcome(parse) {
  try {
    return stringifyExactJson(parse());
  } catch (error) {
    return error.name;
  }
}

const key = fc.constantFrom('"a"', '"b"', '"1"', '"__proto__"', '"\\u0061"', '",\\":["');
const leaf = fc.oneof(key, fc.constantFrom('0', '1.5', '12345678901234567891', 'null'));
const { text } = fc.letrec((tie) => ({
  text: fc.oneof(
    { maxDepth: 5 },
    leaf,
    fc.array(tie('text'), { maxLength: 4 }).map((items) => `[ ${items.join(' , ')}]`),
    fc
      .array(fc.tuple(key, tie('text')), { maxLength: 4 })
      .map((members) => `{${members.map((member) => member.join(' :')).join()}\n}`),
  ),
}));

describe('JSON in pieces', () => {
  const expectSame = (json, length) => {
    expect(outcome(() => inPieces(json, length))).toBe(outcome(() => parseExactJson(json)));
  };

  it('gives the same value wherever it is cut, with repeated keys and exact numbers', () => {
    fc.assert(fc.property(text, fc.nat(20), expectSame), { seed: 1, numRuns: 3000 });
  });

  it('refuses just what the built-in parser refuses', () => {
    const damage = fc.constantFrom('', ...',:[]{}"0'.split(''));
    const damaged = fc.tuple(text, fc.nat(), fc.nat(1), damage).map(([json, at, cut, added]) => {
      const place = at % json.length;
      return json.slice(0, place) + added + json.slice(place + cut);
    });
    fc.assert(fc.property(damaged, fc.nat(10), expectSame), { seed: 1, numRuns: 10_000 });
  });

  it('keeps every piece short', () => {
    const json = JSON.stringify({ rows: Array.from({ length: 1000 }, () => ({ a: [{}, {}] })) });
    const lengths = [...piecesOf(json, 500)].map((piece) => piece.json.length);
    expect(Math.max(...lengths)).toBeLessThan(650);
  });

  it('refuses a text that is nested without end', () => {
    expect(() => inPieces('['.repeat(1e6), 100)).toThrow(RangeError);
  });
});
