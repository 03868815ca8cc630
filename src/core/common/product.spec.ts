import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { PRODUCT } from './product';

it("introduces itself with the package's name and version", () => {
  expect(JSON.parse(readFileSync('package.json', 'utf8'))).toMatchObject(PRODUCT);
});
