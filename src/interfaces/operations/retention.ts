import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { rowCutoff } from '../../calls/log/partitions/partition-plan';
import {
  PARTITIONED_TABLES,
  PartitionRepository,
  type PartitionedTable,
} from '../../calls/log/partitions/partition.repository';
import { RollupRepository } from '../../calls/log/usage/rollup.repository';
import { MINUTE, SECOND } from '../../core/common/duration';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { FeedOrderRepository } from '../feed/feed-order.repository';
import { type History, HousekeepingRepository } from './housekeeping.repository';

const INTERVAL = 5 * MINUTE;
/** Shorter, since the embedded database's log is cut back only by a sweep. */
const EMBEDDED_INTERVAL = MINUTE;

/** Deletes what is past its retention, and keeps partitions ready for new calls. Every replica may do so at once. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private stopTask?: () => void;
  private stopped = false;

  constructor(
    private readonly repository: HousekeepingRepository,
    private readonly feedOrder: FeedOrderRepository,
    private readonly partitions: PartitionRepository,
    private readonly rollups: RollupRepository,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { callRetention, auditRetention = Infinity, payloadRetention, database } = this.settings;
    const longest = 'embedded' in database ? EMBEDDED_INTERVAL : INTERVAL;
    const interval = Math.max(
      SECOND,
      Math.min(longest, callRetention, payloadRetention, auditRetention),
    );
    this.stopTask = this.tasks.start({ name: 'retention', interval, run: () => this.sweep() });
    // After a long stop, there may be no partition for the calls that come before the first sweep.
    const last = (await this.partitions.list('calls')).at(-1);
    if (!last || last.to < Date.now() + 2 * INTERVAL) await this.addPartitions();
  }

  onModuleDestroy(): void {
    this.stopped = true;
    this.stopTask?.();
  }

  async sweep(): Promise<void> {
    const { callRetention, auditRetention } = this.settings;
    await this.addPartitions();
    await this.repeat(() => this.feedOrder.markExpiredApprovals());
    await this.feedOrder.catchUp();
    await this.repeat(() => this.feedOrder.deleteBefore(Date.now() - callRetention));
    const now = Date.now();
    await this.rollups.uncoverBefore(now - callRetention);
    await this.expirePartitioned('call_payloads', now);
    await this.expirePartitioned('calls', now);
    await this.repeat(() => this.repository.deleteRollupsBefore(now - callRetention));
    await this.expire('approvals', callRetention);
    if (auditRetention !== undefined) await this.expire('audit', auditRetention);
    await this.repeat(() => this.repository.deleteUnusedToolLists());
    await this.repeat(() => this.repository.deleteEndedQuotaUse());
    if (!this.stopped) await this.repository.reclaimSpace();
  }

  private retentionOf(table: PartitionedTable): number {
    const { callRetention, payloadRetention } = this.settings;
    return table === 'calls' ? callRetention : Math.min(payloadRetention, callRetention);
  }

  private async addPartitions(): Promise<void> {
    for (const table of PARTITIONED_TABLES)
      await this.partitions.addAhead(table, this.retentionOf(table));
  }

  private async expirePartitioned(table: PartitionedTable, now: number): Promise<void> {
    const retention = this.retentionOf(table);
    await this.partitions.dropBefore(table, now - retention);
    const to = rowCutoff(await this.partitions.list(table), retention, now);
    for (const tenantId of await this.partitions.tenantsIn(table, { from: 0, to })) {
      await this.repeat(() => this.repository.deleteBefore(table, tenantId, to));
    }
  }

  private async expire(table: History, retention: number): Promise<void> {
    const time = Date.now() - retention;
    for (const tenantId of await this.repository.tenantsWithRowsBefore(table, time)) {
      await this.repeat(() => this.repository.deleteBefore(table, tenantId, time));
    }
  }

  private async repeat(deleteBatch: () => Promise<boolean>): Promise<void> {
    while (!this.stopped && (await deleteBatch()));
  }
}
