import { Injectable } from '@nestjs/common';
import { MINUTE } from '../../../core/common/duration';
import { Database } from '../../../core/database/database';
import { firstIdAt } from '../../../core/database/history';
import { IS_ERROR } from '../call-errors';
import { HiddenServers, hiddenParameter, notHidden } from '../hidden-servers';
import type { McpServerUsage, McpToolUsage, McpUsageFigures } from './usage';
import type { UsageQuery } from './usage-query.dto';
import type { UsageRange } from './usage-range';

/**
 * Durations are counted in a histogram with this many bins for each power of e. Each bin is then 5%
 * wider than the last, so its middle is within 2.6% of any value in it.
 */
const BINS = 20;

/** The time in a call's id may differ a little from its start, so the range of ids is this much wider. */
const CLOCK_SLACK = MINUTE;

const MAX_TOOLS = 200;

const LATENCY = `CASE WHEN failure IN ('denied', 'refused') THEN NULL ELSE duration_ms END`;
const SELECTED_CALLS = `mcp.calls WHERE tenant_id = $1 AND id >= $2 AND id < $3
  AND started_at >= $4 AND started_at < $5 AND ($6::text IS NULL OR server = $6)
  AND ($7::text IS NULL OR tool = $7) AND ($8::text IS NULL OR user_id = $8)
  AND ${notHidden('$9')}`;

type Filters = Pick<UsageQuery, 'server' | 'tool' | 'userId'> & { hidden: HiddenServers };

const percentile = (share: number) =>
  `round(exp(min(bin) FILTER (WHERE share >= ${share}) / ${BINS})::numeric, 1)::float8`;

/** Reads the call log itself: with no rollup and no index of its own, it costs a call nothing. */
@Injectable()
export class UsageRepository {
  constructor(private readonly database: Database) {}

  /**
   * One row for each interval that has calls, and one whose `at` is null for them all. Percentiles
   * come from a histogram, since exact ones would sort every row.
   */
  overTime(tenantId: string, range: UsageRange, filters: Filters) {
    return this.database.query<McpUsageFigures & { at: Date | null }>(
      `WITH bins AS (
         SELECT date_bin($10::interval, started_at, $4) AS at,
           round(ln(greatest(duration_ms, 0.01)) * ${BINS}) AS bin, count(*) AS calls,
           count(*) FILTER (WHERE ${IS_ERROR}) AS errors, count(${LATENCY}) AS timed
         FROM ${SELECTED_CALLS} GROUP BY 1, 2
       ), shares AS (
         SELECT at, bin, sum(calls) AS calls, sum(errors) AS errors,
           sum(sum(timed)) OVER (PARTITION BY at ORDER BY bin)
             / nullif(sum(sum(timed)) OVER (PARTITION BY at), 0) AS share
         FROM bins GROUP BY GROUPING SETS ((at, bin), (bin))
       )
       SELECT at, sum(calls)::float8 AS calls, sum(errors)::float8 AS errors,
         ${percentile(0.5)} AS "p50Ms", ${percentile(0.95)} AS "p95Ms"
       FROM shares GROUP BY at`,
      [...selection(tenantId, range, filters), `${range.interval} milliseconds`],
    );
  }

  byServer(tenantId: string, range: UsageRange, filters: Filters): Promise<McpServerUsage[]> {
    return this.database.query(
      `SELECT server, count(*)::float8 AS calls,
         (count(*) FILTER (WHERE ${IS_ERROR}))::float8 AS errors,
         round(avg(${LATENCY})::numeric, 1)::float8 AS "meanMs"
       FROM ${SELECTED_CALLS} GROUP BY server ORDER BY calls DESC, server`,
      selection(tenantId, range, filters),
    );
  }

  byTool(tenantId: string, range: UsageRange, filters: Filters): Promise<McpToolUsage[]> {
    return this.database.query(
      `SELECT tool, server, count(*)::float8 AS calls,
         (count(*) FILTER (WHERE ${IS_ERROR}))::float8 AS errors,
         round(avg(${LATENCY})::numeric, 1)::float8 AS "meanMs"
       FROM ${SELECTED_CALLS} GROUP BY tool, server ORDER BY calls DESC, tool, server LIMIT ${MAX_TOOLS}`,
      selection(tenantId, range, filters),
    );
  }
}

function selection(tenantId: string, { from, to }: UsageRange, filters: Filters): unknown[] {
  const ids = [firstIdAt(from - CLOCK_SLACK), firstIdAt(to + CLOCK_SLACK)];
  const { server, tool, userId, hidden } = filters;
  return [
    tenantId,
    ...ids,
    new Date(from),
    new Date(to),
    server,
    tool,
    userId,
    hiddenParameter(hidden),
  ];
}
