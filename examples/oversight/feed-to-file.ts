import { open, readFile, rename, writeFile } from 'node:fs/promises';
import type { McpFeedService } from 'nestjs-mcp-catalog';

/** Appends what is new in the feed of all tenants to a file of JSON lines. Call it on a timer, from one process. */
export async function shipFeed(feed: McpFeedService, path: string): Promise<void> {
  const statePath = `${path}.state`;
  let state = await readState(statePath);
  const file = await open(path, 'a');
  try {
    // Lines that a crash left after the saved cursor are about to be read again.
    await file.truncate(state.bytes);
    for (;;) {
      const { items, nextCursor } = await feed.readAll({ after: state.cursor, limit: 1000 });
      if (items.length === 0) return;
      const lines = items.map((item) => `${JSON.stringify(item)}\n`).join('');
      await file.appendFile(lines);
      await file.sync();
      state = { cursor: nextCursor, bytes: state.bytes + Buffer.byteLength(lines) };
      await writeFile(`${statePath}.new`, JSON.stringify(state), { flush: true });
      await rename(`${statePath}.new`, statePath);
    }
  } finally {
    await file.close();
  }
}

async function readState(path: string): Promise<{ cursor?: string; bytes: number }> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return { bytes: 0 };
    throw error;
  }
}
