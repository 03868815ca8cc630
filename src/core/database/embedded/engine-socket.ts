import { Duplex } from 'node:stream';
import type { Worker } from 'node:worker_threads';
import { type EngineFailure, isRunning } from './engine';

const TERMINATE = 'X'.charCodeAt(0);

/**
 * What the ordinary `pg` driver takes for a socket. The driver writes one whole protocol message
 * at a time, which is what the engine needs, and corks those of one query into one batch.
 */
export class EngineSocket extends Duplex {
  private readonly receive = (reply: Uint8Array | EngineFailure) => {
    if ('length' in reply && reply.length > 0) this.push(reply);
  };
  private readonly fail = () => void this.destroy(new Error('The embedded database has stopped.'));

  constructor(private readonly engine: Worker) {
    super({ allowHalfOpen: false });
    engine.on('message', this.receive).on('exit', this.fail);
  }

  connect(): void {
    process.nextTick(() => (isRunning(this.engine) ? this.emit('connect') : this.fail()));
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    // The engine has one session, which must outlive any one connection to it.
    const messages = chunks.filter(({ chunk }) => chunk[0] !== TERMINATE);
    this.engine.postMessage(messages.map(({ chunk }) => new Uint8Array(chunk)));
    done();
  }

  override _final(done: () => void): void {
    this.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.engine.off('message', this.receive).off('exit', this.fail);
    done(error);
  }
}
