import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { MINUTE, SECOND } from '../../core/common/duration';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { FeedOrderRepository } from '../feed/feed-order.repository';
import { type History, HousekeepingRepository } from './housekeeping.repository';

const INTERVAL = 5 * MINUTE;
/** Shorter, since the embedded database's log is cut back only by a sweep. */
const EMBEDDED_INTERVAL = MINUTE;

/** Deletes what is past its retention. Every replica may do so at once. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private stopTask?: () => void;
  private stopped = false;

  constructor(
    private readonly repository: HousekeepingRepository,
    private readonly feed: FeedOrderRepository,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  onApplicationBootstrap(): void {
    const { callRetention, auditRetention = Infinity, payloadRetention, database } = this.settings;
    const longest = 'embedded' in database ? EMBEDDED_INTERVAL : INTERVAL;
    const interval = Math.max(
      SECOND,
      Math.min(longest, callRetention, payloadRetention, auditRetention),
    );
    this.stopTask = this.tasks.start({ name: 'retention', interval, run: () => this.sweep() });
  }

  onModuleDestroy(): void {
    this.stopped = true;
    this.stopTask?.();
  }

  private async sweep(): Promise<void> {
    const { callRetention, auditRetention, payloadRetention } = this.settings;
    await this.repeat(() => this.feed.markExpiredApprovals());
    await this.feed.catchUp();
    await this.repeat(() => this.feed.deleteBefore(Date.now() - callRetention));
    await this.expire('call_payloads', Math.min(payloadRetention, callRetention));
    await this.expire('calls', callRetention);
    await this.expire('approvals', callRetention);
    if (auditRetention !== undefined) await this.expire('audit', auditRetention);
    await this.repeat(() => this.repository.deleteUnusedToolLists());
    await this.repeat(() => this.repository.deleteEndedQuotaUse());
    if (!this.stopped) await this.repository.reclaimSpace();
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
