import { Injectable } from '@nestjs/common';
import { uuidv7 } from 'uuidv7';
import type { JsonObject } from '../common/json/json';
import { Database, type Transaction, columnsOf } from '../database/database';
import { type McpPage, iso, readHistory } from '../database/history';
import type { AuditQuery } from './audit-query.dto';

/**
 * A page ends early once its entries' details reach this size, since a server definition or a diff
 * may be large.
 */
const MAX_PAGE_BYTES = 4 * 2 ** 20;
const BYTES_BEFORE = `coalesce(sum(octet_length(details::text))
  OVER (ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)`;

export interface McpAuditEntry {
  id: string;
  at: string;
  /** Null for what discovery found by itself. */
  userId: string | null;
  /** Such as `server.created`, `approval.approved` or `tool.changed`. */
  action: string;
  /** The name of the server, tool or toolset. */
  target: string;
  details: JsonObject;
}

export type NewAuditEntry = Omit<McpAuditEntry, 'id' | 'at'> & { tenantId: string };

@Injectable()
export class AuditRepository {
  constructor(private readonly database: Database) {}

  /**
   * Writes entries in the transaction of the change that they describe, so that neither is stored
   * without the other.
   */
  async record(tx: Transaction, ...entries: NewAuditEntry[]): Promise<void> {
    if (entries.length === 0) return;
    await tx.query(
      `INSERT INTO mcp.audit (tenant_id, id, user_id, action, target, details)
       SELECT * FROM unnest($1::text[], $2::uuid[], $3::text[], $4::text[], $5::text[], $6::json[])`,
      columnsOf(
        entries.map(({ tenantId, userId, action, target, details }) => [
          tenantId,
          uuidv7(),
          userId,
          action,
          target,
          JSON.stringify(details),
        ]),
      ),
    );
  }

  async page(tenantId: string, query: AuditQuery): Promise<McpPage<McpAuditEntry>> {
    const select = `SELECT id, ${iso('at')} AS at, user_id AS "userId", action, target,
      CASE WHEN ${BYTES_BEFORE} < ${MAX_PAGE_BYTES} THEN details END AS details FROM mcp.audit`;
    const isFamily = query.action?.endsWith('.*');
    const where = {
      'user_id = ?': query.userId,
      [isFamily ? 'starts_with(action, ?)' : 'action = ?']: query.action?.replace(/\.\*$/, '.'),
      'target = ?': query.target,
    };
    const page = await readHistory<McpAuditEntry>(
      this.database,
      { select, tenantId, where },
      query,
    );
    const items = page.items.filter(({ details }) => details !== null);
    return items.length < page.items.length
      ? { items, nextCursor: items.at(-1)?.id ?? null }
      : page;
  }
}
