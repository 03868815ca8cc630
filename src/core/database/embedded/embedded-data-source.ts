import { setTimeout } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { Logger } from '@nestjs/common';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { SECOND } from '../../common/duration';
import { messageOf } from '../../common/errors';
import { ROOM_TO_RUN, checkVersion, clusterIn, freeBytes, prepareCluster } from './cluster';
import { type EngineFailure, type StartedEngine, startEngine, stopEngine } from './engine';
import { EngineSocket } from './engine-socket';
import { type Unlock, lockFolder } from './folder-lock';

const FIRST_RESTART_DELAY = 250;
const MAX_RESTART_DELAY = 15 * SECOND;

const logger = new Logger('McpDatabase');

/**
 * PostgreSQL in this process (PGlite), behind the same driver and SQL as a real one. If the engine
 * dies, connections fail, as they do while a server is away, until a new engine has taken over.
 */
export class EmbeddedDataSource extends DataSource {
  private readonly closing = new AbortController();
  private readonly restartListeners: (() => void)[] = [];
  private restarting?: Promise<void>;

  private constructor(
    options: DataSourceOptions,
    private engine: Worker,
    /** Undefined for a database in memory. */
    readonly folder?: string,
    private readonly unlock?: Unlock,
  ) {
    // The engine has one session: a second connection would run inside the first's transaction.
    const extra = {
      max: 1,
      idleTimeoutMillis: 0,
      ssl: false,
      stream: () => new EngineSocket(this.engine),
    };
    super({ ...options, extra });
  }

  static async open(folder: string, options: DataSourceOptions): Promise<EmbeddedDataSource> {
    if (folder === ':memory:') {
      const started = await startEngine();
      return new this(options, started.engine).watch(started);
    }

    const unlock = await lockFolder(folder);
    try {
      await prepareCluster(clusterIn(folder));
      const started = await startEngine(clusterIn(folder));
      return new this(options, started.engine, folder, unlock).watch(started);
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  /** Calls back when a new engine has taken over, before it answers any query. */
  onRestart(listener: () => void): void {
    this.restartListeners.push(listener);
  }

  override async destroy(): Promise<void> {
    this.closing.abort();
    if (this.isInitialized) await super.destroy();
    await this.restarting;
    await stopEngine(this.engine);
    await this.unlock?.();
  }

  private watch({ engine, ended }: StartedEngine): this {
    this.engine = engine;
    void ended.then((failure) => {
      if (!this.closing.signal.aborted) this.restarting = this.restart(failure);
    });
    return this;
  }

  private async restart({ cause, isDiskFull }: EngineFailure): Promise<void> {
    const { folder } = this;
    if (!folder) {
      return logger.error(`The database in memory is lost: ${cause}. Restart the application.`);
    }
    const when = isDiskFull ? `once ${ROOM_TO_RUN / 2 ** 20} MiB are free` : 'by itself';
    logger.error(`The embedded database in ${folder} has stopped: ${cause}. It restarts ${when}.`);

    for (let delay = FIRST_RESTART_DELAY; await this.pause(delay);) {
      try {
        if (isDiskFull && (await freeBytes(folder)) < ROOM_TO_RUN) continue;
        await checkVersion(clusterIn(folder));
        this.watch(await startEngine(clusterIn(folder)));
        for (const listener of this.restartListeners) listener();
        return logger.log(`The embedded database in ${folder} is running again.`);
      } catch (error) {
        logger.error(messageOf(error));
        delay = Math.min(delay * 2, MAX_RESTART_DELAY);
      }
    }
  }

  /** False if the data source was closed meanwhile. */
  private pause(delay: number): Promise<boolean> {
    return setTimeout(delay, true, { signal: this.closing.signal }).catch(() => false);
  }
}
