import { Injectable } from '@nestjs/common';
import AsyncLock from 'async-lock';
import type { McpCaller } from '../../core/common/caller';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { CACHE_SHARES } from '../../core/memory/cache-shares';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { Catalog } from './catalog';
import { CatalogBuilder, type CatalogRows, type ServerPlan } from './catalog-builder';
import { type CachedCatalog, CatalogCache } from './catalog-cache';
import { CatalogSize, catalogLimit } from './catalog-limit';
import type { CatalogServer } from './catalog-tool';
import { CodeTools } from './code-tools';
import { SearchIndexes } from './search/search-indexes';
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
  /** By user id. Those who have signed in to no per-user server share the tenant's own. */
  loaded: Map<string, LoadedCatalog>;
  /** The servers that are the same for every user, so that their catalogs share them. */
  shared: WeakValues<CatalogServer>;
  isOutdated?: boolean;
}

/** Each active tenant's catalog: loaded on first use, and again after a change on any replica. */
@Injectable()
export class Catalogs {
  private readonly tenants: TenantCache<TenantCatalogs>;
  private readonly cache: CatalogCache;
  private readonly indexes: SearchIndexes;
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    servers: McpServerRepository,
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
      async (tenantId) => ({
        rows: await builder.readRows(tenantId, await servers.list(tenantId)),
        loaded: new Map(),
        shared: new WeakValues(),
      }),
      (tenant) => {
        tenant.isOutdated = true;
        for (const loaded of tenant.loaded.values()) this.cache.drop(loaded);
      },
    );
  }

  /** The user's whole catalog. It checks no role, and ignores the caller's toolset. */
  async of({ tenantId, userId }: Pick<McpCaller, 'tenantId' | 'userId'>): Promise<Catalog> {
    const tenant = await this.tenants.get(tenantId);
    const viewer = tenant.rows.listings.has(userId) ? userId : TENANT_OWNER.id;
    const loaded = tenant.loaded.get(viewer);
    if (loaded) {
      this.cache.noteUse(loaded);
      return loaded.catalog;
    }
    // One at a time, so that a tenant has only one catalog under way however fast it changes.
    return this.locks.acquire(tenantId, async () => {
      return (tenant.loaded.get(viewer) ?? (await this.load(tenant, viewer))).catalog;
    });
  }

  private async load(tenant: TenantCatalogs, viewer: string): Promise<LoadedCatalog> {
    const plans = await this.builder.plan(tenant.rows, viewer);
    const servers = await this.builder.build(tenant.rows.tenantId, plans, tenant.shared);
    const catalog = new Catalog(servers, this.codeTools.byName.values(), this.indexes);
    const size = sizeOf(plans, catalog);
    const loaded = { catalog, size, onDrop: () => tenant.loaded.delete(viewer) };
    // Requests that began before a change still share this one, and it goes when they end.
    tenant.loaded.set(viewer, loaded);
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
