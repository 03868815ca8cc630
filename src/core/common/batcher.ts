interface Batch<Item> {
  items: Item[];
  written: Promise<void>;
  settle: (outcome: Promise<void>) => void;
}

/**
 * Combines writes into batches. One write runs at a time, and carries all the items that arrived
 * during the previous one. So a lone item is written at once, and a busy process makes one round
 * trip for many.
 */
export class Batcher<Item> {
  private readonly waiting: Batch<Item>[] = [];
  private newest: Promise<void> = Promise.resolve();
  private isWriting = false;

  constructor(
    private readonly write: (items: Item[]) => Promise<void>,
    private readonly maxItems = 1000,
  ) {}

  /** Settles when the write that carries this item does. */
  add(item: Item): Promise<void> {
    const open = this.waiting.at(-1);
    const batch = open && open.items.length < this.maxItems ? open : this.openBatch();
    batch.items.push(item);
    return batch.written;
  }

  /** Resolves when all that was added so far has been written, or has failed. */
  drain(): Promise<void> {
    return this.newest;
  }

  private openBatch(): Batch<Item> {
    let settle!: Batch<Item>['settle'];
    const written = new Promise<void>((resolve) => (settle = resolve));
    const batch = { items: [], written, settle };
    this.waiting.push(batch);
    this.newest = written.catch(() => {});
    if (!this.isWriting) setImmediate(() => void this.writeAll());
    this.isWriting = true;
    return batch;
  }

  private async writeAll(): Promise<void> {
    for (let batch = this.waiting.shift(); batch; batch = this.waiting.shift()) {
      const outcome = this.write(batch.items);
      await outcome.catch(() => {});
      // The next write goes out before this batch's callers go on, so the database works meanwhile.
      if (this.waiting.length > 0) setImmediate(batch.settle, outcome);
      else batch.settle(outcome);
    }
    this.isWriting = false;
  }
}
