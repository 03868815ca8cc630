import { createWriteStream } from 'node:fs';
import { mkdir, open, readFile, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ignoreMissing } from '../durable-files';
import { ROOM_TO_RUN, clusterIn, freeBytes } from './cluster';
import { FolderInUseError, isLocked, lockFolder } from './folder-lock';

const SNAPSHOT = 'snapshot';
const LOG = 'pg_wal';
const CONTROL_FILE = 'global/pg_control';
const MAX_ATTEMPTS = 5;

/** While this is true the engine puts off checkpoints, each of which would spoil the copy. */
export function isBeingCopied(folder: string): Promise<boolean> {
  return isLocked(join(folder, SNAPSHOT));
}

/**
 * Lends `use` a data folder with the state of one moment, while another process goes on writing to
 * `folder`. Reading through that process would hold its only connection, and so stop its calls.
 */
export async function withSnapshot<Result>(
  folder: string,
  use: (copy: string) => Promise<Result>,
): Promise<Result> {
  const workspace = join(folder, SNAPSHOT);
  const unlock = await lockFolder(workspace).catch((error: unknown) => {
    if (!(error instanceof FolderInUseError)) throw error;
    throw new Error(`Another backup of ${folder} is under way.`);
  });
  try {
    const copy = join(workspace, 'copy');
    await copyRunningCluster(clusterIn(folder), clusterIn(copy));
    return await use(copy);
  } finally {
    await rm(workspace, { recursive: true, force: true }).finally(unlock);
  }
}

/**
 * The tables change while they are copied. The log is copied after them and so has all of those
 * changes, and the engine that opens the copy replays it from the last checkpoint, as after a crash.
 */
async function copyRunningCluster(from: string, to: string): Promise<void> {
  const lastCheckpoint = () => readFile(join(from, CONTROL_FILE));
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    await rm(to, { recursive: true, force: true });
    await requireRoom(from);
    const before = await lastCheckpoint();
    await copyTree(from, to);
    await copyTree(join(from, LOG), join(to, LOG));
    if (before.equals(await lastCheckpoint())) return;
  }
  throw new Error('The database changes too fast to be copied. Try again when it is less busy.');
}

/** A backup must not be what fills the server's disk. */
async function requireRoom(cluster: string): Promise<void> {
  let needed = 2 * ROOM_TO_RUN;
  for (const name of await readdir(cluster, { recursive: true })) {
    needed += (await stat(join(cluster, name)).catch(ignoreMissing))?.size ?? 0;
  }
  if ((await freeBytes(cluster)) >= needed) return;
  throw new Error(
    `A backup of a running database needs ${Math.ceil(needed / 2 ** 20)} MiB free beside ` +
      `${cluster}. Make room, or stop the server first.`,
  );
}

async function copyTree(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true, mode: 0o700 });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    if (entry.name === LOG) continue;
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    const copied = entry.isDirectory() ? copyTree(source, target) : copyLiveFile(source, target);
    // The engine may delete a file at any moment, and then recovery does not need it.
    await copied.catch(ignoreMissing);
  }
}

/** Node's own `copyFile` counts on the size that the file had, which a vacuum may cut meanwhile. */
async function copyLiveFile(from: string, to: string): Promise<void> {
  const file = await open(from);
  await pipeline(file.createReadStream({ highWaterMark: 2 ** 18 }), createWriteStream(to));
}
