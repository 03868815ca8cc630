import { mkdir, open, readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

const SYNCS_AT_ONCE = 32;

/** Makes the names in a folder survive a power cut. Syncing a new file does not save its name. */
export async function syncFolder(folder: string): Promise<void> {
  // Windows cannot sync a folder, and journals names by itself.
  if (process.platform === 'win32') return;
  await sync(folder, 'r').catch((error: NodeJS.ErrnoException) => {
    // Some file systems cannot either, and a parent folder may be closed to us.
    if (!['EINVAL', 'EBADF', 'EACCES'].includes(error.code ?? '')) throw error;
  });
}

/** Syncs a folder and all that is in it. */
export async function syncTree(folder: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (let start = 0; start < entries.length; start += SYNCS_AT_ONCE) {
    const syncs = entries.slice(start, start + SYNCS_AT_ONCE).map((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? syncTree(path) : sync(path, 'r+');
    });
    await Promise.all(syncs);
  }
  await syncFolder(folder);
}

/** Makes a folder that only its owner may enter, and any missing parents, to survive a power cut. */
export async function makePrivateFolder(path: string): Promise<void> {
  const folder = resolve(path);
  const firstMade = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!firstMade) return;
  for (let made = folder; made.length >= firstMade.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

/** For `catch`: a file or folder that does not exist gives undefined, and any other error is thrown. */
export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

async function sync(path: string, flags: string): Promise<void> {
  const file = await open(path, flags);
  await file.sync().finally(() => file.close());
}
