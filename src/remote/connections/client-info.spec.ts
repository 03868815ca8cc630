import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CLIENT_INFO } from './client-info';

it("introduces itself with the package's name and version", () => {
  expect(JSON.parse(readFileSync('package.json', 'utf8'))).toMatchObject(CLIENT_INFO);
});
