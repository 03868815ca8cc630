import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toolNamer } from './tool-names';

const server = fc.stringMatching(/^[A-Za-z0-9_-]{1,40}$/);
const tool = fc.oneof(
  fc.string({ unit: 'grapheme', minLength: 1 }),
  fc.stringMatching(/^a[._/]b$/),
  fc.stringMatching(/^x{60,100}$/),
);

it('gives every tool a valid, distinct name that does not depend on the others', () => {
  fc.assert(
    fc.property(server, fc.uniqueArray(tool), (name, tools) => {
      const names = tools.map(toolNamer(name, tools));
      for (const given of names) expect(given).toMatch(/^[\w-]{1,64}$/);
      expect(names.every((given) => given.startsWith(`${name}_`))).toBe(true);
      expect(new Set(names).size).toBe(tools.length);
      expect(names).toEqual(tools.map((one) => toolNamer(name, [one])(one)));
    }),
  );
});

it("keeps a valid name, even one that copies another tool's alias", () => {
  const alias = toolNamer('s', [])('files.read');
  const tools = ['files.read', alias.slice(2)];
  const [dotted, copy] = tools.map(toolNamer('s', tools));
  expect(copy).toBe(alias);
  expect(dotted).not.toBe(alias);
});
