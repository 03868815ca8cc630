import { existsSync } from 'node:fs';
import { readFile, rename, rm, statfs } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { syncFolder, syncTree } from '../durable-files';
import { startEngine, stopEngine } from './engine';

/** The PostgreSQL in PGlite. A cluster opens only in the major version that made it. */
const MAJOR_VERSION = '19';

/** Room for recovery to write what it replays, and for a new 16 MiB segment of the log. */
export const ROOM_TO_RUN = 32 * 2 ** 20;

/** Where PostgreSQL's own files are in a data folder. */
export function clusterIn(folder: string): string {
  return resolve(folder, 'postgres');
}

export async function freeBytes(folder: string): Promise<number> {
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize;
}

/** Makes the cluster if there is none, and otherwise checks that this engine can open it. */
export function prepareCluster(cluster: string): Promise<void> {
  return existsSync(cluster) ? checkVersion(cluster) : createCluster(cluster);
}

/**
 * The folder is made under a temporary name, synced and only then renamed, so that a crash or a
 * power cut during the first start leaves no half-made database.
 */
async function createCluster(cluster: string): Promise<void> {
  const draft = `${cluster}.new`;
  const removeDraft = () => rm(draft, { recursive: true, force: true });
  await removeDraft();
  try {
    await stopEngine((await startEngine(draft, true)).engine);
    await syncTree(draft);
    await rename(draft, cluster);
  } finally {
    await removeDraft();
  }
  await syncFolder(dirname(cluster));
}

export async function checkVersion(cluster: string): Promise<void> {
  const path = join(cluster, 'PG_VERSION');
  const version = existsSync(path) ? (await readFile(path, 'utf8')).trim() : '';
  if (version === MAJOR_VERSION) return;
  if (!/^\d+(\.\d+)?$/.test(version)) {
    // Without that file, PGlite would make a new cluster on top of what is there.
    throw new Error(
      `${cluster} is not a whole database: its file PG_VERSION is missing or damaged. Move the ` +
        'folder away, and then start afresh or run `mcp-catalog restore FILE`.',
    );
  }
  throw new Error(
    `The embedded database in ${dirname(cluster)} was made by PostgreSQL ${version}, and this ` +
      `nestjs-mcp-catalog has PostgreSQL ${MAJOR_VERSION}. Run \`mcp-catalog backup FILE\` with ` +
      'the release that made it, and then `mcp-catalog restore FILE` with this one, into a new ' +
      'data folder.',
  );
}
