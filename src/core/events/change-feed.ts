import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { MINUTE, SECOND } from '../common/duration';
import { within } from '../common/waiting';
import { Database, type Transaction, unavailable } from '../database/database';
import { EmbeddedDataSource } from '../database/embedded/embedded-data-source';
import { Settings } from '../options/settings';
import { PeriodicTasks } from '../schedule/periodic-tasks';
import { EventBus, type EventMap, type EventName } from './event-bus';
import { CHANNEL, NotificationListener } from './notification-listener';

/** Short enough that a change holds everywhere within a second even when no NOTIFY arrives. */
const POLL_INTERVAL = 500;
const KEPT_FOR = 10 * MINUTE;
/** A read that takes longer may be stuck on a dead connection, so the next one does not wait for it. */
const SLOW_READ_TIME = 400;
const MAX_READS_AT_ONCE = 4;
/** What this replica has cached counts as current for this long after a read of the changes began. */
const MAX_AGE = 1200;
const MAX_WAIT = 5 * SECOND;

/**
 * No row that we can see was written by a transaction this late, unless it came with a dump from
 * another cluster, whose count of transactions was higher.
 */
const IS_FOREIGN = 'xid >= pg_snapshot_xmax(pg_current_snapshot())';

export type Change = { [Name in EventName]: [Name, EventMap[Name]] }[EventName];

/**
 * Carries events to every replica. Events are stored as a row in the transaction of the change that
 * they describe, and each replica polls for new rows. NOTIFY only makes it look sooner, so a lost
 * notification, or a pooler that drops them all, delays an event by half a second at most.
 */
@Injectable()
export class ChangeFeed implements OnApplicationShutdown {
  private readonly replicaId = randomUUID();
  /** The rows that this replica has written and not yet read back. */
  private readonly own = new Set<string>();
  private readonly hasReplicas: boolean;
  private listener?: NotificationListener;

  /**
   * The database snapshot of the last read. New rows are those that it could not see. An id would
   * not do as a cursor, since ids are not in commit order.
   */
  private snapshot?: string;
  private readAt = Date.now();

  /** When the last successful read began. Every change committed before then has been emitted. */
  private currentAt = 0;
  /** When the newest read began, while it is under way. */
  private readingSince?: number;
  private readsUnderWay = 0;
  private readAgain = false;
  /** Callbacks that are told whether the next read to finish has succeeded. */
  private readonly waiting = new Set<(succeeded: boolean) => void>();

  constructor(
    private readonly database: Database,
    private readonly events: EventBus,
    private readonly tasks: PeriodicTasks,
    settings: Settings,
  ) {
    this.hasReplicas = !('embedded' in settings.database);
  }

  /** Called before anything can be cached, so that no change falls between a cache and the first read. */
  async start(): Promise<this> {
    const { dataSource } = this.database;
    if (dataSource instanceof EmbeddedDataSource) {
      // An engine may die between a commit and its reply, and then the events were not emitted.
      dataSource.onRestart(() => this.events.emit('cache.reset', {}));
    }
    if (!this.hasReplicas) return this;
    await this.read();
    this.listener = new NotificationListener(dataSource, (origin) => {
      if (origin !== this.replicaId) this.poll();
    });
    this.tasks.start({ name: 'poll-changes', interval: POLL_INTERVAL, run: () => this.poll() });
    this.tasks.start({ name: 'prune-changes', interval: MINUTE, run: () => this.prune() });
    return this;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.listener?.close();
  }

  /** Emits here as soon as `tx` commits, and on the other replicas soon after. */
  async publish(tx: Transaction, ...changes: Change[]): Promise<void> {
    if (changes.length === 0) return;
    tx.afterCommit(() => this.emit(changes, true));
    if (!this.hasReplicas) return;

    const token = randomUUID();
    this.own.add(token);
    // A transaction that seems to fail may have committed, and then this replica must emit the
    // events too. If the row was already read and skipped as our own, emit now. Otherwise forget
    // the token, so that a later read emits them.
    tx.afterFailure(() => this.own.delete(token) || this.emit(changes, false));
    await tx.query(
      `WITH change AS (INSERT INTO mcp.changes (token, events) VALUES ($1, $2))
       SELECT pg_notify('${CHANNEL}', $3)`,
      [token, JSON.stringify(changes), this.replicaId],
    );
  }

