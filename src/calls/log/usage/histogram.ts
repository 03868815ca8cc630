// Durations are counted in bins, and a histogram is one long decimal number with a group of digits
// for each bin. So PostgreSQL's own `+` and `sum` merge histograms, exactly and at little cost.

/** Bins for each power of e. Each is then 5% wider than the last, so its middle is within 2.6% of any value in it. */
const BINS = 20;
const SHORTEST_MS = 0.01;
const FIRST_BIN = Math.round(Math.log(SHORTEST_MS) * BINS);
const DIGITS = 12;

/** SQL for the bin of a row of `mcp.calls`. */
export const BIN = `round(ln(greatest(duration_ms, ${SHORTEST_MS})) * ${BINS})`;

/** SQL that sums up rows with the columns `bin` and `timed`. */
export const HISTOGRAM = `sum(timed * ('1e' || (bin::int - (${FIRST_BIN})) * ${DIGITS})::numeric)`;

/** The duration that this share of the calls does not exceed, or null if there are none. */
export function percentile(histogram: string, share: number): number | null {
  const counts: number[] = [];
  for (let end = histogram.length; end > 0; end -= DIGITS)
    counts.push(Number(histogram.slice(Math.max(0, end - DIGITS), end)));
  const total = counts.reduce((sum, count) => sum + count, 0);
  if (total === 0) return null;
  let seen = 0;
  const index = counts.findIndex((count) => (seen += count) / total >= share);
  return Math.round(Math.exp((index + FIRST_BIN) / BINS) * 10) / 10;
}
