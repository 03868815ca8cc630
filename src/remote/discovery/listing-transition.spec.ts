import { expect, it } from 'vitest';
import { McpCatalogError } from '../../core/common/errors';
import { listingAfter } from './listing-transition';

const timing = { refreshInterval: 300_000, staleToolRetention: 900_000 };
const ready = { state: 'ready', serving: true, listedAt: new Date(0), failures: 0, warnings: [] };
const fail = (code, { at = 1, before = ready, details, ...options } = {}) =>
  listingAfter(
    before,
    { error: new McpCatalogError(code, 'why', details) },
    { ...timing, ...options },
    new Date(at),
  );

it('keeps tools for the retention, counted from the last good listing', () => {
  expect(fail('server_timeout', { at: 899_999 })).toMatchObject({ state: 'stale', serving: true });
  expect(fail('server_timeout', { at: 900_000 })).toMatchObject({
    state: 'unreachable',
    serving: false,
  });
  expect(fail('server_timeout', { at: 0, staleToolRetention: 0 }).serving).toBe(false);
});

it('drops the tools of a misconfigured server at once', () => {
  expect(fail('server_misconfigured')).toMatchObject({ state: 'misconfigured', serving: false });
});

it('backs off with jitter up to the refresh interval, and honours Retry-After', () => {
  const delays = (failures) =>
    Array.from(
      { length: 50 },
      () => fail('server_unreachable', { before: { ...ready, failures } }).dueIn,
    );
  expect(new Set(delays(0)).size).toBeGreaterThan(1);
  expect(Math.max(...delays(0))).toBeLessThanOrEqual(Math.min(...delays(1)));
  expect(Math.max(...delays(5000))).toBeLessThanOrEqual(timing.refreshInterval);
  expect(fail('server_busy', { details: { retryAfter: 600 } }).dueIn).toBe(600_000);
});

it('lists a healthy server again with jitter, within the refresh interval', () => {
  const listed = { list: { hash: 'a' }, warnings: [] };
  const delays = Array.from({ length: 50 }, () => listingAfter(ready, listed, timing).dueIn);
  expect(new Set(delays).size).toBeGreaterThan(1);
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(0.95 * timing.refreshInterval);
  expect(Math.max(...delays)).toBeLessThanOrEqual(timing.refreshInterval);
});
