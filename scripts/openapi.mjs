// Writes the OpenAPI document from the controllers. With --check, fails if it is out of date instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { buildDocument } from './openapi/document.mjs';

const filepath = join(import.meta.dirname, '../src/core/http/openapi/openapi.json');
const text = await format(JSON.stringify(buildDocument()), {
  ...(await resolveConfig(filepath)),
  filepath,
});

if (!process.argv.includes('--check')) {
  writeFileSync(filepath, text);
} else if (readFileSync(filepath, 'utf8') !== text) {
  console.error('The OpenAPI document is out of date. Run `npm run openapi`.');
  process.exitCode = 1;
}
