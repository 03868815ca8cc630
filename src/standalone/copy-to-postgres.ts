import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { copyDatabase } from '../core/database/copy-database';
import { postgresAt, requireExisting } from './configuration';
import { withDatabase } from './connect';
import { KEY_FILE } from './key-file';

/** Returns the rows copied into each table, and the key file that has to move with them. */
export async function copyToPostgres(dataDir: string, url: string) {
  const source = { embedded: dataDir };
  requireExisting(source);
  const target = postgresAt(url);
  const counts = await withDatabase(source, (from) =>
    withDatabase(target, (to) => copyDatabase(from, to)),
  );
  const keyFile = resolve(dataDir, KEY_FILE);
  return { counts, keyFile: existsSync(keyFile) ? keyFile : undefined };
}
