import { randomUUID } from 'node:crypto';
import { Injectable, Logger, type OnApplicationShutdown, Optional } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { timerDelay } from '../common/duration';
import { hasCode, messageOf } from '../common/errors';

export interface PeriodicTask {
  /** Shown in the log and in the scheduler's registry. */
  name: string;
  /** In milliseconds. */
  interval: number;
  run(): unknown;
}

/**
 * Runs all of the module's periodic work, as intervals of @nestjs/schedule. A task never overlaps
 * itself, and one that fails is logged and runs again at its next turn.
 */
@Injectable()
export class PeriodicTasks implements OnApplicationShutdown {
  private readonly logger = new Logger('McpSchedule');
  private readonly registry: SchedulerRegistry;
  private readonly stops = new Set<() => void>();

  /** It uses the host's registry if there is one. A second `ScheduleModule` would run the host's jobs twice. */
  constructor(@Optional() registry?: SchedulerRegistry) {
    this.registry = registry ?? new SchedulerRegistry();
  }

  /** Returns the function that stops the task. Otherwise it stops with the application. */
  start(task: PeriodicTask): () => void {
    let isRunning = false;
    const tick = async () => {
      if (isRunning) return;
      isRunning = true;
      try {
        await task.run();
      } catch (error) {
        // While the database is away the work stays undone, and the next turn picks it up.
        if (!hasCode(error, 'unavailable'))
          this.logger.error(`The task ${task.name} failed: ${messageOf(error)}`);
      } finally {
        isRunning = false;
      }
    };
    const name = `mcp-${task.name}-${randomUUID()}`;
    this.registry.addInterval(
      name,
      setInterval(() => void tick(), timerDelay(task.interval)).unref(),
    );
    const stop = () => {
      this.stops.delete(stop);
      // The host's ScheduleModule clears its registry by itself at shutdown.
      if (this.registry.doesExist('interval', name)) this.registry.deleteInterval(name);
    };
    this.stops.add(stop);
    return stop;
  }

  stopAll(): void {
    for (const stop of this.stops) stop();
  }

  onApplicationShutdown(): void {
    this.stopAll();
  }
}
