import { MINUTE, timerDelay } from '../../core/common/duration';
import { McpCatalogError } from '../../core/common/errors';
import type { RequestOptions } from './connection';

/** Progress restarts a time-out, up to this many times its length. */
export const MAX_EXTENSION = 10;
/** The most that one call waits for people to answer, over all its questions. */
export const MAX_ANSWER_WAIT = 10 * MINUTE;

/** The operation that a call is waiting for, which a time-out or a cancellation must interrupt. */
export interface Step {
  /** Gives up, and rejects with the call's `failure()`. */
  interrupt(): void;
}

/**
 * One operation's deadline and cancellation, across all the requests that it takes. It is a plain
 * object with one timer, since an AbortController for each call would slow every call down.
 */
export class RemoteCall {
  /** Whether the server may have run some of it. Such a call is never sent again. */
  sent = false;
  /** Set for a list or a read, which may be tried in a new session even if it has run. */
  onlyReads = false;
  stopped: 'timeout' | 'cancelled' | undefined;
  /** Set when the caller's `beforeSend` has refused. That failure is not the server's. */
  withheld: { error: unknown } | undefined;
  step: Step | undefined;
  questionsAsked = 0;
  bytesReceived = 0;

  private timer: NodeJS.Timeout | undefined;
  private ceiling: number;
  private openQuestions = 0;
  private waitingSince = 0;
  private waited = 0;
  private ending: AbortController | undefined;
  private finished = false;
  private readonly cancel: (() => void) | undefined;

  /**
   * `forUser` is false for requests that the module makes for itself, such as a handshake. Those
   * get no progress and no questions.
   */
  constructor(
    readonly options: RequestOptions,
    readonly forUser = false,
  ) {
    this.ceiling = Date.now() + options.timeout * MAX_EXTENSION;
    this.timer = setTimeout(expire, timerDelay(options.timeout), this);
    const { signal } = options;
    if (signal?.aborted) this.stopped = 'cancelled';
    else signal?.addEventListener('abort', (this.cancel = () => this.stop('cancelled')));
  }

  /** Runs one of the module's own requests under a deadline of its own. */
  static async within<Result>(
    options: RequestOptions,
    work: (call: RemoteCall) => Promise<Result>,
  ): Promise<Result> {
    const call = new RemoteCall(options);
    try {
      return await work(call);
    } finally {
      call.finish();
    }
  }

  /** Aborts once the call is over, however it ends. */
  get over(): AbortSignal {
    return this.finished ? AbortSignal.abort() : (this.ending ??= new AbortController()).signal;
  }

  /** Waits for shared work, such as a handshake. A time-out or cancellation ends only the wait. */
  wait<Value>(promise: Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      promise.then(resolve, reject);
      this.step = { interrupt: () => reject(this.failure()) };
      if (this.stopped) this.step.interrupt();
    });
  }

  /** Asks the caller whether the request may still go out. Undefined means yes, at once. */
  confirm(): Promise<void> | undefined {
    const withhold = (error: unknown) => {
      this.withheld = { error };
      throw error;
    };
    try {
      return this.options.beforeSend?.()?.catch(withhold);
    } catch (error) {
      return withhold(error);
    }
  }

  restartClock(): void {
    if (this.openQuestions > 0 || this.finished) return;
    const delay = Math.min(this.options.timeout, this.ceiling - Date.now());
    // Past the ceiling the running timer must fire, however often progress arrives.
    if (delay <= 0 && this.timer) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(expire, timerDelay(Math.max(delay, 0)), this);
  }

  /** Stops the clock while a person thinks. Returns how much longer they may take. */
  pauseClock(): number {
    if (this.openQuestions++ === 0) this.waitingSince = Date.now();
    clearTimeout(this.timer);
    this.timer = undefined;
    return Math.max(MAX_ANSWER_WAIT - this.waited - (Date.now() - this.waitingSince), 0);
  }

  resumeClock(): void {
    if (--this.openQuestions > 0) return;
    const pause = Date.now() - this.waitingSince;
    this.waited += pause;
    this.ceiling += pause;
    this.restartClock();
  }

  stop(reason: 'timeout' | 'cancelled'): void {
    this.stopped ??= reason;
    this.step?.interrupt();
  }

  failure(): McpCatalogError {
    if (this.stopped === 'cancelled') {
      return new McpCatalogError('cancelled', 'The request was cancelled.');
    }
    const late = `The server did not answer within ${Math.round(this.options.timeout)} ms`;
    if (!this.sent) {
      return new McpCatalogError('server_unreachable', `${late}. Check that it is running.`);
    }
    const advice = this.forUser ? 'It may still have run the request' : 'Check that it is healthy';
    return new McpCatalogError('server_timeout', `${late}. ${advice}.`);
  }

  finish(): void {
    this.finished = true;
    clearTimeout(this.timer);
    if (this.cancel) this.options.signal?.removeEventListener('abort', this.cancel);
    this.ending?.abort();
  }
}

function expire(call: RemoteCall): void {
  call.stop('timeout');
}
