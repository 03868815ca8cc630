import { DAY, HOUR, MINUTE } from '../../../core/common/duration';
import type { Period } from '../partitions/partition-plan';

/** Calls are summed up a quarter of an hour at a time. */
export const QUARTER = 15 * MINUTE;

/** What a rollup sums up: all of a tenant's calls, those to one server, or those of one tool. */
export type Grain = 'tenant' | 'server' | 'tool';

/** The lengths of time that the rollups of each grain cover, longest first. */
export const SPANS: Record<Grain, number[]> = {
  tenant: [HOUR, MINUTE],
  server: [DAY, HOUR, QUARTER],
  tool: [DAY, HOUR, QUARTER],
};

/** A part of a range, to be read from the rollups of this span, or from the log itself if that is 0. */
export interface Piece extends Period {
  span: number;
}

/** What is left of a period without some quarters, which are in order. */
export function withoutQuarters({ from, to }: Period, quarters: number[]): Period[] {
  const starts = [from, ...quarters.map((at) => Math.max(from, at + QUARTER))];
  return starts
    .map((start, index) => ({ from: start, to: Math.min(to, quarters[index] ?? to) }))
    .filter((period) => period.from < period.to);
}

/** Splits a range into the longest rollups that fit within it and within the `current` periods, and the rest. */
export function cover(range: Period, current: Period[], spans: number[]): Piece[] {
  const pieces: Piece[] = [];
  let at = range.from;
  for (const period of current) {
    const [from, to] = [Math.max(at, period.from), Math.min(range.to, period.to)];
    if (from >= to) continue;
    pieces.push(...split(at, from, []), ...split(from, to, spans));
    at = to;
  }
  return [...pieces, ...split(at, range.to, [])];
}

function split(from: number, to: number, [span, ...shorter]: number[]): Piece[] {
  if (from >= to) return [];
  if (!span) return [{ from, to, span: 0 }];
  const [first, last] = [Math.ceil(from / span) * span, Math.floor(to / span) * span];
  if (first >= last) return split(from, to, shorter);
  return [
    ...split(from, first, shorter),
    { from: first, to: last, span },
    ...split(last, to, shorter),
  ];
}
