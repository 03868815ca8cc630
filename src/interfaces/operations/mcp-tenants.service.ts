import { Injectable } from '@nestjs/common';
import { CallLog } from '../../calls/log/call-log';
import { RollupRepository } from '../../calls/log/usage/rollup.repository';
import type { McpCaller } from '../../core/common/caller';
import { ChangeFeed } from '../../core/events/change-feed';
import { requireRole } from '../../core/tenancy/roles';
import { ServerEditor } from '../../registry/editing/server-editor';
import { FeedOrderRepository } from '../feed/feed-order.repository';
import { HousekeepingRepository } from './housekeeping.repository';

/** Operations on a tenant as a whole. */
@Injectable()
export class McpTenantsService {
  constructor(
    private readonly servers: ServerEditor,
    private readonly repository: HousekeepingRepository,
    private readonly log: CallLog,
    private readonly changes: ChangeFeed,
    private readonly feedOrder: FeedOrderRepository,
    private readonly rollups: RollupRepository,
  ) {}

  /**
   * Deletes everything stored for the caller's tenant, and is safe to repeat. It has no route,
   * since it erases the audit trail too.
   */
  async remove(caller: McpCaller): Promise<void> {
    requireRole(caller, 'admin');
    const { tenantId } = caller;
    // The servers go first, so that their sessions are closed, their OAuth grants are revoked at the
    // issuer, and their entered keys leave the secret store.
    await this.servers.removeAll(caller);
    await this.log.flush();
    // The calls come first, since one that ends while its row is there writes to other tables too.
    while (await this.repository.deleteOfTenant('calls', tenantId));
    await this.rollups.forget(tenantId);
    // Otherwise a row could move from the feed's backlog into a table that is already emptied.
    await this.feedOrder.catchUp();
    for (const table of await this.repository.tenantTables()) {
      while (await this.repository.deleteOfTenant(table, tenantId));
    }
    await this.changes.broadcast(['tenant.removed', { tenantId }]);
  }
}
