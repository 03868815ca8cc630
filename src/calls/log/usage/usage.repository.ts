import { Injectable } from '@nestjs/common';
import { Database, type Sql, columnsOf } from '../../../core/database/database';
import { firstIdAt } from '../../../core/database/history';
import { HiddenServers, hiddenParameter, notHidden, openToAll } from '../hidden-servers';
import type { Period } from '../partitions/partition-plan';
import { CALL_SUMS, FOR_SHORT_RANGES, SUMS } from './call-sums';
import { BIN, HISTOGRAM, percentile } from './histogram';
import { type Grain, SPANS, cover } from './rollup-cover';
import { RollupRepository } from './rollup.repository';
import type { McpServerUsage, McpToolUsage, McpUsageFigures } from './usage';
import type { UsageQuery } from './usage-query.dto';
import type { UsageRange } from './usage-range';

const MAX_TOOLS = 200;
const NO_PIECES = [[], [], [], [], [], []];

type Filters = Pick<UsageQuery, 'server' | 'tool' | 'userId' | 'byTool'> & {
  hidden: HiddenServers;
  /** Earlier calls are past their retention, and are not counted. */
  keptSince?: number;
};

interface Reading {
  tx: Sql;
  tenantId: string;
  filters: Filters;
  /** The periods in which rollups can answer. */
  current: Period[];
}

interface PointSums {
  /** Null for the whole range. */
  point: number | null;
  calls: number | null;
  errors: number | null;
  histogram: string | null;
}

/** Reads usage from the rollups where they fit, and the rest from the call log itself. */
@Injectable()
export class UsageRepository {
  constructor(
    private readonly database: Database,
    private readonly rollups: RollupRepository,
  ) {}

