import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder, syncFolder } from '../core/database/durable-files';

export const KEY_FILE = 'encryption.key';

/** The encryption keys in a data folder, one a line. None if the file does not exist. */
export async function readKeyFile(folder: string): Promise<string[]> {
  const path = join(folder, KEY_FILE);
  if (!existsSync(path)) return [];
  const keys = (await readFile(path, 'utf8')).trim().split(/\s+/);
  if (keys.every((key) => Buffer.from(key, 'base64').length === 32)) return keys;
  throw new Error(`${path} must hold one key a line, each 32 bytes in base64.`);
}

/** Never replaces a key, and never leaves half of one, even when several processes start together. */
export async function ensureKeyFile(folder: string): Promise<void> {
  const path = join(folder, KEY_FILE);
  if (existsSync(path)) return;
  await makePrivateFolder(folder);
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, `${randomBytes(32).toString('base64')}\n`, { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(folder);
}
