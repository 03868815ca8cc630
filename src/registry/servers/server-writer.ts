import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, limitExceeded } from '../../core/common/errors';
import type { Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from './mcp-server.repository';
import { describeChange } from './server-changes';
import { ServerHooks } from './server-hooks';
import type { Server } from './server.entity';

/** Changes one server in one transaction, with its audit entry and an event for the other replicas. */
@Injectable()
export class ServerWriter {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly hooks: ServerHooks,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  /** `change` returns the new row, undefined to delete it, or its argument to leave it. */
  write<After extends Server | undefined>(
    { tenantId, userId }: McpCaller,
    name: string,
    change: (stored?: Server) => After,
  ): Promise<After> {
    return this.repository.inTurn(tenantId, async (tx) => {
      const before = await this.repository.find(tenantId, name, tx);
      const after = change(before);
      const server = after ?? before;
      if (!server || after === before) return after;

      if (after) await (before ? this.repository.update(tx, after) : this.create(tx, after));
      await this.hooks.runWriteSteps(tx, before, after);
      if (!after) await this.repository.delete(tx, server);

      const action = `server.${before ? (after ? 'updated' : 'deleted') : 'created'}`;
      const details = describeChange(before, after);
      await this.audit.record(tx, { tenantId, userId, action, target: name, details });
      const connectionId = after?.definition.enabled ? after.connectionId : null;
      await this.feed.publish(tx, [
        'server.changed',
        { tenantId, serverId: server.id, server: name, connectionId },
      ]);
      return after;
    });
  }

  private async create(tx: Transaction, server: Server): Promise<void> {
    const { count, overlapping } = await this.repository.neighbours(
      tx,
      server.tenantId,
      server.name,
    );
    if (overlapping) {
      throw new McpCatalogError(
        'conflict',
        `The tools of "${server.name}" could not be told from those of "${overlapping}", since ` +
          'one name starts with the other and an underscore. Choose another name.',
      );
    }
    if (count >= this.settings.maxServersPerTenant) {
      throw limitExceeded(
        `This tenant already has ${count} servers. Delete one, or raise maxServersPerTenant.`,
        60,
      );
    }
    await this.repository.insert(tx, server);
  }
}
