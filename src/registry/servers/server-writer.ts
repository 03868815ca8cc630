import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import { McpCatalogError, limitExceeded } from '../../core/common/errors';
import type { Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from './mcp-server.repository';
import { audienceOf } from './server-access';
import { describeChange } from './server-changes';
import { ServerHooks } from './server-hooks';
import { type Server, ServerKey, isPersonal } from './server.entity';

const MAX_SERVERS_PER_USER = 50;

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

  /**
   * `change` returns the new row, undefined to delete it, or its argument to leave it. A row with
   * another id takes the place of the stored one. `userId` is who makes the change, and null where it
   * follows from the host's options.
   */
  write<After extends Server | undefined>(
    userId: string | null,
    key: ServerKey,
    change: (stored?: Server) => After,
  ): Promise<After> {
    return this.repository.inTurn(key.tenantId, async (tx) => {
      const before = await this.repository.findByKey(key, tx);
      const after = change(before);
      const isReplaced = before && after && before.id !== after.id;
      if (isReplaced) await this.apply(tx, userId, before, undefined);
      await this.apply(tx, userId, isReplaced ? undefined : before, after);
      return after;
    });
  }

  private async apply(
    tx: Transaction,
    userId: string | null,
    before: Server | undefined,
    after: Server | undefined,
  ): Promise<void> {
    const server = after ?? before;
    if (!server || after === before) return;
    const { tenantId, name } = server;

    if (after) await (before ? this.repository.update(tx, after) : this.create(tx, after));
    await this.hooks.runWriteSteps(tx, before, after);
    if (!after) await this.repository.delete(tx, server);

    const action = `server.${before ? (after ? 'updated' : 'deleted') : 'created'}`;
    const details = describeChange(before, after);
    await this.audit.record(tx, { tenantId, userId, action, target: name, details });
    const connectionId = after?.definition.enabled ? after.connectionId : null;
    const audiences = [before, after].flatMap((state) => (state ? [audienceOf(state)] : []));
    const limitedTo = audiences.every((audience) => audience !== null) ? audiences : undefined;
    await this.feed.publish(tx, [
      'server.changed',
      {
        tenantId,
        serverId: server.id,
        server: name,
        connectionId,
        ...(limitedTo && { limitedTo }),
      },
    ]);
  }

  private async create(tx: Transaction, server: Server): Promise<void> {
    if (!server.connector) await this.requireRoom(tx, server);
    await this.repository.insert(tx, server);
  }

  private async requireRoom(tx: Transaction, server: Server): Promise<void> {
    const { count, personal, overlapping } = await this.repository.neighbours(tx, server);
    if (overlapping) throw nameClash(server.name, overlapping);
    const [used, kind] = isPersonal(server) ? [personal, 'personal servers'] : [count, 'servers'];
    if (used >= this.settings.maxServersPerTenant) {
      throw limitExceeded(
        `This tenant already has ${used} ${kind}. Delete one, or raise maxServersPerTenant.`,
        60,
      );
    }
    if (isPersonal(server) && count >= MAX_SERVERS_PER_USER) {
      throw limitExceeded(`You already have ${count} personal servers. Delete one first.`, 60);
    }
  }
}

export function nameClash(name: string, other: string): McpCatalogError {
  return new McpCatalogError(
    'conflict',
    `The tools of "${name}" could not be told from those of "${other}", since ` +
      'one name starts with the other and an underscore. Choose another name.',
  );
}
