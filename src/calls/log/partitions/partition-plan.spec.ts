import { expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../core/common/duration';
import { missingPeriods, rowCutoff, spanFor } from './partition-plan';

const NOW = 20_000 * DAY + HOUR;

it.each([
  [SECOND, 10 * MINUTE],
  [12 * HOUR, HOUR],
  [2 * DAY, 6 * HOUR],
  [7 * DAY, DAY],
  [365 * DAY, 4 * DAY],
])('keeps a retention of %d ms in partitions of %d', (retention, span) => {
  expect(spanFor(retention)).toBe(span);
});

it('goes on from the last partition, or from just after now if that has ended', () => {
  const midnight = NOW - HOUR;
  expect(missingPeriods([{ from: 0, to: NOW + DAY }], 90 * DAY, NOW)).toEqual([
    { from: NOW + DAY, to: midnight + 2 * DAY },
    { from: midnight + 2 * DAY, to: midnight + 3 * DAY },
  ]);
  expect(missingPeriods([{ from: 0, to: midnight }], 90 * DAY, NOW)[0].from).toBe(NOW + 2 * SECOND);
});

it('deletes row by row only where no partition is about to be dropped', () => {
  const cutoff = NOW - 6 * HOUR;
  const endingAfter = (time: number) => rowCutoff([{ from: 5, to: cutoff + time }], 6 * HOUR, NOW);
  expect([HOUR, -HOUR, DAY, -DAY].map(endingAfter)).toEqual([5, 5, cutoff, cutoff]);
});
