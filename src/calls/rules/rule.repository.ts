import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { uuidv7 } from 'uuidv7';
import type { McpCaller } from '../../core/common/caller';
import { contentHash } from '../../core/common/json/json';
import { Database, type Transaction } from '../../core/database/database';
import { iso } from '../../core/database/history';
import type { NewRule, Rule } from './rule';

/** How long an expired rule stays in the list, so that an admin can see why calls ask again. */
const KEPT_AFTER_EXPIRY = `interval '7 days'`;

const COLUMNS = `id, effect, tool, server, user_id AS "userId", conditions,
  ${iso('expires_at')} AS "expiresAt", reason, versions, reach, created_by AS "createdBy",
  ${iso('created_at')} AS "createdAt"`;

@Injectable()
export class RuleRepository {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  list(tenantId: string): Promise<Rule[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM mcp.approval_rules WHERE tenant_id = $1 ORDER BY id DESC`,
      [tenantId],
    );
  }

  /** Makes a tenant's new rules take turns, so that there are no twins and the cap holds. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`rules:${tenantId}`, work);
  }

  /** The rule that says exactly the same. */
  async findTwin(tx: Transaction, tenantId: string, rule: NewRule) {
    const [row] = await tx.query<Rule>(
      `SELECT ${COLUMNS} FROM mcp.approval_rules WHERE tenant_id = $1 AND fingerprint = $2`,
      [tenantId, contentHash(rule)],
    );
    return row;
  }

  /** Deletes the rules that expired long ago, and counts the rest. */
  async pruneAndCount(tx: Transaction, tenantId: string): Promise<number> {
    const [row] = await tx.query<{ count: number }>(
      `WITH pruned AS (
         DELETE FROM mcp.approval_rules
         WHERE tenant_id = $1 AND expires_at < now() - ${KEPT_AFTER_EXPIRY} RETURNING id
       )
       SELECT (count(*) - (SELECT count(*) FROM pruned))::int AS count
       FROM mcp.approval_rules WHERE tenant_id = $1`,
      [tenantId],
    );
    return row?.count ?? 0;
  }

  async insert(tx: Transaction, caller: McpCaller, rule: NewRule): Promise<Rule> {
    const [row] = await tx.query<Rule>(
      `INSERT INTO mcp.approval_rules (tenant_id, id, fingerprint, effect, tool, server, user_id,
         conditions, expires_at, reason, versions, reach, created_by)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING ${COLUMNS}`,
      [
        caller.tenantId,
        uuidv7(),
        contentHash(rule),
        rule.effect,
        rule.tool,
        rule.server,
        rule.userId,
        JSON.stringify(rule.conditions),
        rule.expiresAt,
        rule.reason,
        rule.versions,
        rule.reach,
        caller.userId,
      ],
    );
    return row as Rule;
  }

  async delete(tx: Transaction, tenantId: string, id: string): Promise<Rule | undefined> {
    if (!isUUID(id)) return undefined;
    const [row] = await tx.query<Rule>(
      `DELETE FROM mcp.approval_rules WHERE tenant_id = $1 AND id = $2 RETURNING ${COLUMNS}`,
      [tenantId, id],
    );
    return row;
  }
}
