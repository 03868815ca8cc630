import { IS_ERROR } from '../call-errors';

const LATENCY = `CASE WHEN failure IN ('denied', 'refused') THEN NULL ELSE duration_ms END`;

/** SQL that sums up rows of `mcp.calls` into the columns of a rollup. */
export const CALL_SUMS = `count(*) AS calls, count(*) FILTER (WHERE ${IS_ERROR}) AS errors,
  count(${LATENCY}) AS timed, coalesce(sum((${LATENCY})::float8), 0) AS total_ms`;

/** SQL that sums those columns up further. */
export const SUMS = `sum(calls::float8) AS calls, sum(errors::float8) AS errors, sum(timed::float8) AS timed, sum(total_ms) AS total_ms`;

/**
 * PostgreSQL's planner overestimates the rows in a range of ids. It would then compile the query or
 * read a whole partition, both of which cost more than they save.
 */
export const FOR_SHORT_RANGES =
  'SET LOCAL jit = off; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off';
