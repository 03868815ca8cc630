import { setImmediate } from 'node:timers/promises';

/** How many milliseconds long work may hold the event loop at a time. */
export const SLICE = 5;

/**
 * Cuts long work on one tenant's data into slices, between which other tenants are served. Work on
 * a large value uses `Turns` instead, which also queues behind other tenants' heavy work.
 */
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
