import { SECOND } from '../common/duration';
import { FairQueue } from '../common/fair-queue';

/** Work on a value of this parsed size holds the event loop for about a millisecond. */
export const HEAVY_SIZE = 512 * 1024;
/** A tenant counts as active for this long after it last asked for memory. */
const ACTIVE_FOR = 10 * SECOND;
const LONGEST_PAUSE = 250;

/**
 * Spaces out the steps that hold the event loop, such as parsing a large message. They run one at
 * a time, and while more than one tenant is active each is followed by a pause as long as itself.
 * So another tenant's request waits for one such step at most, however many are queued.
 */
export class HeavyWork {
  private readonly queue = new FairQueue<() => void>();
  private isBusy = false;
  private steps = 0;
  private lastTenant: string | undefined;
  private sharedUntil = 0;

  /** Notes that this tenant has a request. */
  notice(tenantId: string): void {
    if (tenantId === this.lastTenant) return;
    if (this.lastTenant !== undefined) this.sharedUntil = Date.now() + ACTIVE_FOR;
    this.lastTenant = tenantId;
  }

  /** Resolves when it is this tenant's turn. The step is all that then runs before the next I/O. */
  turn(tenantId: string): Promise<void> {
    return new Promise((begin) => {
      this.queue.add(tenantId, String(this.steps++), () => begin);
      // Not at once, since the caller may itself be in the middle of a heavy step.
      if (!this.isBusy) this.nextAfter(0);
    });
  }

  private nextAfter(pause: number): void {
    this.isBusy = true;
    if (pause >= 1 && Date.now() < this.sharedUntil) setTimeout(() => this.next(), pause);
    else setImmediate(() => this.next());
  }

  private next(): void {
    const [begin] = this.queue.take(1);
    this.isBusy = begin !== undefined;
    if (!begin) return;
    const began = performance.now();
    begin();
    setImmediate(() => this.nextAfter(Math.min(performance.now() - began, LONGEST_PAUSE)));
  }
}
