import { setImmediate } from 'node:timers/promises';
import { SLICE } from '../common/time-slices';
import type { MemoryBudget } from './memory-budget';

/**
 * Works through a value in slices. Between the slices of a large value it waits for its tenant's
 * turn, so that many such jobs at once delay another tenant no more than one does.
 */
export class Turns {
  private spent = 0;

  constructor(private readonly turn: () => Promise<void> | undefined) {}

  /** For work on a value that takes `size` bytes of heap. */
  static of(memory: MemoryBudget, tenantId: string, size: number): Turns {
    return new Turns(() => memory.turn(tenantId, size));
  }

  async each<Item>(items: Iterable<Item>, step: (item: Item) => unknown): Promise<void> {
    for (const item of items) {
      if (this.spent > SLICE) {
        await (this.turn() ?? setImmediate());
        this.spent = 0;
      }
      const began = performance.now();
      const result = step(item);
      this.spent += performance.now() - began;
      if (result instanceof Promise) await result;
    }
  }

  async map<Item, Result>(items: Iterable<Item>, step: (item: Item) => Result): Promise<Result[]> {
    const results: Result[] = [];
    await this.each(items, (item) => results.push(step(item)));
    return results;
  }

  /** The JSON text of a list. */
  async json<Item>(items: Iterable<Item>): Promise<string> {
    return `[${(await this.map(items, (item) => JSON.stringify(item))).join()}]`;
  }
}
