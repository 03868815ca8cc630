import { isUUID } from 'class-validator';
import { IsCount, IsInstant, Omittable, Satisfies } from '../common/validation';
import type { Sql } from './database';

export const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** Newest first. Pass `nextCursor` as `cursor` for the next page; it is null on the last. */
export interface McpPage<Item> {
  items: Item[];
  nextCursor: string | null;
}

export class HistoryQuery {
  /** 1 to 1,000. Default 50. */
  @Omittable()
  @IsCount(MAX_PAGE_SIZE)
  limit?: number;

  /** Only what is older than the item with this id. */
  @Omittable()
  @Satisfies((value) => isUUID(value), 'must be the nextCursor of the page before', {
    format: 'uuid',
  })
  cursor?: string;

  /** At or after this time. */
  @Omittable()
  @IsInstant()
  from?: string;

  /** Before this time. */
  @Omittable()
  @IsInstant()
  to?: string;
}

/** Ids are UUIDv7, which begin with their time, so a range of time is a range of the primary key. */
export function firstIdAt(time: number): string {
  const milliseconds = Math.max(0, Math.floor(time)).toString(16).padStart(12, '0');
  return milliseconds.padEnd(32, '0');
}

/** The time that an id begins with, in milliseconds since 1970. */
export function timeOfId(id: string): number {
  return parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
}

export interface HistorySource {
  /** `SELECT ... FROM ...`, on a table whose key is `(tenant_id, id)`. */
  select: string;
  tenantId: string;
  /** Conditions, each with `?` for its value. One whose value is undefined is left out. */
  where: Record<string, unknown>;
  /** For a partitioned table: older rows are queried only if the newer ones do not fill the page. */
  splitAt?: number;
}

/**
 * Reads one page, starting from the cursor's id, so that the cost does not grow with the length of
 * the history.
 */
export async function readHistory<Row extends { id: string }>(
  sql: Sql,
  { select, tenantId, where, splitAt }: HistorySource,
  { limit = DEFAULT_PAGE_SIZE, cursor, from, to }: HistoryQuery,
): Promise<McpPage<Row>> {
  const read = (count: number, part: HistorySource['where']) => {
    const conditions = Object.entries<unknown>({
      'tenant_id = ?': tenantId,
      'id < ?': cursor,
      'id >= ?': from && firstIdAt(Date.parse(from)),
      '? > id': to && firstIdAt(Date.parse(to)),
      ...where,
      ...part,
    }).filter(([, value]) => value !== undefined);
    const clauses = conditions.map(([clause], index) =>
      clause.replaceAll('?', () => `$${index + 1}`),
    );
    return sql.query<Row>(
      `${select} WHERE ${clauses.join(' AND ')} ORDER BY id DESC LIMIT ${count}`,
      conditions.map(([, value]) => value),
    );
  };
  const split = splitAt === undefined ? undefined : firstIdAt(splitAt);
  // The split is written with NOT so that its keys do not replace those of `cursor` and `from`.
  const rows = await read(limit + 1, { 'NOT id < ?': split });
  if (split && rows.length <= limit)
    rows.push(...(await read(limit + 1 - rows.length, { 'NOT id >= ?': split })));
  const items = rows.slice(0, limit);
  return { items, nextCursor: (rows.length > limit && items.at(-1)?.id) || null };
}

/** SQL for a timestamp column as the ISO 8601 text that the API answers with. */
export function iso(column: string): string {
  return `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}