  /** `points` has each interval that has calls by its index, and all of them together under null. */
  read(tenantId: string, range: UsageRange, filters: Filters) {
    return this.database.transaction(async (tx) => {
      await tx.query(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; ${FOR_SHORT_RANGES}`);
      // Rollups for each user would be nearly as many as the calls. The log has an index by user.
      const current = filters.userId === undefined ? await this.rollups.current(tx, tenantId) : [];
      const reading = { tx, tenantId, filters, current };
      return {
        points: await overTime(reading, range),
        servers: await busiest<McpServerUsage>(reading, range, 'server'),
        tools: filters.byTool
          ? await busiest<McpToolUsage>(reading, range, 'tool, server', MAX_TOOLS)
          : undefined,
      };
    });
  }
}

async function overTime(reading: Reading, { from, to, interval, points }: UsageRange) {
  const { server, tool, hidden } = reading.filters;
  const isWhole = server === undefined && hidden.names.length === 0;
  const periods = Array.from({ length: points }, (_, index) => ({
    from: from + index * interval,
    to: Math.min(to, from + (index + 1) * interval),
  }));
  const { sql, parameters } = sums(reading, periods, {
    grain: tool === undefined ? (isWhole ? 'tenant' : 'server') : 'tool',
    ofRollups: `${SUMS}, sum(histogram) AS histogram`,
    ofCalls: (calls) =>
      `SELECT ${SUMS}, ${HISTOGRAM} FROM (SELECT ${BIN} AS bin, ${CALL_SUMS} FROM ${calls} GROUP BY 1) AS bins`,
  });
  const rows = await reading.tx.query<PointSums>(
    `SELECT point, sum(calls) AS calls, sum(errors) AS errors, sum(histogram) AS histogram
     FROM (${sql}) AS sums WHERE calls > 0 GROUP BY ROLLUP (point)`,
    parameters,
  );
  return new Map(rows.map((row) => [row.point, figuresOf(row)]));
}

function figuresOf({ calls, errors, histogram }: PointSums): McpUsageFigures {
  const [p50Ms = null, p95Ms = null] = [0.5, 0.95].map((share) =>
    percentile(histogram ?? '', share),
  );
  return { calls: calls ?? 0, errors: errors ?? 0, p50Ms, p95Ms };
}

function busiest<Row>(
  reading: Reading,
  range: Period,
  key: 'server' | 'tool, server',
  limit?: number,
): Promise<Row[]> {
  const { sql, parameters } = sums(reading, [range], {
    grain: key === 'server' && reading.filters.tool === undefined ? 'server' : 'tool',
    ofRollups: `${key}, ${SUMS}`,
    groups: `GROUP BY ${key}`,
    ofCalls: (calls) => `SELECT ${key}, ${CALL_SUMS} FROM ${calls} GROUP BY ${key}`,
  });
  return reading.tx.query(
    `SELECT ${key}, sum(calls) AS calls, sum(errors) AS errors,
       round((sum(total_ms) / nullif(sum(timed), 0))::numeric, 1)::float8 AS "meanMs"
     FROM (${sql}) AS sums GROUP BY ${key} ORDER BY calls DESC, ${key} LIMIT ${limit ?? 'ALL'}`,
    parameters,
  );
}

/** How to get the same columns from rollups and from calls. */
interface Shape {
  grain: Grain;
  ofRollups: string;
  groups?: string;
  ofCalls: (calls: string) => string;
}

/** The query for rows that add up to the usage in each period, whose index is their `point`. */
function sums({ tenantId, filters, current }: Reading, periods: Period[], shape: Shape) {
  const { grain, ofRollups, groups = '', ofCalls } = shape;
  const { server, tool, userId, hidden, keptSince = 0 } = filters;
  const pieces = periods.flatMap((period, point) =>
    cover({ from: Math.max(period.from, keptSince), to: period.to }, current, SPANS[grain]).map(
      ({ span, from, to }) => [point, span, from, to, firstIdAt(from), firstIdAt(to)],
    ),
  );

  const ids = [periods[0]!.from, periods.at(-1)!.to].map(firstIdAt);
  const parameters = [
    tenantId,
    server,
    tool,
    userId,
    hiddenParameter(hidden),
    ...ids,
    ...(pieces.length > 0 ? columnsOf(pieces) : NO_PIECES),
  ];

  const eachPiece = (which: string, select: string) => `SELECT point, part.*
    FROM unnest($8::int[], $9::int[], $10::int8[], $11::int8[], $12::uuid[], $13::uuid[]) AS piece (point, length, since, until, first_id, end_id),
      LATERAL (${select}) AS part WHERE ${which}`;
  const wanted = `tenant_id = $1 AND ($2::text IS NULL OR server = $2) AND ($3::text IS NULL OR tool = $3)`;
  // The ids of the whole range let the planner leave other partitions out.
  const calls = `mcp.calls WHERE ${wanted} AND ($4::text IS NULL OR user_id = $4)
    AND id >= first_id AND id < end_id AND id >= $6 AND id < $7`;
  const rollups = `(SELECT nullif(server, '') AS server, tool, is_personal, tenant_id, calls, errors, timed, total_ms, histogram
    FROM mcp.usage_rollups WHERE grain = '${grain}' AND span = length AND at >= since AND at < until) AS rollups`;
  const parts = [
    eachPiece(
      'length > 0',
      `SELECT ${ofRollups} FROM ${rollups} WHERE ${wanted} AND ${openToAll('$5')} ${groups}`,
    ),
    eachPiece('length = 0', ofCalls(`${calls} AND ${notHidden('$5')}`)),
  ];
  // Rollups name no user, so they leave out the caller's own calls to hidden servers too.
  if (hidden.names.length > 0)
    parts.push(
      eachPiece(
        'length > 0',
        ofCalls(
          `${calls} AND user_id = $${parameters.push(hidden.userId)} AND NOT ${openToAll('$5')}`,
        ),
      ),
    );
  return { sql: parts.join(' UNION ALL '), parameters };
}
