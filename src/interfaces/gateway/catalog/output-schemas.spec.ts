import { expect, it } from 'vitest';
import { heavy, schemaChecks } from '../../../../test/support/schemas';
import { OutputSchemas } from './output-schemas';

const outputSchemas = new OutputSchemas(schemaChecks().checks);
const names = (count: number) => Array.from({ length: count }, (_, index) => `p${index}`);
const large = {
  properties: Object.fromEntries(names(500).map((name) => [name, { type: 'string' }])),
};

it('passes on large and recursive schemas, but none that a client would fail or stall on', async () => {
  const isUsable = outputSchemas.forList('acme');
  expect(await isUsable(large)).toBe(true);
  expect(await isUsable({ properties: { next: { $ref: '#' } } })).toBe(true);
  expect(await isUsable(heavy({ $ref: '#/nowhere' }))).toBe(false);
  expect(await isUsable({ dependencies: { a: names(600) } })).toBe(false);
});

it('stops passing schemas on once a list has enough for a client to compile', async () => {
  const isUsable = outputSchemas.forList('acme');
  let passed = 0;
  while (passed < 1000 && (await isUsable(large))) passed++;
  expect(passed).toBeGreaterThan(20);
  expect(passed).toBeLessThan(100);
});
