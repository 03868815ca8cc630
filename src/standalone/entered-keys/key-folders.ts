import { readFile, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { isObject } from '../../core/common/json/json';
import { ignoreMissing } from '../../core/database/durable-files';
import type { Settings } from '../../core/options/settings';

/** The `secretStore` of a server on the embedded database, unless another is configured. */
export function defaultKeyFolder(dataDir: string): string {
  return resolve(dataDir, 'entered-keys');
}

/** The folder that a `secretStore` option names, if it names one. */
export function folderOf(store: Settings['secretStore']): string | undefined {
  return isObject(store) && 'folder' in store ? resolve(String(store.folder)) : undefined;
}

/** Adds the values in these folders to `values`, each under its `storageName`. */
export async function readKeyFolders(
  folders: string[],
  values = new Map<string, string>(),
): Promise<Map<string, string>> {
  // A folder exists only once a key has been entered, and a running server may remove a value at
  // any moment.
  for (const folder of folders) {
    for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
      if (values.has(name) || !/^[\da-f]{64}$/.test(name)) continue;
      const value = await readFile(join(folder, name), 'utf8').catch(ignoreMissing);
      if (value !== undefined) values.set(name, value);
    }
  }
  return values;
}
