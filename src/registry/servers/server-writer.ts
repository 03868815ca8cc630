import { Injectable } from '@nestjs/common';
import { AuditRepository, type NewAuditEntry } from '../../core/audit/audit.repository';
import { hasCode } from '../../core/common/errors';
import type { Transaction } from '../../core/database/database';
import { type Change, ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from './mcp-server.repository';
import { audienceOf } from './server-access';
import { describeChange } from './server-changes';
import { ServerHooks } from './server-hooks';
import type { Server, ServerKey } from './server.entity';

const MAX_WRITES_TOGETHER = 100;

interface Write {
  userId: string | null;
  key: ServerKey;
  change: (stored?: Server) => Server | undefined;
  /** Set after a transaction that it shared has failed. */
  goesAlone?: boolean;
  resolve(after: Server | undefined): void;
  reject(error: unknown): void;
}

/** The writes that one transaction has taken on, each with what settles it after the commit. */
type Taken = Map<Write, () => void>;

/** One change to a row. `server` is its state afterwards, or its last one if it is deleted. */
interface RowChange {
  userId: string | null;
  server: Server;
  before?: Server;
  after?: Server;
}

/**
 * Changes servers, each in one transaction with its audit entry and an event for the other replicas.
 * A tenant's writes run in the order of their arrival. New servers that are next to each other in
 * that order share a transaction, so that many cost as few round trips as one.
 */
@Injectable()
export class ServerWriter {
  private readonly queues = new Map<string, Write[]>();

  constructor(
    private readonly repository: McpServerRepository,
    private readonly hooks: ServerHooks,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  /**
   * `change` returns the new row, undefined to delete it, or its argument to leave it. It may run more
   * than once. A row with another id takes the place of the stored one. `userId` is who makes the
   * change, and null where it follows from the host's options.
   */
  write<After extends Server | undefined>(
    userId: string | null,
    key: ServerKey,
    change: (stored?: Server) => After,
  ): Promise<After> {
    return new Promise<Server | undefined>((resolve, reject) => {
      const write = { userId, key, change, resolve, reject };
      const queue = this.queues.get(key.tenantId);
      if (queue) queue.push(write);
      else void this.drain(key.tenantId, [write]);
    }) as Promise<After>;
  }

  private async drain(tenantId: string, queue: Write[]): Promise<void> {
    this.queues.set(tenantId, queue);
    for (let first = queue[0]; first; first = queue[0])
      queue.splice(0, await this.writeNext(first, queue));
    this.queues.delete(tenantId);
  }

  /** Runs one transaction, and returns how many of the queue's writes it has settled. */
  private async writeNext(first: Write, queue: Write[]): Promise<number> {
    const taken: Taken = new Map();
    try {
      await this.repository.inTurn(first.key.tenantId, async (tx) => {
        taken.clear();
        const stored = await this.repository.findByKey(first.key, tx);
        if (stored) return this.changeStored(tx, first, stored, taken);
        const writes = queue.slice(0, first.goesAlone ? 1 : MAX_WRITES_TOGETHER);
        return this.createWhileNew(tx, first.key.tenantId, writes, taken);
      });
      for (const settle of taken.values()) settle();
      return taken.size;
    } catch (error) {
      const failed = taken.size > 1 ? [...taken.keys()] : [first];
      // One write's fault must not fail the others. But after an outage they may have been committed.
      if (failed.length > 1 && !hasCode(error, 'unavailable')) {
        for (const write of failed) write.goesAlone = true;
        return 0;
      }
      for (const write of failed) write.reject(error);
      return failed.length;
    }
  }

  private async changeStored(tx: Transaction, write: Write, before: Server, taken: Taken) {
    const { userId } = write;
    const after = write.change(before);
    taken.set(write, () => write.resolve(after));
    if (after === before) return;

    const kept = after?.id === before.id ? after : undefined;
    if (kept) await this.repository.update(tx, kept);
    await this.hooks.runWriteSteps(tx, before, kept);
    if (!kept) await this.repository.delete(tx, before);
    await this.announce(tx, [{ userId, server: kept ?? before, before, after: kept }]);
    if (!after || kept) return;

    const roster = await this.repository.roster(tx, after.tenantId);
    roster.admit(after, this.settings.maxServersPerTenant);
    await this.create(tx, [{ userId, server: after, after }]);
  }

  /** Creates servers in the order of `writes`, and stops at the first one that already exists. A refused write does not fail the others. */
  private async createWhileNew(tx: Transaction, tenantId: string, writes: Write[], taken: Taken) {
    const roster = await this.repository.roster(tx, tenantId);
    const created: RowChange[] = [];
    for (const write of writes) {
      if (taken.size > 0 && roster.has(write.key)) break;
      try {
        const after = write.change(undefined);
        if (after) {
          roster.admit(after, this.settings.maxServersPerTenant);
          created.push({ userId: write.userId, server: after, after });
        }
        taken.set(write, () => write.resolve(after));
      } catch (error) {
        taken.set(write, () => write.reject(error));
      }
    }
    if (created.length > 0) await this.create(tx, created);
  }

  private async create(tx: Transaction, changes: RowChange[]): Promise<void> {
    const servers = changes.map(({ server }) => server);
    await this.repository.insert(tx, servers);
    await this.hooks.runCreateSteps(tx, servers);
    await this.announce(tx, changes);
  }

  private async announce(tx: Transaction, changes: RowChange[]): Promise<void> {
    await this.audit.record(tx, ...changes.map(auditEntryOf));
    await this.feed.publish(tx, ...changes.map(eventOf));
  }
}

function auditEntryOf({ userId, server, before, after }: RowChange): NewAuditEntry {
  const action = `server.${before ? (after ? 'updated' : 'deleted') : 'created'}`;
  const details = describeChange(before, after);
  return { tenantId: server.tenantId, userId, action, target: server.name, details };
}

function eventOf({ server: { tenantId, id, name }, before, after }: RowChange): Change {
  const connectionId = after?.definition.enabled ? after.connectionId : null;
  const audiences = [before, after].flatMap((state) => (state ? [audienceOf(state)] : []));
  const limitedTo = audiences.every((audience) => audience !== null) ? audiences : undefined;
  return [
    'server.changed',
    { tenantId, serverId: id, server: name, connectionId, ...(limitedTo && { limitedTo }) },
  ];
}
