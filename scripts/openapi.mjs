// Writes the OpenAPI documents from the controllers. With --check, fails if one is out of date instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { buildDocuments } from './openapi/document.mjs';

const { document, additions } = buildDocuments();

for (const [path, content] of Object.entries({
  'src/core/http/openapi/openapi.json': document,
  'src/standalone/openapi.json': additions,
})) {
  const filepath = join(import.meta.dirname, '..', path);
  const options = { ...(await resolveConfig(filepath)), filepath };
  const text = await format(JSON.stringify(content), options);
  if (!process.argv.includes('--check')) {
    writeFileSync(filepath, text);
  } else if (readFileSync(filepath, 'utf8') !== text) {
    console.error(`${path} is out of date. Run \`npm run openapi\`.`);
    process.exitCode = 1;
  }
}
