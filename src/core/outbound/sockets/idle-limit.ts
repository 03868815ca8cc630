import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../common/duration';
import type { HttpSocket } from './http-socket';
import { probe } from './probe';

/** How long a socket may lie idle while nothing more is known. Some servers close theirs after 2 s. */
export const ASSUMED_IDLE_LIMIT = 1.5 * SECOND;

/** Each lies just under a common time-out: 5 s, 15 s, and the 30 s of the most impatient NATs. */
const TRIALS = [4 * SECOND, 14 * SECOND, 29 * SECOND];
/** The part of a trial's wait that is then relied on. */
const SAFE_PART = 0.8;
const RETRY_INTERVAL = 10 * MINUTE;

/**
 * Finds out how long a socket to one origin may lie idle. A call that meets a socket which the
 * server is closing, or which a NAT has forgotten, is lost, since it must not be sent twice. So the
 * risk is taken by a socket that carries no calls: it waits ever longer, and is probed each time.
 */
export class IdleLimit {
  value = ASSUMED_IDLE_LIMIT;
  private passed = 0;
  private retryAt = 0;
  private running: AbortController | undefined;

  constructor(
    private readonly origin: URL,
    private readonly open: () => Promise<HttpSocket>,
  ) {}

  /** Starts the trials that are not yet passed, unless they were tried a short while ago. */
  learn(now: number): void {
    if (now < this.retryAt || this.passed === TRIALS.length) return;
    this.retryAt = now + RETRY_INTERVAL;
    this.running = new AbortController();
    this.runTrials(this.running.signal).catch(() => {});
  }

  /** For when the limit has proved wrong, or has not been put to the test for some time. */
  forget(): void {
    this.running?.abort();
    this.value = ASSUMED_IDLE_LIMIT;
    this.passed = this.retryAt = 0;
  }

  private async runTrials(signal: AbortSignal): Promise<void> {
    const socket = await this.open();
    const destroy = () => socket.destroy();
    signal.addEventListener('abort', destroy);
    try {
      // Servers have another time-out for a socket that has not yet carried a request.
      if (signal.aborted || !(await probe(this.origin, socket))) return;
      for (const wait of TRIALS.slice(this.passed)) {
        await sleep(wait, undefined, { signal, ref: false });
        if (!(await probe(this.origin, socket)) || signal.aborted) return;
        this.passed++;
        this.value = wait * SAFE_PART;
      }
    } finally {
      destroy();
    }
  }
}
