import { Injectable } from '@nestjs/common';

/** Holds up a shutdown for work that must not be cut short, such as storing a rotated token. */
@Injectable()
export class UnfinishedWork {
  private readonly running = new Set<Promise<unknown>>();

  track<Result>(work: Promise<Result>): Promise<Result> {
    this.running.add(work);
    return work.finally(() => this.running.delete(work));
  }

  async drain(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
  }
}
