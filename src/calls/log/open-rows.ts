import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { MINUTE, SECOND } from '../../core/common/duration';
import { firstIdAt, timeOfId } from '../../core/database/history';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import type { CallRow } from './call-row';
import { CallWriter } from './call-writer.entity';
import { CallWriterRepository } from './call-writer.repository';
import { CallRepository } from './call.repository';

const HEARTBEAT_INTERVAL = SECOND;
/** After this long without a heartbeat, a process is taken for dead and its open calls are closed. */
const DEATH = 15 * SECOND;

const LOST = {
  outcome: 'unknown',
  errorCode: 'outcome_unknown',
  errorMessage: 'The process that made this call stopped before it could record the outcome.',
} as const;

/**
 * Tells running calls from those that were lost with their process. While this process has rows without
 * an outcome it keeps a heartbeat in the database, and it closes the rows of processes whose heartbeat has stopped.
 */
@Injectable()
export class OpenRows implements OnApplicationBootstrap {
  /** Replaced whenever no row is open, so that deleting the old heartbeat cannot race with a new call. */
  writerId = randomUUID();
  /** Oldest first. */
  private readonly ids = new Set<string>();
  private renewedAt = -Infinity;
  /**
   * When this process last failed to reach the database. For a while after that it closes no calls,
   * since the same outage may have stopped the heartbeats of processes that are alive.
   */
  private lastFailureAt = -Infinity;

  constructor(
    private readonly writers: CallWriterRepository,
    private readonly calls: CallRepository,
    private readonly tasks: PeriodicTasks,
    private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    // No other process can have the embedded database open.
    if ('embedded' in this.settings.database) await this.close(await this.writers.silentFor(0));
    this.tasks.start({
      name: 'call-heartbeat',
      interval: HEARTBEAT_INTERVAL,
      run: () => this.beat(),
    });
    this.tasks.start({ name: 'lost-calls', interval: DEATH / 3, run: () => this.closeLostCalls() });
  }

  /** Returns the first open call's id if the heartbeat has to be written together with these rows. */
  add(rows: CallRow[]): string | undefined {
    for (const { id } of rows) this.ids.add(id);
    return performance.now() - this.renewedAt > 2 * HEARTBEAT_INTERVAL ? this.firstId() : undefined;
  }

  noteRenewal(): void {
    this.renewedAt = performance.now();
  }

  /** For rows whose outcome is stored, or never will be. */
  remove(rows: CallRow[]): void {
    for (const { id } of rows) this.ids.delete(id);
  }

  private async beat(): Promise<void> {
    const { writerId } = this;
    if (this.ids.size > 0) {
      await this.writers.renew(writerId, this.firstId());
      this.noteRenewal();
    } else if (this.renewedAt > -Infinity) {
      [this.writerId, this.renewedAt] = [randomUUID(), -Infinity];
      await this.writers.remove(writerId);
    }
  }

  /** A lower bound for the ids of open calls. It has a margin, since a call gets its id before it is added. */
  private firstId(): string {
    const [first = ''] = this.ids;
    return firstIdAt(timeOfId(first) - MINUTE);
  }

  private async closeLostCalls(): Promise<void> {
    const dead = await this.writers.silentFor(DEATH).catch((error: unknown) => {
      this.lastFailureAt = performance.now();
      throw error;
    });
    if (performance.now() - this.lastFailureAt >= DEATH) await this.close(dead);
  }

  private async close(dead: Omit<CallWriter, 'seenAt'>[]): Promise<void> {
    for (const writer of dead.filter(({ id }) => id !== this.writerId)) {
      for (let rows; (rows = await this.writers.openCallsOf(writer)).length > 0;) {
        await this.calls.end(rows.map((row) => ({ ...row, ...LOST, isStored: true })));
      }
      await this.writers.remove(writer.id);
    }
  }
}
