import { setImmediate } from 'node:timers/promises';

/** In milliseconds. */
const SLICE = 5;

/** Cuts long work on one tenant's data into slices, between which other tenants are served. */
export class TimeSlices {
  private end = performance.now() + SLICE;

  async each<Item>(items: Iterable<Item>, step: (item: Item) => unknown): Promise<void> {
    for (const item of items) {
      if (performance.now() > this.end) {
        await setImmediate();
        this.end = performance.now() + SLICE;
      }
      const result = step(item);
      if (result instanceof Promise) await result;
    }
  }
}
