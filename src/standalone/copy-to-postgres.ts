import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { copyDatabase } from '../core/database/copy-database';
import { type CommonFlags, postgresAt, readConfiguration, requireExisting } from './configuration';
import { withDatabase } from './connect';
import { KeyPacker } from './entered-keys/key-packer';
import { KEY_FILE } from './key-file';

/** Returns the rows copied into each table, what became of entered keys, and the key file that has to move with them. */
export async function copyToPostgres(flags: CommonFlags, url: string) {
  const configuration = await readConfiguration(flags);
  const { dataDir } = configuration;
  const source = { embedded: dataDir };
  requireExisting(source);
  const target = postgresAt(url);
  const packer = await KeyPacker.start(configuration);
  const counts = await withDatabase(source, (from) =>
    withDatabase(target, (to) => copyDatabase(from, to, packer.rows)),
  );
  const keyFile = resolve(dataDir, KEY_FILE);
  return { counts, keys: packer.counts, keyFile: existsSync(keyFile) ? keyFile : undefined };
}
