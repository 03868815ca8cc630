import { Injectable } from '@nestjs/common';
import { CallLog } from '../../calls/log/call-log';
import type { McpCaller } from '../../core/common/caller';
import { hasCode } from '../../core/common/errors';
import { ChangeFeed } from '../../core/events/change-feed';
import { requireRole } from '../../core/tenancy/roles';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { ServerDefinitions } from '../../registry/servers/server-definitions';
import { HousekeepingRepository } from './housekeeping.repository';

/** Operations on a tenant as a whole. */
@Injectable()
export class McpTenantsService {
  constructor(
    private readonly servers: McpServerRepository,
    private readonly definitions: ServerDefinitions,
    private readonly repository: HousekeepingRepository,
    private readonly log: CallLog,
    private readonly feed: ChangeFeed,
  ) {}

  /**
   * Deletes everything stored for the caller's tenant, and is safe to repeat. It has no route,
   * since it erases the audit trail too.
   */
  async remove(caller: McpCaller): Promise<void> {
    requireRole(caller, 'admin');
    const { tenantId } = caller;
    // Delete the servers one by one first, so that their sessions are closed and their OAuth grants
    // are revoked at the issuer.
    for (const { name } of await this.servers.list(tenantId)) {
      await this.definitions.remove(caller, name).catch((error: unknown) => {
        // Somebody else has just deleted it.
        if (!hasCode(error, 'not_found')) throw error;
      });
    }
    await this.log.flush();
    for (const table of await this.repository.tenantTables()) {
      while (await this.repository.deleteOfTenant(table, tenantId));
    }
    await this.feed.broadcast(['tenant.removed', { tenantId }]);
  }
}
