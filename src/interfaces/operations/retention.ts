import {
  Injectable,
  Logger,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import { MINUTE, SECOND } from '../../core/common/duration';
import { hasCode, messageOf } from '../../core/common/errors';
import { Settings } from '../../core/options/settings';
import { type History, HousekeepingRepository } from './housekeeping.repository';

const INTERVAL = 5 * MINUTE;

/** Deletes what is past its retention. Every replica may do so at once. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('McpRetention');
  private timer?: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly repository: HousekeepingRepository,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const { callRetention, auditRetention = Infinity } = this.settings;
    const interval = Math.max(SECOND, Math.min(INTERVAL, callRetention, auditRetention));
    const run = async () => {
      await this.sweep().catch((error: unknown) => {
        if (!hasCode(error, 'unavailable'))
          this.logger.error(`Clean-up failed: ${messageOf(error)}`);
      });
      if (!this.stopped) this.timer?.refresh();
    };
    this.timer = setTimeout(() => void run(), interval).unref();
  }

  onModuleDestroy(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async sweep(): Promise<void> {
    const { callRetention, auditRetention } = this.settings;
    await this.expire('calls', callRetention);
    await this.expire('approvals', callRetention);
    if (auditRetention !== undefined) await this.expire('audit', auditRetention);
    await this.repeat(() => this.repository.deleteUnusedToolLists());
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
