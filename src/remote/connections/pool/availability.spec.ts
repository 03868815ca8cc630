import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { McpCatalogError } from '../../../core/common/errors';
import { Availability } from './availability';

const DOWN = new McpCatalogError('server_unreachable', 'down');
const BUSY = new McpCatalogError('server_busy', 'busy', { retryAfter: 60 });

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Reports a failure, and returns for how long requests are then refused. */
function pauseAfter(availability: Availability, error: unknown): number {
  availability.failed(error);
  for (let pause = 0; ; pause += 25) {
    try {
      availability.check(false);
      return pause;
    } catch {
      vi.advanceTimersByTime(25);
    }
  }
}

describe('Availability', () => {
  it('backs off with jitter up to a ceiling, and starts over after a success', () => {
    const availability = new Availability();
    const pauses = Array.from({ length: 14 }, () => pauseAfter(availability, DOWN));
    expect(pauses[0]).toBeLessThanOrEqual(250);
    expect(pauses.slice(7).every((pause) => pause >= 15_000 && pause <= 30_000)).toBe(true);
    expect(new Set(pauses.slice(7)).size).toBeGreaterThan(1);
    availability.succeeded();
    expect(pauseAfter(availability, DOWN)).toBeLessThanOrEqual(250);
  });

  it('counts calls that fail together as one failure', () => {
    const availability = new Availability();
    for (let calls = 0; calls < 50; calls++) availability.failed(DOWN);
    expect(pauseAfter(availability, DOWN)).toBeLessThanOrEqual(250);
  });

  it('lets a refresh through a back-off, but nothing through a Retry-After', () => {
    const availability = new Availability();
    availability.failed(DOWN);
    expect(() => availability.check(true)).not.toThrow();
    availability.failed(BUSY);
    availability.succeeded();
    expect(() => availability.check(true)).toThrow('busy');
    expect(pauseAfter(availability, DOWN)).toBe(60_000);
  });

  it("is not moved by one request's error", () => {
    expect(pauseAfter(new Availability(), new McpCatalogError('server_failed', 'no'))).toBe(0);
  });
});
