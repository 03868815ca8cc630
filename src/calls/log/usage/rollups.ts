import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DAY, MINUTE } from '../../../core/common/duration';
import { Settings } from '../../../core/options/settings';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { RollupRepository } from './rollup.repository';

/** A step should take about this many milliseconds, since other queries wait for it on the embedded database. */
const STEP_TIME = 100;
const MAX_QUARTERS_PER_STEP = 128;
/** The first run goes no further back. Older calls are read from the log. */
const LONGEST_HISTORY = 3 * 366 * DAY;

/** Sums up the call log in the background. Its first run also covers the calls that are already there. */
@Injectable()
export class Rollups implements OnApplicationBootstrap, OnModuleDestroy {
  private stopped = false;
  private running?: Promise<void>;

  constructor(
    private readonly repository: RollupRepository,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.start({ name: 'usage-rollups', interval: MINUTE, run: () => this.catchUp() });
  }

  onModuleDestroy(): void {
    this.stopped = true;
  }

  /** Resolves once there is nothing left to sum up, or another replica is at it. */
  catchUp(): Promise<void> {
    return (this.running ??= this.run().finally(() => (this.running = undefined)));
  }

  private async run(): Promise<void> {
    const oldest = Date.now() - Math.min(this.settings.callRetention, LONGEST_HISTORY);
    for (let count = 1; !this.stopped;) {
      const began = performance.now();
      if (await this.repository.rollUp(count)) {
        const isQuick = performance.now() - began < STEP_TIME;
        count = isQuick ? Math.min(count * 2, MAX_QUARTERS_PER_STEP) : Math.ceil(count / 2);
      } else if (!(await this.repository.extend(oldest))) return;
    }
  }
}
