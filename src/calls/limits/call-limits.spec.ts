import { beforeEach, expect, it, vi } from 'vitest';
import { SECOND } from '../../core/common/duration';
import type { Settings } from '../../core/options/settings';
import { CallLimits } from './call-limits';

beforeEach(() => {
  vi.useFakeTimers();
  return () => void vi.useRealTimers();
});

const limitsOf = (settings: Partial<Settings>) => new CallLimits(settings as Settings);

it("spends none of a server's rate on a call that the tenant's rate refuses", async () => {
  const limits = limitsOf({ maxCallsPerMinutePerServer: 2, maxCallsPerMinutePerTenant: 2 });
  for (const _ of [1, 2]) await limits.spend('tenant', 'a');
  vi.advanceTimersByTime(50 * SECOND);
  for (const _ of [1, 2, 3]) await expect(limits.spend('tenant', 'b')).rejects.toThrow('PerTenant');
  vi.advanceTimersByTime(11 * SECOND);
  for (const _ of [1, 2]) await limits.spend('tenant', 'b');
  await expect(limits.spend('tenant', 'b')).rejects.toThrow('PerServer');
});

it('refuses a call that has queued for toolCallTimeout, and frees its place', async () => {
  const limits = limitsOf({
    maxCallsInFlightPerServer: 1,
    maxQueuedCallsPerServer: 1,
    toolCallTimeout: SECOND,
  });
  expect(limits.enter('a')).toBeUndefined();
  const late = limits.enter('a');
  vi.advanceTimersByTime(SECOND);
  await expect(late).rejects.toMatchObject({ code: 'limit_exceeded' });

  const next = limits.enter('a');
  limits.leave('a');
  await expect(next).resolves.toBeUndefined();
  expect(vi.getTimerCount()).toBe(0);
});
