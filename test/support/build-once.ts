import { existsSync } from 'node:fs';
import { readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { vi } from 'vitest';
import { lockFolder } from '../../src/core/database/embedded/folder-lock';

export const BUILDS = resolve('.test-build');
const KEPT_FOR = 30 * 60_000;

/**
 * The folder that `make` fills, shared by all workers and by later runs. `version` must change
 * whenever the result would.
 */
export async function buildOnce(
  name: string,
  version: string,
  make: (folder: string) => Promise<unknown>,
) {
  const versions = join(BUILDS, name);
  const folder = join(versions, version);
  const patience = { timeout: 120_000, interval: 100 };
  const unlock = await vi.waitFor(() => lockFolder(`${versions}.lock`), patience);
  try {
    if (!existsSync(folder)) {
      // Made under another name, so that an interrupted run leaves no half of it.
      const draft = join(versions, 'draft');
      await rm(draft, { recursive: true, force: true });
      await make(draft);
      await rename(draft, folder);
    }
    await utimes(folder, new Date(), new Date());
    await removeUnused(versions);
    return folder;
  } finally {
    await unlock();
  }
}

async function removeUnused(versions: string) {
  for (const path of (await readdir(versions)).map((name) => join(versions, name))) {
    if (Date.now() - (await stat(path)).mtimeMs > KEPT_FOR) await rm(path, { recursive: true });
  }
}