  /** Publishes events that are not part of any transaction. */
  async broadcast(...changes: Change[]): Promise<void> {
    if (!this.hasReplicas) return this.emit(changes, true);
    await this.database.transaction((tx) => this.publish(tx, ...changes));
  }

  /**
   * Await this before deciding anything from cached rules, servers or keys. It returns a promise
   * only if this replica has fallen behind, and that promise rejects with `unavailable` if it
   * cannot catch up.
   */
  whenCurrent(): Promise<void> | undefined {
    if (!this.hasReplicas || this.isCurrent()) return undefined;
    return this.readUntil(() => this.isCurrent());
  }

  /** Resolves once every change that is committed by now has been emitted here. */
  async catchUp(): Promise<void> {
    const now = performance.now();
    if (this.hasReplicas) await this.readUntil(() => this.currentAt >= now);
  }

  private isCurrent(): boolean {
    return performance.now() - this.currentAt < MAX_AGE;
  }

  private async readUntil(isDone: () => boolean): Promise<void> {
    const deadline = performance.now() + MAX_WAIT;
    while (!isDone()) {
      let wake!: (succeeded: boolean) => void;
      const ended = new Promise<boolean>((resolve) => this.waiting.add((wake = resolve)));
      this.poll();
      const succeeded = await within(deadline - performance.now(), ended, () => false);
      this.waiting.delete(wake);
      if (!succeeded || (performance.now() > deadline && !isDone())) throw unavailable();
    }
  }

  private poll(): void {
    const began = performance.now();
    const isAwaited = began - (this.readingSince ?? -Infinity) < SLOW_READ_TIME;
    this.readAgain = isAwaited || this.readsUnderWay >= MAX_READS_AT_ONCE;
    if (this.readAgain) return;
    this.readingSince = began;
    this.readsUnderWay++;
    const end = (succeeded: boolean) => {
      this.readsUnderWay--;
      const isNewest = this.readingSince === began;
      if (succeeded || isNewest) for (const wake of this.waiting) wake(succeeded);
      if (!isNewest) return;
      this.readingSince = undefined;
      if (this.readAgain) this.poll();
    };
    // After a failure the cursor has not moved, so the next poll reads what this one could not.
    this.read().then(
      () => end(true),
      () => end(false),
    );
  }

  private async read(): Promise<void> {
    const began = performance.now();
    const cursor = this.snapshot;
    const [row] = await this.database.query<{
      snapshot: string;
      wentBack: boolean | null;
      hasForeignRows: boolean;
      batches: [string, Change[]][] | null;
    }>(
      `SELECT pg_current_snapshot()::text AS snapshot,
         pg_snapshot_xmax(pg_current_snapshot()) < pg_snapshot_xmax($1::pg_snapshot) AS "wentBack",
         EXISTS (SELECT FROM mcp.changes WHERE ${IS_FOREIGN}) AS "hasForeignRows",
         (SELECT json_agg(json_build_array(token, events) ORDER BY id) FROM mcp.changes
          WHERE xid >= pg_snapshot_xmin($1::pg_snapshot) AND NOT ${IS_FOREIGN}
            AND NOT pg_visible_in_snapshot(xid, $1::pg_snapshot)) AS batches`,
      [cursor ?? null],
    );
    // A read that ran beside this one has already emitted some of these rows.
    if (this.snapshot !== cursor || began < this.currentAt) return;
    this.currentAt = began;
    // Either changes were pruned unread, or the database was replaced under this replica.
    const hasGap = Date.now() - this.readAt > KEPT_FOR / 2 || row?.wentBack;
    if (hasGap) this.events.emit('cache.reset', {});
    this.snapshot = row?.snapshot;
    this.readAt = Date.now();
    for (const [token, changes] of row?.batches ?? []) {
      if (!this.own.delete(token)) this.emit(changes, false);
    }
    // Left alone, they would pass for new once this cluster's count reached theirs. If this fails,
    // the next read tries again.
    if (row?.hasForeignRows) await this.prune().catch(() => {});
  }

  private async prune(): Promise<void> {
    await this.database.query(
      `DELETE FROM mcp.changes WHERE at < now() - $1 * interval '1 ms' OR ${IS_FOREIGN}`,
      [KEPT_FOR],
    );
  }

  private emit(changes: Change[], local: boolean): void {
    for (const [name, event] of changes) this.events.emit(name, event, local);
  }
}
