import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Raw, type Repository } from 'typeorm';
import type { McpCaller } from '../../../core/common/caller';
import type { McpLogMessage } from '../../../core/common/mcp-types';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { Database, type Sql } from '../../../core/database/database';
import { StoredGatewaySession } from './gateway-session.entity';

const KEPT_UNUSED = '30 days';
const MAX_SESSIONS_PER_USER = 1000;
export const MAX_SUBSCRIPTIONS = 100;

/**
 * The settings that a client from before 2026-07-28 sends only once, and that every replica must
 * therefore be able to look up.
 */
export interface GatewaySession {
  id: string;
  protocolVersion: string;
  /** The kinds of elicitation that the client can show: `form`, `url`. */
  questionModes: string[];
  /** Whether the client has declared the extension for MCP Apps. */
  showsApps: boolean;
  logLevel: McpLogMessage['level'] | null;
  subscriptions: string[];
  /** What the client calls itself. */
  clientName: string | null;
}

/** The stored sessions. A statement that must read and write in one step is written in SQL. */
@Injectable()
export class GatewaySessionRepository {
  constructor(
    @InjectRepository(StoredGatewaySession, DATA_SOURCE)
    private readonly sessions: Repository<StoredGatewaySession>,
    private readonly database: Database,
  ) {}

  /** Also drops the user's least recently used sessions, since many clients never end theirs. */
  async insert({ tenantId, userId }: McpCaller, session: GatewaySession): Promise<void> {
    await this.database.query(
      `WITH surplus AS (
         DELETE FROM mcp.gateway_sessions WHERE tenant_id = $1 AND id IN (
           SELECT id FROM mcp.gateway_sessions WHERE tenant_id = $1 AND user_id = $2
           ORDER BY used_at DESC OFFSET ${MAX_SESSIONS_PER_USER - 1}))
       INSERT INTO mcp.gateway_sessions (tenant_id, user_id, id, protocol_version, question_modes, client_name, shows_apps)
       VALUES ($1, $2, $3, $4, $5, $6, $7)`,
      [
        tenantId,
        userId,
        session.id,
        session.protocolVersion,
        session.questionModes,
        session.clientName,
        session.showsApps,
      ],
    );
  }

  /** Reads a session and marks it as used. */
  async use(tenantId: string, id: string): Promise<GatewaySession | undefined> {
    const [session] = await this.database.query<GatewaySession>(
      `UPDATE mcp.gateway_sessions SET used_at = now() WHERE tenant_id = $1 AND id = $2
       RETURNING id, protocol_version AS "protocolVersion", question_modes AS "questionModes",
         log_level AS "logLevel", subscriptions, client_name AS "clientName", shows_apps AS "showsApps"`,
      [tenantId, id],
    );
    return session;
  }

  async setLogLevel(
    sql: Sql,
    tenantId: string,
    id: string,
    logLevel: McpLogMessage['level'],
  ): Promise<void> {
    await sql.using(this.sessions, (sessions) => sessions.update({ tenantId, id }, { logLevel }));
  }

  /** Adds a subscription. Returns false if the session already has `MAX_SUBSCRIPTIONS` others. */
  async subscribe(sql: Sql, tenantId: string, id: string, uri: string): Promise<boolean> {
    const changed = await sql.query(
      `UPDATE mcp.gateway_sessions SET subscriptions = array_remove(subscriptions, $3) || $3::text
       WHERE tenant_id = $1 AND id = $2
         AND cardinality(array_remove(subscriptions, $3)) < ${MAX_SUBSCRIPTIONS} RETURNING id`,
      [tenantId, id, uri],
    );
    return changed.length > 0;
  }

  async unsubscribe(sql: Sql, tenantId: string, id: string, uri: string): Promise<void> {
    await sql.query(
      `UPDATE mcp.gateway_sessions SET subscriptions = array_remove(subscriptions, $3)
       WHERE tenant_id = $1 AND id = $2`,
      [tenantId, id, uri],
    );
  }

  async remove(sql: Sql, tenantId: string, id: string): Promise<void> {
    await sql.using(this.sessions, (sessions) => sessions.delete({ tenantId, id }));
  }

  /** Deletes the sessions of every tenant that have not been used for `KEPT_UNUSED`. */
  async removeUnused(): Promise<void> {
    const usedAt = Raw((column) => `${column} < now() - interval '${KEPT_UNUSED}'`);
    await this.database.using(this.sessions, (sessions) => sessions.delete({ usedAt }));
  }
}
