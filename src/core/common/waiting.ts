import type { McpCancelSignal } from './cancellation';
import { timerDelay } from './duration';

/**
 * Waits for `work` for a limited time. After that it returns or throws whatever `late` does, and
 * the work is not cancelled.
 */
export function within<Result, Late>(
  milliseconds: number,
  work: Result | Promise<Result>,
  late: () => Late,
): Promise<Result | Late> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise((resolve) => (timer = setTimeout(resolve, timerDelay(milliseconds))));
  return Promise.race([work, timeUp.then(late)]).finally(() => clearTimeout(timer));
}

/** Calls back when any of the signals aborts, or has. Returns the function that stops listening. */
export function onAbort(signals: McpCancelSignal[], listener: () => void): () => void {
  for (const signal of signals) signal.addEventListener('abort', listener);
  if (signals.some(({ aborted }) => aborted)) listener();
  return () => signals.forEach((signal) => signal.removeEventListener('abort', listener));
}
