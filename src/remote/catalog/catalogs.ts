import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { TENANT_OWNER, userOwner } from '../../core/common/credential-owner';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { isPerUser } from '../../registry/servers/server-definition';
import { Catalog } from './catalog';
import { CatalogBuilder } from './catalog-builder';
import { CodeTools } from './code-tools';

const MAX_CACHED_USERS_PER_TENANT = 200;

/** Each active tenant's catalog: loaded on first use, and again after a change on any replica. */
@Injectable()
export class Catalogs {
  private readonly tenants: TenantCache<(userId: string) => Catalog>;

  constructor(
    private readonly servers: McpServerRepository,
    private readonly builder: CatalogBuilder,
    private readonly codeTools: CodeTools,
    events: EventBus,
  ) {
    this.tenants = new TenantCache(
      events,
      ['server.changed', 'tools.changed', 'state.changed', 'grant.changed'],
      (tenantId) => this.load(tenantId),
    );
  }

  /** The user's whole catalog. It checks no role, and ignores the caller's toolset. */
  async of({ tenantId, userId }: Pick<McpCaller, 'tenantId' | 'userId'>): Promise<Catalog> {
    return (await this.tenants.get(tenantId))(userId);
  }

  private async load(tenantId: string): Promise<(userId: string) => Catalog> {
    const rows = await this.builder.readRows(tenantId, await this.servers.list(tenantId));
    const shared = rows.servers.map((server) => this.builder.build(rows, server, TENANT_OWNER));
    const common = new Catalog(shared, this.codeTools.byName.values());

    // Only a user who has signed in to a per-user server sees anything different.
    let personal: LRUCache<string, Catalog> | undefined;
    return (userId) => {
      if (!rows.listings.has(userId)) return common;
      personal ??= new LRUCache({ max: MAX_CACHED_USERS_PER_TENANT });
      let catalog = personal.get(userId);
      if (!catalog) {
        const servers = shared.map((entry) =>
          isPerUser(entry.server.definition)
            ? this.builder.build(rows, entry.server, userOwner(userId))
            : entry,
        );
        personal.set(userId, (catalog = new Catalog(servers, this.codeTools.byName.values())));
      }
      return catalog;
    };
  }
}
