import { DAY, HOUR, MINUTE } from '../../../core/common/duration';

const SHORTEST_SPAN = 10 * MINUTE;
const SPANS = [DAY, 6 * HOUR, HOUR];
/** A query that is not limited in time is planned for every partition, so their number is bounded. */
const MAX_PARTITIONS = 100;
/** A row outlives its retention by at most this share of it. */
const MAX_OVERSTAY = 1 / 6;

/** In milliseconds since 1970. `from` is included, and `to` is not. */
export interface Period {
  from: number;
  to: number;
}

/** The time that one partition covers. */
export function spanFor(retention: number): number {
  if (retention > MAX_PARTITIONS * DAY)
    return Math.min(Math.ceil(retention / MAX_PARTITIONS / DAY), 366) * DAY;
  return SPANS.find((span) => span <= retention * MAX_OVERSTAY) ?? SHORTEST_SPAN;
}

/** The partitions to add, so that two whole ones are always ahead of the clock. */
export function missingPeriods(existing: Period[], retention: number, now: number): Period[] {
  const span = spanFor(retention);
  const periods: Period[] = [];
  // After a gap, the default partition may hold calls up to this moment, and a new one must not cover those.
  const end = Math.max(0, ...existing.map(({ to }) => to));
  for (let from = end > now ? end : Math.ceil(now / 1000 + 2) * 1000; from < now + 2 * span;) {
    const to = (Math.floor(from / span) + 1) * span;
    periods.push({ from, to });
    from = to;
  }
  return periods;
}

/**
 * Rows before this time are to be deleted one by one. Expired rows are left alone if their partition
 * is about to be dropped, but not if it spans too long, is overdue or is the default one.
 */
export function rowCutoff(existing: Period[], retention: number, now: number): number {
  const cutoff = now - retention;
  const grace = Math.min(spanFor(retention), retention * MAX_OVERSTAY);
  const soonDropped = existing.filter(({ to }) => Math.abs(to - cutoff) <= grace);
  return Math.min(cutoff, ...soonDropped.map(({ from }) => from));
}
