import { Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MINUTE, SECOND } from '../../../core/common/duration';
import { messageOf } from '../../../core/common/errors';
import { FairQueue } from '../../../core/common/fair-queue';
import {
  type CheckerLimits,
  CheckerProcess,
  type CheckerReply,
  type CheckerTask,
} from './checker-process';

/** A tenant uses one checker at a time, so no tenant can occupy both. */
const CHECKERS = 2;
const MAX_WAITING_PER_TENANT = 1000;
/** In the long run a tenant gets this share of one checker's time. */
const SHARE = 0.25;
/** How many tasks that take the whole time limit a tenant can run before its share applies. */
const BURST = 2;
const IDLE_TIME = 5 * MINUTE;
const RESTART_DELAY = { first: SECOND, longest: MINUTE };

interface Job {
  tenantId: string;
  /** Undefined once the job has waited too long, so that the queue no longer holds its value. */
  work: { task: CheckerTask; value: unknown } | undefined;
  timer: NodeJS.Timeout;
  resolve: (reply: CheckerReply | undefined) => void;
}

/** Shares the checker processes among tenants. They start when needed, and end when idle. */
export class CheckerPool {
  private readonly logger = new Logger('McpSchemaChecks');
  private readonly queue = new FairQueue<Job>();
  private readonly waiting = new Map<string, number>();
  private readonly running = new Set<string>();
  /** When each tenant may use a checker again, after resting for the time that it has used. */
  private readonly restsUntil = new LRUCache<string, number>({ max: 10_000 });
  private readonly idle = new Map<CheckerProcess, NodeJS.Timeout>();
  private readonly busy = new Set<CheckerProcess>();
  private jobs = 0;
  private restartDelay = 0;
  private restartAt = 0;
  private isClosed = false;

  constructor(private readonly limits: CheckerLimits) {}

  /** Resolves to undefined if the task could not begin within `patience`. Never rejects. */
  run(tenantId: string, task: CheckerTask, value: unknown, patience: number) {
    return new Promise<CheckerReply | undefined>((resolve) => {
      const waiting = this.waiting.get(tenantId) ?? 0;
      const rest = this.restOf(tenantId);
      if (this.isClosed || waiting >= MAX_WAITING_PER_TENANT || rest > patience) {
        return resolve(undefined);
      }
      const giveUp = () => {
        job.work = undefined;
        resolve(undefined);
      };
      const job: Job = {
        tenantId,
        work: { task, value },
        timer: setTimeout(giveUp, patience),
        resolve,
      };
      this.waiting.set(tenantId, waiting + 1);
      this.queue.add(tenantId, String(this.jobs++), () => job);
      this.dispatch();
    });
  }

  /** True if the last attempt to start a checker failed, as it does in a bundled host. */
  get cannotStart(): boolean {
    return this.restartDelay > 0;
  }

  close(): void {
    this.isClosed = true;
    for (const checker of [...this.idle.keys(), ...this.busy]) checker.stop();
  }

  private dispatch(): void {
    const admit = (tenantId: string) => !this.running.has(tenantId) && this.restOf(tenantId) <= 0;
    while (this.running.size < CHECKERS) {
      const [job] = this.queue.take(1, admit);
      if (!job) return;
      const waiting = this.waiting.get(job.tenantId)! - 1;
      if (waiting > 0) this.waiting.set(job.tenantId, waiting);
      else this.waiting.delete(job.tenantId);
      if (job.work) void this.perform(job, job.work.task, job.work.value);
    }
  }

  private async perform({ tenantId, timer, resolve }: Job, task: CheckerTask, value: unknown) {
    clearTimeout(timer);
    this.running.add(tenantId);
    const checker = await this.acquire();
    const reply = await checker?.run(task, value).catch((): CheckerReply => {
      // The value is not JSON, and the checker holds a part of it.
      checker.stop();
      return { hasFailed: true, time: this.limits.time };
    });
    if (checker) this.release(checker);
    if (reply) this.charge(tenantId, reply.time);
    this.running.delete(tenantId);
    resolve(reply);
    this.dispatch();
  }

  private async acquire(): Promise<CheckerProcess | undefined> {
    for (const [checker, timer] of this.idle) {
      clearTimeout(timer);
      this.idle.delete(checker);
      if (checker.ending) continue;
      this.busy.add(checker);
      return checker;
    }
    if (this.isClosed || performance.now() < this.restartAt) return undefined;
    try {
      return await this.start();
    } catch (error) {
      if (this.isClosed) return undefined;
      this.restartDelay = Math.min(
        2 * this.restartDelay || RESTART_DELAY.first,
        RESTART_DELAY.longest,
      );
      this.restartAt = performance.now() + this.restartDelay;
      this.logger.error(
        `Could not start the process that checks large schemas: ${messageOf(error)}`,
      );
      return undefined;
    }
  }

  private async start(): Promise<CheckerProcess> {
    const checker = new CheckerProcess(this.limits);
    this.busy.add(checker);
    if (!(await checker.started)) {
      this.busy.delete(checker);
      throw new Error(checker.ending);
    }
    this.restartDelay = 0;
    return checker;
  }

  private release(checker: CheckerProcess): void {
    this.busy.delete(checker);
    if (!checker.ending)
      this.idle.set(checker, setTimeout(() => checker.stop(), IDLE_TIME).unref());
  }

  private charge(tenantId: string, time: number): void {
    const earliest = performance.now() - (BURST * this.limits.time) / SHARE;
    const from = Math.max(this.restsUntil.get(tenantId) ?? earliest, earliest);
    this.restsUntil.set(tenantId, from + time / SHARE);
    this.dispatchAfterRest(tenantId);
  }

  /** The rest is checked again when the timer fires, since a timer may fire a little early. */
  private dispatchAfterRest(tenantId: string): void {
    const rest = this.restOf(tenantId);
    if (rest <= 0) return;
    setTimeout(() => {
      this.dispatchAfterRest(tenantId);
      this.dispatch();
    }, rest).unref();
  }

  private restOf(tenantId: string): number {
    return (this.restsUntil.get(tenantId) ?? 0) - performance.now();
  }
}
