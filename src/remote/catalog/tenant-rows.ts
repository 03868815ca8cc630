import { setTimeout as sleep } from 'node:timers/promises';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { SECOND } from '../../core/common/duration';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { Server, listedAs } from '../../registry/servers/server.entity';
import { CatalogBuilder, CatalogRows } from './catalog-builder';

/** How long after a connector appears a request waits for its first listing. */
const FIRST_LISTING_WAIT = 2 * SECOND;
const POLL_INTERVAL = 15;

/**
 * Reads all that a tenant's catalogs are planned from. A connector can appear with the very request
 * that asks for its tools, so that request waits a moment for them. No listing begins before
 * `startedAt`, when the application has started.
 */
export async function readTenantRows(
  tenantId: string,
  directory: ServerDirectory,
  builder: CatalogBuilder,
  startedAt: number,
): Promise<CatalogRows> {
  const servers = await directory.list(tenantId);
  const deadline = Date.now() + FIRST_LISTING_WAIT;
  for (;;) {
    const rows = await builder.readRows(tenantId, servers);
    const listings = rows.listings.get(TENANT_OWNER.id);
    const isAwaited = (server: Server) =>
      server.connector !== null &&
      server.definition.enabled &&
      Date.now() <
        Math.min(Math.max(+server.updatedAt, startedAt) + FIRST_LISTING_WAIT, deadline) &&
      listings?.get(listedAs(server).serverId)?.state === 'pending';
    if (!servers.some(isAwaited)) return rows;
    await sleep(POLL_INTERVAL);
  }
}
