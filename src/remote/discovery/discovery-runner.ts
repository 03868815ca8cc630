import { Injectable } from '@nestjs/common';
import { hasCode, shuttingDown } from '../../core/common/errors';
import { FairQueue } from '../../core/common/fair-queue';
import { Settings } from '../../core/options/settings';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { ConnectionPool } from '../connections/pool/connection-pool';
import { findTools } from './find-tools';
import {
  type Claim,
  LEASE,
  LeaseRepository,
  type ListingKey,
  keyOf,
  keyOfClaim,
} from './lease.repository';
import { ListingRecorder } from './listing-recorder';
import type { ListingResult } from './listing-transition';
import { VersionSets } from './version-sets';

/** Listings that may be starting at once, which keeps the event loop free for requests. */
const MAX_STARTING = 48;
/**
 * After this many milliseconds a listing no longer counts as starting. It is only waiting for its
 * server, and others must not queue behind a dead one.
 */
const STARTING_FOR = 100;
/** Queued listings wait until this many may start, so that they claim their leases together. */
const MIN_ROOM = 16;
const MAX_RUNNING = 4096;
const MAX_RUNNING_PER_TENANT = 512;

/** What a listing is taken to have cost if it failed, and if it failed for its size. */
const FAILURE_COST = 2 ** 20;
const OVERSIZE_COST = 64 * 2 ** 20;

interface Job extends ListingKey {
  force: boolean;
  done: Promise<number>;
  settle(outcome: Promise<number>): void;
}

/** Lists servers side by side, taking tenants in turn. */
@Injectable()
export class DiscoveryRunner {
  private readonly queue = new FairQueue<Job>();
  private readonly held = new Set<Claim>();
  private readonly runningPerTenant = new Map<string, number>();
  private claiming?: Promise<unknown>;
  private running = 0;
  private starting = 0;
  private isStartingQueued = false;
  private stopped = false;

  constructor(
    private readonly leases: LeaseRepository,
    private readonly pool: ConnectionPool,
    private readonly recorder: ListingRecorder,
    private readonly versionSets: VersionSets,
    private readonly directory: ServerDirectory,
    private readonly settings: Settings,
  ) {}

  /**
   * Lists a server if it is due and no replica is listing it, or in any case with `force`. Resolves
   * to what the listing cost, in bytes of heap.
   */
  run(key: ListingKey, { force = false } = {}): Promise<number> {
    if (this.stopped) return Promise.reject(shuttingDown());
    const job = this.queue.add(key.tenantId, keyOf(key), () => {
      let settle!: Job['settle'];
      const done = new Promise<number>((resolve) => (settle = resolve));
      return { ...key, force, done, settle };
    });
    job.force ||= force;
    void this.startQueued();
    return job.done;
  }

  renewLeases(): Promise<void> {
    return this.leases.extend([...this.held], LEASE);
  }

  /** Gives up this replica's leases at once, instead of waiting for slow servers. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const job of this.queue.take(Infinity)) job.settle(Promise.reject(shuttingDown()));
    await this.claiming;
    await this.recorder.drain();
    await this.leases.extend([...this.held], 0);
    // Another replica starts to listen to these servers when it lists them, so that must happen
    // soon.
    await this.leases.makeDue(this.pool.followed());
  }

  private async startQueued(): Promise<void> {
    if (this.isStartingQueued) return;
    this.isStartingQueued = true;
    // Wait one turn of the event loop, so that jobs that arrive together claim their leases in one
    // query.
    await new Promise(setImmediate);
    for (let jobs = this.admit(); jobs.length > 0; jobs = this.admit()) {
      const claims = this.claim(jobs);
      for (const job of jobs) job.settle(this.work(job, claims));
      await (this.claiming = claims.catch(() => {}));
    }
    this.isStartingQueued = false;
  }

  private admit(): Job[] {
    if (MAX_STARTING - this.starting < MIN_ROOM) return [];
    const room = Math.min(MAX_STARTING - this.starting, MAX_RUNNING - this.running);
    return this.queue.take(room, (tenantId) => {
      if ((this.runningPerTenant.get(tenantId) ?? 0) >= MAX_RUNNING_PER_TENANT) return false;
      this.countRunning(tenantId, 1);
      this.starting++;
      return true;
    });
  }

  private async claim(jobs: Job[]): Promise<Map<string, Claim>> {
    const claimed = await Promise.all(
      [true, false].map((force) =>
        this.leases.claim(
          jobs.filter((job) => job.force === force),
          force,
        ),
      ),
    );
    const claims = claimed.flat();
    for (const claim of claims) this.held.add(claim);
    return new Map(claims.map((claim) => [keyOfClaim(claim), claim]));
  }

  private async work(job: Job, claims: Promise<Map<string, Claim>>): Promise<number> {
    let isStarting = true;
    const makeRoom = () => {
      if (isStarting) this.starting--;
      isStarting = false;
      void this.startQueued();
    };
    let timer: NodeJS.Timeout | undefined;
    let claim: Claim | undefined;
    try {
      claim = (await claims).get(keyOf(job));
      timer = setTimeout(makeRoom, STARTING_FOR).unref();
      return claim ? await this.list(claim, makeRoom) : 0;
    } finally {
      clearTimeout(timer);
      // A listing that shutdown has cut short stays held, so that `stop` gives up its lease.
      if (claim && !this.stopped) this.held.delete(claim);
      this.countRunning(job.tenantId, -1);
      makeRoom();
    }
  }

  private async list(claim: Claim, onAnswered: () => void): Promise<number> {
    if (this.stopped) throw shuttingDown();
    if (!(await this.directory.mayReach(claim.server))) {
      await this.leases.extend([claim], this.settings.refreshInterval);
      return 0;
    }
    const record = async (result: ListingResult) => {
      onAnswered();
      // During shutdown a failure may be our own doing, and says nothing about the server.
      if (this.stopped) throw shuttingDown();
      await this.recorder.record(claim, result);
      if ('list' in result) return result.cost;
      const isOversize = hasCode(result.error, 'limit_exceeded', 'response_too_large');
      return isOversize ? OVERSIZE_COST : FAILURE_COST;
    };
    return findTools(() => this.pool.get(claim).discover(), record, this.versionSets);
  }

  private countRunning(tenantId: string, change: number): void {
    const count = (this.runningPerTenant.get(tenantId) ?? 0) + change;
    this.running += change;
    if (count > 0) this.runningPerTenant.set(tenantId, count);
    else this.runningPerTenant.delete(tenantId);
  }
}
