import { heldSize } from '../../core/memory/held-size';
import type { TenantMemory } from '../../core/memory/memory-budget';
import { textSize } from '../../core/memory/parsed-size';
import type { MemoryLease } from '../../core/memory/memory-lease';
import { Turns } from '../../core/memory/turns';

/** A list below this size is counted, but never refused. */
const ORDINARY_SIZE = 4 * 2 ** 20;

/** Counts a server's list against its tenant's share of memory, from its first page to its last use. */
export class ListMemory {
  /** In bytes of heap, with room for writing the list out again. */
  size = 0;
  readonly turns = new Turns(() => this.memory.turn(this.size));
  private readonly lease: MemoryLease;

  constructor(private readonly memory: TenantMemory) {
    this.lease = memory.lease();
  }

  /** Throws `limit_exceeded` if there is no room. It cannot wait, since the page is already in memory. */
  async add(items: unknown[], bytes: number): Promise<void> {
    this.size += heldSize(items) + textSize(bytes);
    this.lease.charge(this.size);
    // The transport counts the same page until the next turn of the event loop, so wait before
    // asking whether there is room.
    await this.memory.turn(this.size);
    if (this.size < ORDINARY_SIZE) return;
    this.lease.charge(0);
    await this.lease.reserve(this.size, 0);
  }

  /**
   * Throws `limit_exceeded` if the list has used up the tenant's share. The transport would otherwise
   * wait for room for the next page, which only this list could free.
   */
  async requireRoomForMore(): Promise<void> {
    if (this.size < ORDINARY_SIZE) return;
    const trial = this.memory.lease();
    try {
      await trial.reserve(ORDINARY_SIZE / 4, 0);
    } finally {
      trial.release();
    }
  }

  /** Ends the count, unless whoever is given the list calls `keepDuring` before any I/O. */
  handOver(): void {
    setImmediate(() => this.lease.release());
  }

  async keepDuring<Result>(work: (turns: Turns) => Promise<Result>): Promise<Result> {
    this.lease.retain();
    try {
      return await work(this.turns);
    } finally {
      this.lease.release();
    }
  }
}
