import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Groups } from '../../core/common/collections';
import { SECOND } from '../../core/common/duration';
import { McpCatalogError } from '../../core/common/errors';
import { EventBus } from '../../core/events/event-bus';
import { CACHE_SHARES } from '../../core/memory/cache-shares';
import { heldSize } from '../../core/memory/held-size';
import { MemoryBudget } from '../../core/memory/memory-budget';
import type { Server } from '../../registry/servers/server.entity';
import type { Connection, UserTarget } from '../connections/connection';
import { ConnectionPool } from '../connections/pool/connection-pool';
import { type ListedItems, checkItems } from './listed-items';

const LIFETIME = 30 * SECOND;
/** However many unknown URIs are asked for, they make a server list at most this often. */
const RELIST_INTERVAL = SECOND;
const MAX_CACHED_LISTS = 10_000;

type Kind = keyof ListedItems;
type Items<Of extends Kind> = ReadonlyMap<string, ListedItems[Of]> & {
  isCutShort?: boolean;
  bytes?: number;
};

interface CachedList {
  items: Promise<Items<Kind>>;
  serverId: string;
  connectionId: string;
  askedAt: number;
  /** True if it was asked for because a name or URI was missing from the list before. */
  isRelisting: boolean;
}

/** Each session's resources, templates and prompts, listed on demand and kept briefly. */
@Injectable()
export class ServerLists {
  private readonly lists: LRUCache<string, CachedList>;
  private readonly keysByServer = new Groups<string>();

  constructor(
    private readonly pool: ConnectionPool,
    events: EventBus,
    { cacheBytes }: MemoryBudget,
  ) {
    this.lists = new LRUCache({
      max: MAX_CACHED_LISTS,
      maxSize: Math.floor(cacheBytes * CACHE_SHARES.resourceLists),
      ttl: LIFETIME,
      noDisposeOnSet: true,
      onInsert: ({ serverId }, key) => this.keysByServer.add(serverId, key),
      dispose: ({ serverId }, key) => this.keysByServer.delete(serverId, key),
    });
    const drop = ({ serverId, owner }: { serverId: string; owner: string }, ...kinds: Kind[]) => {
      for (const kind of kinds) this.drop(serverId, prefixOf(serverId, kind, owner));
    };
    events.on('list.changed', (event) => {
      if (event.kind === 'prompts') drop(event, 'prompts');
      if (event.kind === 'resources') drop(event, 'resources', 'resourceTemplates');
    });
    events.on('grant.changed', (event) => drop(event, 'prompts', 'resources', 'resourceTemplates'));
    events.on('server.changed', ({ serverId }) => this.drop(serverId));
    events.on('cache.reset', () => this.lists.clear());
  }

  /**
   * Returns a cached list. One that was fetched before `newerThan` is fetched again, if the rate
   * limit allows.
   */
  get<Of extends Kind>(target: UserTarget, kind: Of, newerThan?: number): Promise<Items<Of>> {
    const { server, owner, caller } = target;
    const connection = this.pool.get(target, caller);
    const key = prefixOf(server.id, kind, owner.id) + (connection.sessionKey ?? '');
    let list = this.lists.get(key);
    if (list?.connectionId !== server.connectionId) {
      list = this.load(key, server, connection, kind, false);
    } else if (newerThan !== undefined && list.askedAt < newerThan) {
      const isTooSoon = list.isRelisting && performance.now() - list.askedAt < RELIST_INTERVAL;
      if (!isTooSoon) list = this.load(key, server, connection, kind, true);
    }
    return list.items as Promise<Items<Of>>;
  }

  /**
   * Looks in the cached lists, and then once in fresh ones, since few servers announce additions.
   */
  async find<Found>(look: (newerThan?: number) => Promise<Found>): Promise<Found> {
    const began = performance.now();
    return (await look()) || look(began);
  }

  private drop(serverId: string, prefix = ''): void {
    for (const key of this.keysByServer.of(serverId)) {
      if (key.startsWith(prefix)) this.lists.delete(key);
    }
  }

  private load(
    key: string,
    server: Server,
    connection: Connection,
    kind: Kind,
    isRelisting: boolean,
  ) {
    const { id: serverId, connectionId } = server;
    const askedAt = performance.now();
    const list: CachedList = {
      serverId,
      connectionId,
      askedAt,
      isRelisting,
      items: this.ask(connection, kind),
    };
    // Caching the promise means that a change during the listing also discards what it read.
    this.lists.set(key, list, { size: 1 });
    const isCurrent = () => this.lists.peek(key) === list;
    list.items.then(
      ({ bytes: size = 1 }) => {
        // A copy, since the cache takes no new size for the value that it already holds.
        if (isCurrent()) this.lists.set(key, { ...list }, { size });
      },
      () => isCurrent() && this.lists.delete(key),
    );
    return list;
  }

  private async ask(connection: Connection, kind: Kind): Promise<Items<Kind>> {
    try {
      const { items, isCutShort, memory } = await connection.list(kind);
      return await memory.keepDuring(async (turns) => {
        const checked = await checkItems(kind, items, turns);
        const layouts = new Set<string>();
        let bytes = 1;
        await turns.each(checked.values(), (item) => (bytes += heldSize(item, layouts)));
        return Object.assign(checked, { isCutShort, bytes });
      });
    } catch (error) {
      // Servers without templates have many ways to refuse the question.
      const isRefusal = error instanceof McpCatalogError && error.details.remote;
      if (kind === 'resourceTemplates' && isRefusal) return new Map();
      throw error;
    }
  }
}

/** What the keys of every user's copy of one list begin with. */
function prefixOf(serverId: string, kind: Kind, owner: string): string {
  return `${serverId} ${kind} ${JSON.stringify(owner)}`;
}
