import { MINUTE, SECOND } from '../../core/common/duration';

const FIRST_DELAY = 250;
const LONGEST_RECONNECT_DELAY = 5 * MINUTE;
/** A stream that stayed open this long was working, so its next failure starts the back-off anew. */
const STEADY = 10 * SECOND;

/** Doubles with each failure. The jitter keeps servers that failed together from retrying together. */
export function backoff(failures: number, longest: number): number {
  return Math.min(FIRST_DELAY * 2 ** failures, longest) * (0.5 + Math.random() / 2);
}

/** Paces the reopening of something that should stay open, so that it is never a busy loop. */
export class Reopener {
  private failures = 0;
  private openedAt = Infinity;
  private timer: NodeJS.Timeout | undefined;

  opened(): void {
    this.openedAt = Date.now();
  }

  schedule(reopen: () => void, atLeast = 0): void {
    if (Date.now() - this.openedAt > STEADY) this.failures = 0;
    this.openedAt = Infinity;
    const delay = Math.max(backoff(this.failures++, LONGEST_RECONNECT_DELAY), atLeast);
    this.cancel();
    this.timer = setTimeout(reopen, delay).unref();
  }

  /** Cancels, and starts the back-off anew. */
  reset(): void {
    this.cancel();
    this.failures = 0;
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
