import AsyncLock from 'async-lock';
import type { Client } from 'pg';
import {
  type DataSource,
  type ObjectLiteral,
  QueryFailedError,
  type QueryRunner,
  QueryRunnerAlreadyReleasedError,
  type Repository,
} from 'typeorm';
import { McpCatalogError } from '../common/errors';

const DEADLOCK = '40P01';
const MAX_DEADLOCK_RETRIES = 3;
/** SQLSTATEs of a lost connection, exhausted resources, a shutdown and a demoted primary. */
const OUTAGE = /^(08|53|57|25006)/;

/** The database, or a transaction in it. */
export interface Sql {
  query<Row = unknown>(text: string, parameters?: unknown[]): Promise<Row[]>;
  /** Runs `work` with a TypeORM repository that is bound to this connection or transaction. */
  using<Entity extends ObjectLiteral, Result>(
    repository: Repository<Entity>,
    work: (bound: Repository<Entity>) => Promise<Result>,
  ): Promise<Result>;
}

export class Transaction implements Sql {
  readonly committed: (() => void)[] = [];
  readonly failed: (() => void)[] = [];

  constructor(private readonly runner: QueryRunner) {}

  query<Row>(text: string, parameters?: unknown[]): Promise<Row[]> {
    return rowsOf(this.runner, text, parameters);
  }

  using<Entity extends ObjectLiteral, Result>(
    repository: Repository<Entity>,
    work: (bound: Repository<Entity>) => Promise<Result>,
  ): Promise<Result> {
    return work(this.runner.manager.withRepository(repository));
  }

  /** Waits until no other transaction, on any replica, holds the lock of this name. */
  async lock(name: string): Promise<void> {
    await this.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`mcp:${name}`]);
  }

  /** Like `lock`, but it does not wait. Returns whether it got the lock. */
  async tryLock(name: string): Promise<boolean> {
    const held = await this.query(
      'SELECT WHERE pg_try_advisory_xact_lock(hashtextextended($1, 0))',
      [`mcp:${name}`],
    );
    return held.length > 0;
  }

  afterCommit(action: () => void): void {
    this.committed.push(action);
  }

  /**
   * Runs if the transaction fails. It may have committed all the same, if only the reply to COMMIT
   * was lost.
   */
  afterFailure(action: () => void): void {
    this.failed.push(action);
  }
}

/** The module's own data source. An outage becomes the error `unavailable`. */
export class Database implements Sql {
  /** Set from a failure to connect, or a time-out, until the next success. */
  private isAway = false;
  private isProbing = false;
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  /**
   * A connection is cut after `timeout` milliseconds, since one to a host that has vanished would
   * otherwise hang for minutes.
   */
  constructor(
    readonly dataSource: DataSource,
    private readonly timeout?: number,
  ) {}

  query<Row>(text: string, parameters?: unknown[]): Promise<Row[]> {
    return this.withRunner((runner) => rowsOf(runner, text, parameters));
  }

  using<Entity extends ObjectLiteral, Result>(
    repository: Repository<Entity>,
    work: (bound: Repository<Entity>) => Promise<Result>,
  ): Promise<Result> {
    return this.withRunner((runner) => work(runner.manager.withRepository(repository)));
  }

  /**
   * `work` must use only `tx`, since the embedded database has one connection, and must do no
   * other I/O, since it runs again after a deadlock.
   */
  async transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.withRunner((runner) => commit(runner, work));
      } catch (error) {
        if (sqlState(error) !== DEADLOCK || retries === MAX_DEADLOCK_RETRIES) throw error;
      }
    }
  }

  /**
   * Runs a transaction under a named lock that all replicas share. Transactions of this process
   * queue in memory first, so that a flood from one tenant cannot fill the pool with waiting
   * connections.
   */
  transactionInTurn<Result>(
    lock: string,
    work: (tx: Transaction) => Promise<Result>,
  ): Promise<Result> {
    return this.locks.acquire(lock, () =>
      this.transaction((tx) => tx.lock(lock).then(() => work(tx))),
    );
  }

  private async withRunner<Result>(work: (runner: QueryRunner) => Promise<Result>) {
    // During an outage, one request at a time tests whether the database is back, and the others
    // fail at once.
    if (this.isAway && this.isProbing) throw unavailable();
    const isProbe = this.isAway && (this.isProbing = true);
    const runner = this.dataSource.createQueryRunner();
    let client: Client | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      client = (await runner.connect()) as Client;
      if (this.timeout) timer = setTimeout(() => this.cut(client), this.timeout);
      const result = await work(runner);
      this.isAway = false;
      return result;
    } catch (error) {
      if (client && !isOutage(error)) throw error;
      // A connection that failed must not be lent again: after a failover it leads to a standby.
      if (client) void client.end();
      else this.isAway = true;
      throw unavailable(error);
    } finally {
      clearTimeout(timer);
      if (isProbe) this.isProbing = false;
      await runner.release();
    }
  }

  private cut(client?: Client): void {
    this.isAway = true;
    client?.connection.stream.destroy();
  }
}

export function unavailable(cause?: unknown): McpCatalogError {
  const message = 'The database cannot be reached. Try again shortly.';
  return Object.assign(new McpCatalogError('unavailable', message, { retryAfter: 1 }), { cause });
}

async function commit<Result>(runner: QueryRunner, work: (tx: Transaction) => Promise<Result>) {
  const tx = new Transaction(runner);
  let result: Result;
  try {
    // Our locks rely on each statement seeing what was committed before it.
    result = await runner.manager.transaction('READ COMMITTED', () => work(tx));
  } catch (error) {
    for (const action of tx.failed) action();
    throw error;
  }
  for (const action of tx.committed) action();
  return result;
}

async function rowsOf<Row>(runner: QueryRunner, text: string, parameters?: unknown[]) {
  return (await runner.query(text, parameters, true)).records as Row[];
}

/** Undefined unless PostgreSQL itself refused the statement. */
export function sqlState(error: unknown): string | undefined {
  if (!(error instanceof QueryFailedError)) return undefined;
  const { severity, code } = error.driverError as { severity?: string; code?: string };
  return severity ? code : undefined;
}

function isOutage(error: unknown): boolean {
  if (error instanceof QueryRunnerAlreadyReleasedError) return true;
  const state = sqlState(error);
  return error instanceof QueryFailedError && (state === undefined || OUTAGE.test(state));
}

/** Rows as one array per column, the parameters of `unnest($1, $2, ...)`. */
export function columnsOf(rows: unknown[][]): unknown[][] {
  return (rows[0] ?? []).map((_, column) => rows.map((row) => row[column]));
}
