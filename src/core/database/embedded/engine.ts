import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { SECOND } from '../../common/duration';
import { messageOf } from '../../common/errors';

/** An engine that is cut off loses nothing: the next one recovers from the log. */
const STOP_TIME = 10 * SECOND;

/** Enough for PostgreSQL to parse JSON that is nested far deeper than Node can write it. */
const STACK_MIB = 32;

/** A new cluster takes seconds to make, so later ones copy the first that was made in memory. */
let template: Blob | undefined;

/** Why an engine's thread has ended. */
export interface EngineFailure {
  cause: string;
  isDiskFull: boolean;
}

export interface StartedEngine {
  engine: Worker;
  /** Resolves when the thread has ended, for whatever reason. */
  ended: Promise<EngineFailure>;
}

/** Starts PGlite on a cluster's folder, or without one in memory. */
export async function startEngine(dataDir?: string, isNew = !dataDir): Promise<StartedEngine> {
  const workerData = { dataDir, template: isNew ? template : undefined };
  const engine = new Worker(join(__dirname, 'engine-thread.js'), {
    workerData,
    execArgv: [],
    resourceLimits: { stackSizeMb: STACK_MIB },
  });
  const ended = new Promise<EngineFailure>((resolve) => {
    let failure = { cause: 'its thread ended', isDiskFull: false };
    engine.on('message', (message: object) => {
      if ('cause' in message) failure = message as EngineFailure;
    });
    engine.on('error', (error) => (failure = { cause: messageOf(error), isDiskFull: false }));
    engine.once('exit', () => resolve(failure));
  });
  const first = new Promise<{ dump?: Blob } | EngineFailure>((resolve) =>
    engine.once('message', resolve),
  );
  const outcome = await Promise.race([first, ended]);
  if ('cause' in outcome) {
    await ended;
    const place = dataDir ?? 'memory';
    throw new Error(`The embedded database in ${place} cannot start: ${outcome.cause}.`);
  }
  template ??= outcome.dump;
  return { engine, ended };
}

/** Node gives a thread that has ended the id -1. */
export function isRunning(engine: Worker): boolean {
  return engine.threadId !== -1;
}

export async function stopEngine(engine: Worker): Promise<void> {
  if (!isRunning(engine)) return;
  const timer = setTimeout(() => void engine.terminate(), STOP_TIME);
  engine.postMessage('close');
  await new Promise((resolve) => engine.once('exit', resolve));
  clearTimeout(timer);
}
