import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { Database } from '../database';
import { syncFolder } from '../durable-files';
import {
  type Contents,
  type MoreRows,
  type RowCounts,
  readContents,
  writeContents,
} from '../table-rows';
import { decodeBackup, encodeBackup } from './backup-format';

/** The file appears whole or not at all, and only its owner may read it. */
export async function writeBackup(
  source: Database,
  path: string,
  { signal, more }: { signal?: AbortSignal; more?: MoreRows } = {},
): Promise<RowCounts> {
  const draft = `${path}.${randomBytes(4).toString('hex')}.partial`;
  try {
    const write = async ({ schemaVersion, batches }: Contents) => {
      const written: RowCounts = {};
      const lines = encodeBackup({ schemaVersion, batches: counted(batches, written) });
      const file = createWriteStream(draft, { mode: 0o600, flush: true });
      await pipeline(Readable.from(lines, { objectMode: false }), createGzip(), file, { signal });
      return written;
    };
    const counts = await readContents(source, write, more);
    await rename(draft, path);
    await syncFolder(dirname(path));
    return counts;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Reads the whole file, and throws if it could not be restored. */
export function checkBackup(path: string): Promise<void> {
  return readBackup(path, async ({ batches }) => {
    for await (const _ of batches);
  });
}

/** Fills an empty database, all or nothing, and brings it to the current schema. */
export function restoreBackup(path: string, target: Database): Promise<RowCounts> {
  return writeContents(target, (write) => readBackup(path, write));
}

async function readBackup<Result>(path: string, use: (contents: Contents) => Promise<Result>) {
  const bytes = createGunzip();
  // A failure destroys `bytes`, and so reaches whoever reads them.
  pipeline(createReadStream(path), bytes).catch(() => {});
  try {
    return await use(await decodeBackup(bytes));
  } finally {
    bytes.destroy();
  }
}

async function* counted(batches: Contents['batches'], counts: RowCounts): Contents['batches'] {
  for await (const batch of batches) {
    counts[batch.table] = (counts[batch.table] ?? 0) + batch.rows.length;
    yield batch;
  }
}
