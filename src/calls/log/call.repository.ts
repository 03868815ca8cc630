import { Injectable } from '@nestjs/common';
import type { McpCallOutcome } from '../../core/common/mcp-types';
import { Database } from '../../core/database/database';
import { type McpPage, iso, readHistory } from '../../core/database/history';
import type { CallQuery } from './call-query.dto';
import type { McpCallRecord } from './call-record';
import { HiddenServers, hiddenParameter, notHidden } from './hidden-servers';

/** A row of the log. The fields after `requestBytes` are set when the call ends. */
export interface CallRow {
  tenantId: string;
  id: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  userId: string;
  tool: string;
  server: string | null;
  approvalId: string | null;
  requestBytes: number;
  responseBytes?: number;
  durationMs?: number;
  outcome?: McpCallOutcome;
  errorCode?: string;
  warning?: string;
}

const OUTCOME = `coalesce(failure, CASE WHEN duration_ms IS NULL THEN 'unknown' ELSE 'ok' END)`;

/** Writes calls in batches, through SQL functions that keep their plans, and reads them by page. */
@Injectable()
export class CallRepository {
  constructor(private readonly database: Database) {}

  async start(rows: CallRow[]): Promise<void> {
    await this.database.query('SELECT mcp.start_calls($1)', [JSON.stringify(rows)]);
  }

  /** Safe to repeat. A call that never started, such as a denied one, gets its row here. */
  async end(rows: CallRow[]): Promise<void> {
    await this.database.query('SELECT mcp.end_calls($1)', [JSON.stringify(rows)]);
  }

  page(tenantId: string, query: CallQuery, hidden: HiddenServers): Promise<McpPage<McpCallRecord>> {
    const select = `SELECT id, ${iso('started_at')} AS "startedAt", user_id AS "userId", tool, server,
      approval_id AS "approvalId", ${OUTCOME} AS outcome, error_code AS "errorCode", warning,
      duration_ms AS "durationMs", request_bytes AS "requestBytes", response_bytes AS "responseBytes"
      FROM mcp.calls`;
    const isDerived = query.outcome === 'ok' || query.outcome === 'unknown';
    const where = {
      'user_id = ?': query.userId,
      'tool = ?': query.tool,
      'server = ?': query.server,
      [notHidden('?')]: hiddenParameter(hidden),
      [`${isDerived ? OUTCOME : 'failure'} = ?`]: query.outcome,
    };
    return readHistory(this.database, { select, tenantId, where }, query);
  }
}
