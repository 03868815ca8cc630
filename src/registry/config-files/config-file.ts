import { Fields } from './fields';
import type { FileEntry } from './file-entry';
import { parseJsonOrToml, refused } from './file-syntax';
import { readCodex } from './formats/codex';
import { readOpencode, withOpencodeSettings } from './formats/opencode';
import { readRegistry } from './formats/registry';
import { readBareList, readServerLists } from './formats/server-lists';
import { readZed } from './formats/zed';

export const MAX_ENTRIES = 1000;

/** The server entries of a client's config file or of a registry's `server.json`, in order. */
export function readConfigFile(text: string): FileEntry[] {
  const file = new Fields(parseJsonOrToml(text));
  const entries = readRegistry(file) ?? readClientLists(file) ?? readBareList(file);
  if (!entries) {
    throw refused(
      'is in no known format: it has no "mcpServers", "servers", "mcp", "mcp_servers" or ' +
        '"context_servers" object of servers, and is not the server.json of a registry',
    );
  }
  if (entries.length > MAX_ENTRIES) throw refused(`must have at most ${MAX_ENTRIES} servers`);
  return withOpencodeSettings(entries, file);
}

/** A file that several clients share may have the list of each. */
function readClientLists(file: Fields): FileEntry[] | undefined {
  const lists = [readServerLists, readOpencode, readCodex, readZed].map((read) => read(file));
  return lists.some(Boolean) ? lists.flatMap((list) => list ?? []) : undefined;
}
