import type { MemoryBudget } from '../../core/memory/memory-budget';
import { endpointCredentials } from '../../registry/servers/endpoint-masks';
import type { Server } from '../../registry/servers/server.entity';
import type { ListSize } from './tool-list';

/** The stored lists that one server's tools come from. */
export interface ToolSource {
  server: Server;
  listed: ListSize;
  pinned?: ListSize;
}

/** What a catalog takes of the heap, in bytes. */
export class CatalogSize {
  /** By hash, the lists that it shares with any other catalog that has them. */
  readonly lists = new Map<string, number>();
  own = 0;
  total = 0;

  /** Adds a server unless that would take the total past the limit. Returns whether it did. */
  add({ server, listed, pinned }: ToolSource, limit = Infinity): boolean {
    // Where the endpoint has a token to hide, each server may need its own copy of the list.
    const isCopied = endpointCredentials(server.definition.endpoint).length > 0;
    // A catalog's record of a tool takes about as much as the tool's outline.
    const own = listed.outlineSize + (pinned?.outlineSize ?? 0) + (isCopied ? listed.size : 0);
    const shared = isCopied || this.lists.has(listed.hash) ? 0 : listed.size;
    if (this.total + own + shared > limit) return false;
    if (shared > 0) this.lists.set(listed.hash, shared);
    this.own += own;
    this.total += own + shared;
    return true;
  }
}

/** Half of the memory for all catalogs, so that no tenant can push all the others out of it. */
export function catalogLimit({ catalogBytes }: MemoryBudget): number {
  return Math.floor(catalogBytes / 2);
}

/**
 * The ids of the servers that do not fit in a catalog. The oldest is served first, so that none
 * loses its place to one that was added later.
 */
export function serversPastLimit(servers: ToolSource[], limit: number): Set<string> {
  const size = new CatalogSize();
  const oldestFirst = servers.toSorted(
    ({ server: a }, { server: b }) => +a.createdAt - +b.createdAt || (a.id < b.id ? -1 : 1),
  );
  const past = oldestFirst.filter((lists) => !size.add(lists, limit));
  return new Set(past.map(({ server }) => server.id));
}

export function leftOutWarning({ listed }: ToolSource, limit: number): string {
  return `Its tools are left out: they need ${mebibytes(listed.size + listed.outlineSize)} of memory, and a tenant's catalog is limited to ${mebibytes(limit)} (a share of maxMemoryBytes). Disable or delete other servers, or raise maxMemoryBytes.`;
}

export function mebibytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
