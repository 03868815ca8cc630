import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import AsyncLock from 'async-lock';
import type { McpCaller } from '../../core/common/caller';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { CACHE_SHARES } from '../../core/memory/cache-shares';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { audienceOf, mayUse, withoutClashes } from '../../registry/servers/server-access';
import { Server, isPersonal } from '../../registry/servers/server.entity';
import { Catalog } from './catalog';
import { CatalogBuilder, type CatalogRows, type ServerPlan } from './catalog-builder';
import { type CachedCatalog, CatalogCache } from './catalog-cache';
import { CatalogSize, catalogLimit } from './catalog-limit';
import type { CatalogServer } from './catalog-tool';
import { CodeTools } from './code-tools';
import { SearchIndexes } from './search/search-indexes';
import { readTenantRows } from './tenant-rows';
import { WeakValues } from './weak-values';

const MAX_CACHED_CATALOGS_PER_TENANT = 200;
/** What a catalog takes for each server, in bytes, even for one whose tools it shares. */
const SERVER_SIZE = 100;
/** The same for each of those tools. */
const TOOL_SIZE = 48;

interface LoadedCatalog extends CachedCatalog {
  catalog: Catalog;
}

interface TenantCatalogs {
  rows: CatalogRows;
  /** The servers that are not for everyone: personal ones, and those with `access`. */
  limited: Server[];
  /** Users who may use the same servers, with the same credentials, share a catalog. */
  loaded: Map<string, LoadedCatalog>;
  /** The servers that are the same for every user, so that their catalogs share them. */
  shared: WeakValues<CatalogServer>;
  isOutdated?: boolean;
}

/** Each active tenant's catalog: loaded on first use, and again after a change on any replica. */
@Injectable()
export class Catalogs implements OnApplicationBootstrap {
  private startedAt = 0;
  private readonly tenants: TenantCache<TenantCatalogs>;
  private readonly cache: CatalogCache;
  private readonly indexes: SearchIndexes;
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    directory: ServerDirectory,
    private readonly builder: CatalogBuilder,
    private readonly codeTools: CodeTools,
    private readonly memory: MemoryBudget,
    events: EventBus,
  ) {
    this.cache = new CatalogCache(memory.catalogBytes);
    this.indexes = new SearchIndexes(memory.cacheBytes * CACHE_SHARES.searchIndexes);
    this.tenants = new TenantCache<TenantCatalogs>(
      events,
      ['server.changed', 'tools.changed', 'state.changed', 'grant.changed'],
      async (tenantId) => {
        const rows = await readTenantRows(tenantId, directory, builder, this.startedAt);
        const limited = rows.servers.filter((server) => audienceOf(server) !== null);
        return { rows, limited, loaded: new Map(), shared: new WeakValues() };
      },
      (tenant) => {
        tenant.isOutdated = true;
        for (const loaded of tenant.loaded.values()) this.cache.drop(loaded);
      },
    );
  }

  onApplicationBootstrap(): void {
    this.startedAt = Date.now();
  }

  /** All that the caller may use. It checks no role, and ignores the caller's toolset. */
  of(caller: Pick<McpCaller, 'tenantId' | 'userId' | 'groups'>): Promise<Catalog> {
    return this.view(caller, (server) => mayUse(caller, server));
  }

  /** The catalog that a user would have if no server had `access`. Never show it to that user. */
  ignoringAccess(user: Pick<McpCaller, 'tenantId' | 'userId'>): Promise<Catalog> {
    return this.view(user, (server) => !isPersonal(server) || mayUse(user, server));
  }

  /** The same without the user's personal servers. */
  withoutPersonal(user: Pick<McpCaller, 'tenantId' | 'userId'>): Promise<Catalog> {
    return this.view(user, (server) => !isPersonal(server));
  }

  private async view(
    { tenantId, userId }: Pick<McpCaller, 'tenantId' | 'userId'>,
    includes: (server: Server) => boolean,
  ): Promise<Catalog> {
    const tenant = await this.tenants.get(tenantId);
    const viewer = tenant.rows.listings.has(userId) ? userId : TENANT_OWNER.id;
    // The key is the viewer and the limited servers in view. NUL separates them, as no id has one.
    let key = viewer;
    tenant.limited.forEach((server, index) => includes(server) && (key += `\0${index}`));
    const loaded = tenant.loaded.get(key);
    if (loaded) {
      this.cache.noteUse(loaded);
      return loaded.catalog;
    }
    // One at a time, so that a tenant has only one catalog under way however fast it changes.
    return this.locks.acquire(tenantId, async () => {
      return (tenant.loaded.get(key) ?? (await this.load(tenant, { key, viewer, includes })))
        .catalog;
    });
  }

  private async load(
    tenant: TenantCatalogs,
    {
      key,
      viewer,
      includes,
    }: { key: string; viewer: string; includes: (server: Server) => boolean },
  ): Promise<LoadedCatalog> {
    const rows = { ...tenant.rows, servers: withoutClashes(tenant.rows.servers.filter(includes)) };
    const plans = await this.builder.plan(rows, viewer);
    const servers = await this.builder.build(tenant.rows.tenantId, plans, tenant.shared);
    const catalog = new Catalog(servers, this.codeTools.byName.values(), this.indexes);
    const size = sizeOf(plans, catalog);
    const loaded = { catalog, size, onDrop: () => tenant.loaded.delete(key) };
    // Requests that began before a change still share this one, and it goes when they end.
    tenant.loaded.set(key, loaded);
    if (tenant.isOutdated) return loaded;
    this.makeRoomInTenant(tenant, loaded);
    this.cache.add(loaded);
    return loaded;
  }

  /** A tenant's users together keep no more in memory than one catalog may take. */
  private makeRoomInTenant({ loaded }: TenantCatalogs, newest: LoadedCatalog): void {
    const lists = new Set<string>();
    let total = 0;
    for (const [index, other] of [...loaded.values()].reverse().entries()) {
      total += other.size.own;
      for (const [hash, size] of other.size.lists) {
        if (!lists.has(hash)) total += size;
        lists.add(hash);
      }
      const fits = total <= catalogLimit(this.memory) && index < MAX_CACHED_CATALOGS_PER_TENANT;
      if (!fits && other !== newest) this.cache.drop(other);
    }
  }
}

function sizeOf(plans: ServerPlan[], catalog: Catalog): CatalogSize {
  const size = new CatalogSize();
  for (const { source } of plans) if (source) size.add(source);
  size.own += plans.length * SERVER_SIZE + catalog.tools.length * TOOL_SIZE;
  return size;
}
