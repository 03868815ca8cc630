import { entryOf } from '../common/collections';
import { SECOND, timerDelay } from '../common/duration';

/** How much of what is free one lease may take beyond its tenant's share. */
const LARGEST_EXCEPTION = 0.85;
/** An ordinary call takes no more than this. */
const SMALL_LEASE = 64 * 1024;
/** Ordinary calls go on while a tenant's large ones fill its share, until it holds this many times what is free. */
const SMALL_LEASE_SLACK = 3;
/** How much a tenant's half-read texts may hold. The rest of its share is left for parsing them. */
const HALF_READ_SHARE = 0.12;
/** How long the lease that goes first waits for other tenants before it gives up. */
const FIRST_IN_LINE_WAIT = 5 * SECOND;

/** What `RequestMemory` knows of a lease. */
interface Claim {
  readonly tenantId: string;
  size: number;
  /** Whether it holds a text that is still arriving, and so will need more. */
  isHalfRead: boolean;
  stopWaiting: (() => void) | undefined;
}

interface Account {
  held: number;
  halfRead: number;
  /** The one lease that may go past the tenant's share, so that some request can always finish. */
  exception: Claim | undefined;
}

interface Waiter {
  lease: Claim;
  size: number;
  isHalfRead: boolean;
  settle(granted: boolean): void;
  /** Set once it is first in its tenant's line. */
  lastChance?: NodeJS.Timeout | undefined;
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
  tryResize(lease: Claim, size: number, isHalfRead = false): boolean {
    const growth = size - lease.size;
    if (growth > 0) {
      const account = this.accounts.get(lease.tenantId);
      const held = account?.held ?? 0;
      const free = this.limit - this.held;
      const isSmall = size <= SMALL_LEASE;
      const isPastShare =
        held + growth > (free - growth) * (isSmall ? SMALL_LEASE_SLACK : 1) ||
        (isHalfRead &&
          !isSmall &&
          (account?.halfRead ?? 0) + growth > this.limit * HALF_READ_SHARE);
      if (isPastShare) {
        const mayGoFirst =
          !isSmall && this.isFirstInLine(lease) && held - lease.size <= this.limit / 2;
        if (!mayGoFirst || size > (free + lease.size) * LARGEST_EXCEPTION) return false;
        this.accountOf(lease).exception = lease;
      }
    }
    this.resize(lease, size, isHalfRead);
    return true;
  }

  /** Brings a lease to this size even if there is no room, for memory that is already in use. */
  resize(lease: Claim, size: number, isHalfRead = false): void {
    const account = this.accountOf(lease);
    const growth = size - lease.size;
    account.halfRead += (isHalfRead ? size : 0) - (lease.isHalfRead ? lease.size : 0);
    lease.size = size;
    lease.isHalfRead = isHalfRead;
    account.held += growth;
    this.held += growth;
    if (size === 0 && account.exception === lease) account.exception = undefined;
    if (account.held === 0) this.accounts.delete(lease.tenantId);
    if (growth < 0 && this.waiters.size > 0) this.serveSoon();
  }

  /** Resolves to whether the lease got this size within the time. */
  wait(lease: Claim, size: number, time: number, isHalfRead: boolean): Promise<boolean> {
    if (!this.couldEverHold(size)) return Promise.resolve(false);
    return new Promise((resolve) => {
      const waiter: Waiter = {
        lease,
        size,
        isHalfRead,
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

  couldEverHold(size: number): boolean {
    return size <= this.limit * LARGEST_EXCEPTION;
  }

  /**
   * Whether this lease may become its tenant's `exception`. The current one keeps that place while
   * its text is still arriving, or while the tenant is past its share.
   */
  private isFirstInLine(lease: Claim): boolean {
    const account = this.accounts.get(lease.tenantId);
    const first = account?.exception;
    if (!first || first === lease) return true;
    return !first.isHalfRead && account.held <= this.limit - this.held;
  }

  /** Retries the waiters, once for all the memory that is freed in one turn of the event loop. */
  private serveSoon(): void {
    if (this.isServing) return;
    this.isServing = true;
    setImmediate(() => {
      this.isServing = false;
      for (const waiter of this.waiters) {
        if (this.tryResize(waiter.lease, waiter.size, waiter.isHalfRead)) waiter.settle(true);
        else this.watchForDeadlock(waiter);
      }
    });
  }

  /**
   * If there is no room even for the lease that may go first, the leases that hold the memory may be
   * waiting too. So that lease gives up after a while, which frees its memory for them.
   */
  private watchForDeadlock(waiter: Waiter): void {
    if (this.isFirstInLine(waiter.lease)) {
      waiter.lastChance ??= setTimeout(() => waiter.settle(false), FIRST_IN_LINE_WAIT);
    } else {
      clearTimeout(waiter.lastChance);
      waiter.lastChance = undefined;
    }
  }

  private accountOf({ tenantId }: Claim): Account {
    return entryOf(this.accounts, tenantId, () => ({ held: 0, halfRead: 0, exception: undefined }));
  }
}
