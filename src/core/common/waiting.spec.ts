import { expect, it, onTestFinished, vi } from 'vitest';
import { onAbort, within } from './waiting';

it('gives what comes first, and leaves no timer behind', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  expect(await within(10, Promise.resolve('work'), () => 'late')).toBe('work');
  expect(vi.getTimerCount()).toBe(0);

  const late = within(10, new Promise(() => {}), () => 'late');
  vi.advanceTimersByTime(10);
  expect(await late).toBe('late');
});

it('hears of an abort that has happened or happens, until it is stopped', () => {
  const [first, second] = [new AbortController(), new AbortController()];
  const listener = vi.fn<() => void>();
  onAbort([AbortSignal.abort()], listener);
  const stop = onAbort([first.signal, second.signal], listener);
  second.abort();
  stop();
  first.abort();
  expect(listener).toHaveBeenCalledTimes(2);
});
