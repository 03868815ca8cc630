import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { checkBackup, restoreBackup, writeBackup } from '../core/database/backup/backup-file';
import { FolderInUseError } from '../core/database/embedded/folder-lock';
import { withSnapshot } from '../core/database/embedded/snapshot';
import type { RowCounts } from '../core/database/table-rows';
import type { Settings } from '../core/options/settings';
import { type Configuration, requireExisting } from './configuration';
import { withDatabase } from './connect';
import { KeyPacker } from './entered-keys/key-packer';

/** Works whether or not a server is running on the database. */
export async function backUp(configuration: Configuration, file: string) {
  const { database } = configuration.settings;
  const path = resolve(file);
  if (existsSync(path)) throw new Error(`${path} exists already. Choose another name.`);
  if (!existsSync(dirname(path))) throw new Error(`The folder ${dirname(path)} does not exist.`);
  requireExisting(database);
  const packer = await KeyPacker.start(configuration);

  // The first Ctrl-C lets the draft and the snapshot be removed. A second ends the process.
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  const write = (source: Settings['database']) =>
    withDatabase(source, async (opened) => ({
      counts: await writeBackup(opened, path, { signal: stop.signal, more: packer.rows }),
      keys: packer.counts,
    }));
  try {
    return await write(database);
  } catch (error) {
    if (!(error instanceof FolderInUseError && 'embedded' in database)) throw error;
    return withSnapshot(database.embedded, (copy) => write({ embedded: copy }));
  }
}

export async function restore(database: Settings['database'], file: string): Promise<RowCounts> {
  const path = resolve(file);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`There is no file ${path}.`);
  }
  // First, so that a bad file does not even make a data folder.
  await checkBackup(path);
  return withDatabase(database, (target) => restoreBackup(path, target));
}
