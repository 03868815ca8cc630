import { Injectable } from '@nestjs/common';
import { Database } from '../../core/database/database';
import type { CallRow } from './call-row';
import { CallWriter } from './call-writer.entity';

const ROWS_AT_ONCE = 1000;

/** The statement that says that a writer is alive. It takes the names of its two parameters. */
export function renewal(id: string, firstOpenCall: string): string {
  return `INSERT INTO mcp.call_writers VALUES (${id}, now(), ${firstOpenCall})
    ON CONFLICT (id) DO UPDATE SET seen_at = now(), first_open_call = excluded.first_open_call`;
}

/** The processes that have calls without an outcome. */
@Injectable()
export class CallWriterRepository {
  constructor(private readonly database: Database) {}

  async renew(id: string, firstOpenCall: string): Promise<void> {
    await this.database.query(renewal('$1', '$2'), [id, firstOpenCall]);
  }

  async remove(id: string): Promise<void> {
    await this.database.query('DELETE FROM mcp.call_writers WHERE id = $1', [id]);
  }

  /** Those that have not been seen for this many milliseconds. */
  silentFor(time: number): Promise<Omit<CallWriter, 'seenAt'>[]> {
    return this.database.query(
      `SELECT id, first_open_call AS "firstOpenCall" FROM mcp.call_writers WHERE seen_at < now() - $1 * interval '1 ms'`,
      [time],
    );
  }

  /** Some of a writer's calls that have no outcome. It jumps through the primary key from tenant to tenant. */
  openCallsOf({ id, firstOpenCall }: Omit<CallWriter, 'seenAt'>): Promise<CallRow[]> {
    return this.database.query(
      `WITH RECURSIVE tenants AS (
         SELECT min(tenant_id) AS name FROM mcp.calls
         UNION ALL
         SELECT (SELECT min(tenant_id) FROM mcp.calls WHERE tenant_id > name) FROM tenants WHERE name IS NOT NULL)
       SELECT open.* FROM tenants, LATERAL (
         SELECT tenant_id AS "tenantId", id, extract(epoch FROM started_at)::float8 * 1000 AS "startedAt", user_id AS "userId",
           kind, tool, server, approval_id AS "approvalId", request_bytes AS "requestBytes"
         FROM mcp.calls WHERE tenant_id = name AND id >= $2 AND writer = $1 AND duration_ms IS NULL AND failure IS NULL
         OFFSET 0) AS open
       LIMIT ${ROWS_AT_ONCE}`,
      [id, firstOpenCall],
    );
  }
}
