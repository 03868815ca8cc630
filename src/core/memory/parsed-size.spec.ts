import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { SizeCount, parsedSize } from './parsed-size';

const MEASURE = `
  const text = require('node:fs').readFileSync(0, 'utf8');
  const used = () => (gc(), process.memoryUsage().heapUsed);
  const before = used();
  const value = JSON.parse(text);
  console.log(used() - before, value.length);`;

const listOf = (item, count = 40_000) =>
  `[${Array.from({ length: count }, (_, n) => item(n)).join()}]`;

it.each([
  ['empty objects', () => '{}'],
  ['nested lists', () => '[[[[]]]]'],
  ['keys that never repeat', (n) => `{"k${n}":0}`],
  ['short strings', (n) => `"${n.toString(36)}"`],
  ['rows', (n) => `{"id":${n}.5,"name":"naïve ✓ ${n}"}`],
])('counts at least what V8 takes for %s', (_, item) => {
  const input = listOf(item);
  const measured = parseInt(
    execFileSync(process.execPath, ['--expose-gc', '-e', MEASURE], { input, encoding: 'utf8' }),
  );
  expect(measured).toBeGreaterThan(input.length);
  expect(parsedSize(input)).toBeGreaterThanOrEqual(measured);
});

it('counts JSON inside a string as text', () => {
  const text = JSON.stringify([listOf((n) => `{"id":${n}}`)]);
  expect(parsedSize(text)).toBeLessThan(4 * text.length);
});

it.each([1, 7, 1000])('counts the same in parts of %i characters', (length) => {
  const text = listOf((n) => JSON.stringify({ [`"{${n}`]: [n / 2, '[,\\'] }), 500);
  const count = new SizeCount(text);
  while (count.advance(length));
  expect(count.size).toBe(parsedSize(text));
});
