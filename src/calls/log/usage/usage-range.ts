import { DAY, HOUR, MINUTE, parseDuration } from '../../../core/common/duration';
import { invalid } from '../../../core/common/errors';
import type { UsageQuery } from './usage-query.dto';

export const MAX_POINTS = 1000;
const MAX_DEFAULT_POINTS = 100;
const ROUND_INTERVALS = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR];

/** Times are milliseconds since 1970. */
export interface UsageRange {
  from: number;
  to: number;
  interval: number;
  points: number;
}

export function usageRange(query: UsageQuery): UsageRange {
  // The end is not included, and a call of this very millisecond should be.
  const to = query.to ? Date.parse(query.to) : Date.now() + 1;
  const from = query.from ? Date.parse(query.from) : to - DAY;
  if (from >= to) throw invalid([{ field: 'from', message: 'must be before to' }]);

  const interval = query.interval ? parseDuration(query.interval) : defaultInterval(to - from);
  const points = Math.ceil((to - from) / interval);
  if (points <= MAX_POINTS) return { from, to, interval, points };
  const message = `must divide the range into at most ${MAX_POINTS} points`;
  throw invalid([{ field: 'interval', message }]);
}

function defaultInterval(span: number): number {
  const least = span / MAX_DEFAULT_POINTS;
  return ROUND_INTERVALS.find((interval) => interval >= least) ?? Math.ceil(least / DAY) * DAY;
}
