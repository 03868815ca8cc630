import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { EngineSocket } from './engine-socket';
import { type Unlock, lockFolder } from './folder-lock';

/** A new cluster takes seconds to make, so later in-memory databases copy the first. */
let template: Blob | undefined;

/** PostgreSQL in this process (PGlite), behind the same driver and SQL as a real one. */
export class EmbeddedDataSource extends DataSource {
  private constructor(
    options: DataSourceOptions,
    private readonly engine: Worker,
    private readonly unlock?: Unlock,
  ) {
    // The engine has one session: a second connection would run inside the first's transaction.
    const extra = {
      max: 1,
      idleTimeoutMillis: 0,
      ssl: false,
      stream: () => new EngineSocket(engine),
    };
    super({ ...options, extra });
  }

  static async open(folder: string, options: DataSourceOptions): Promise<EmbeddedDataSource> {
    if (folder === ':memory:') return new this(options, await startEngine({ template }));

    const unlock = await lockFolder(folder);
    try {
      const dataDir = resolve(folder, 'postgres');
      if (!existsSync(dataDir)) await createCluster(dataDir);
      return new this(options, await startEngine({ dataDir }), unlock);
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  override async destroy(): Promise<void> {
    await super.destroy();
    await stopEngine(this.engine);
    await this.unlock?.();
  }
}

/**
 * The folder is made under a temporary name and then renamed, so that a crash during the first
 * start leaves no half-made database.
 */
async function createCluster(dataDir: string): Promise<void> {
  const draft = `${dataDir}.new`;
  await rm(draft, { recursive: true, force: true });
  await stopEngine(await startEngine({ dataDir: draft, template }));
  await rename(draft, dataDir);
}

async function startEngine(workerData: { dataDir?: string; template?: Blob }): Promise<Worker> {
  const engine = new Worker(join(__dirname, 'engine-thread.js'), { workerData, execArgv: [] });
  const [dump] = (await once(engine, 'message')) as [Blob | undefined];
  template ??= dump;
  return engine;
}

async function stopEngine(engine: Worker): Promise<void> {
  engine.postMessage('close');
  await once(engine, 'exit');
}
