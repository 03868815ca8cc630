import { entryOf } from '../common/collections';
import { SECOND, timerDelay } from '../common/duration';
import { McpCatalogError, limitExceeded } from '../common/errors';

/** How much of what is free one lease may take beyond its tenant's share. */
const LARGEST_EXCEPTION = 0.85;
/** How long the lease that goes first waits for other tenants before it gives up. */
const FIRST_IN_LINE_WAIT = 5 * SECOND;

interface Account {
  held: number;
  /** The one lease that may go past the tenant's share, so that some request can always finish. */
  exception: MemoryLease | undefined;
}

interface Waiter {
  lease: MemoryLease;
  size: number;
  settle(granted: boolean): void;
  /** Set once it is first in its tenant's line. */
  lastChance?: NodeJS.Timeout;
}

/**
 * Shares out the memory for requests. A tenant may hold as much as is still free, so one tenant
 * gets at most half, two get a third each, and there is always some left for the next.
 */
export class RequestMemory {
  private readonly accounts = new Map<string, Account>();
  private readonly waiters = new Set<Waiter>();
  private held = 0;
  private isServing = false;

  constructor(readonly limit: number) {}

  /** Brings a lease to this size if there is room. */
  tryResize(lease: MemoryLease, size: number): boolean {
    const growth = size - lease.size;
    if (growth > 0) {
      const account = this.accounts.get(lease.tenantId);
      const free = this.limit - this.held;
      const isWithinShare = (account?.held ?? 0) + growth <= free - growth;
      if (!isWithinShare) {
        const isTaken = (account?.exception ?? lease) !== lease;
        if (isTaken || size > (free + lease.size) * LARGEST_EXCEPTION) return false;
        this.accountOf(lease).exception = lease;
      }
    }
    this.resize(lease, size);
    return true;
  }

  /** The same whether or not there is room, for memory that is already in use. */
  resize(lease: MemoryLease, size: number): void {
    const account = this.accountOf(lease);
    const growth = size - lease.size;
    lease.size = size;
    account.held += growth;
    this.held += growth;
    if (size === 0 && account.exception === lease) account.exception = undefined;
    if (account.held === 0) this.accounts.delete(lease.tenantId);
    if (growth < 0 && this.waiters.size > 0) this.serveSoon();
  }

  /** Resolves to whether the lease got this size within the time. */
  wait(lease: MemoryLease, size: number, time: number): Promise<boolean> {
    if (size > this.limit * LARGEST_EXCEPTION) return Promise.resolve(false);
    return new Promise((resolve) => {
      const waiter: Waiter = {
        lease,
        size,
        settle: (granted) => {
          clearTimeout(timer);
          clearTimeout(waiter.lastChance);
          this.waiters.delete(waiter);
          lease.stopWaiting = undefined;
          resolve(granted);
        },
      };
      const timer = setTimeout(() => waiter.settle(false), timerDelay(time));
      lease.stopWaiting = () => waiter.settle(false);
      this.waiters.add(waiter);
      this.watchForDeadlock(waiter);
    });
  }

  /** Once for all that is freed in one turn of the event loop. */
  private serveSoon(): void {
    if (this.isServing) return;
    this.isServing = true;
    setImmediate(() => {
      this.isServing = false;
      for (const waiter of this.waiters) {
        if (this.tryResize(waiter.lease, waiter.size)) waiter.settle(true);
        else this.watchForDeadlock(waiter);
      }
    });
  }

  /** If even the lease that may go first has no room, those that hold the room may be waiting for it. */
  private watchForDeadlock(waiter: Waiter): void {
    const exception = this.accounts.get(waiter.lease.tenantId)?.exception ?? waiter.lease;
    if (exception !== waiter.lease) return;
    waiter.lastChance ??= setTimeout(() => waiter.settle(false), FIRST_IN_LINE_WAIT);
  }

  private accountOf({ tenantId }: MemoryLease): Account {
    return entryOf(this.accounts, tenantId, () => ({ held: 0, exception: undefined }));
  }
}

/** The memory that one body, call or reply holds. Sizes are in bytes of heap, as `parsedSize` counts. */
export class MemoryLease {
  size = 0;
  /** Set while it waits for room. */
  stopWaiting: (() => void) | undefined;
  private holders = 1;

  constructor(
    private readonly memory: RequestMemory,
    readonly tenantId: string,
  ) {}

  /**
   * Brings the lease to this size. It returns a promise only if it must wait for room, and that
   * rejects with `limit_exceeded` if there is none within the time.
   */
  reserve(size: number, time: number): Promise<void> | undefined {
    if (this.holders === 0 || this.memory.tryResize(this, size)) return undefined;
    return this.memory.wait(this, size, time).then((granted) => {
      if (!granted) throw this.refusal(size);
    });
  }

  /** Counts memory that is in use already, so that the tenant's next requests wait for it. */
  charge(size: number): void {
    if (this.holders > 0) this.memory.resize(this, size);
  }

  /** Keeps the memory counted until `release` has been called once more. */
  retain(): void {
    if (this.holders > 0) this.holders++;
  }

  release(): void {
    if (this.holders === 0 || --this.holders > 0) return;
    this.stopWaiting?.();
    if (this.size > 0) this.memory.resize(this, 0);
  }

  private refusal(size: number): McpCatalogError {
    const message = `This needs ${mebibytes(size)} of memory, and this tenant's share of the ${mebibytes(this.memory.limit)} for requests (maxMemoryBytes) has no room for that. Try again shortly, or send less at once.`;
    return limitExceeded(message, 1);
  }
}

function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MiB`;
}
