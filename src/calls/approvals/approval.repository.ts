import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { uuidv7 } from 'uuidv7';
import type { McpCaller } from '../../core/common/caller';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import { iso, readHistory } from '../../core/database/history';
import type { ApprovalEvent } from '../../core/events/event-bus';
import { serverNameOf } from '../../remote/catalog/catalog-tool';
import { ownerOf } from '../rules/approved-tool.repository';
import { subjectOf } from '../rules/rule-subject';
import type { McpApproval, McpApprovalList } from './approval';
import type { ApprovalsQuery, DecisionDto } from './approval.dto';
import type { ExactCall } from './exact-call';
import type { PendingCounts } from './pending-caps';

const LIFETIME = `interval '24 hours'`;
/** A list of approvals ends early once their arguments and diffs add up to this. */
const MAX_LIST_BYTES = 16 * 2 ** 20;

/** Expiry is read off the clock, so it needs no job to be true. */
const STATUS = `CASE WHEN status IN ('pending', 'approved') AND expires_at <= now()
  THEN 'expired' ELSE status END`;
const OPEN = `status IN ('pending', 'approved', 'rejected')`;
const SAME_CALL = `tenant_id = $1
  AND fingerprint = (SELECT fingerprint FROM mcp.approvals WHERE tenant_id = $1 AND id = $2)`;
const COLUMNS = `id, ${STATUS} AS status, user_id AS "userId", tool, server,
  tool_version AS "toolVersion", tool_changes::json AS "toolChanges", arguments::json,
  reason, decided_by AS "decidedBy",
  ${iso('decided_at')} AS "decidedAt", ${iso('created_at')} AS "createdAt",
  ${iso('expires_at')} AS "expiresAt"`;

const OF_EVENT = `tenant_id AS "tenantId", id AS "approvalId", user_id AS "userId", tool`;

/** An open approval of the same user and tool as some call. */
export interface RelatedApproval extends Pick<
  McpApproval,
  'id' | 'status' | 'reason' | 'expiresAt'
> {
  isForThisCall: boolean;
  /** It rejected the same arguments, perhaps before the tool or its server changed. */
  rejectsTheseArguments: boolean;
}

/** What it takes to tell whether a pending request is still worth deciding. */
export interface PendingRequest extends Pick<
  McpApproval,
  'id' | 'userId' | 'tool' | 'server' | 'toolVersion'
> {
  reach: string | null;
  connectionId: string | null;
  overridesAllow: boolean;
}

@Injectable()
export class ApprovalRepository {
  constructor(private readonly database: Database) {}

  /** Takes this call's approval if it has one. Of any number who try at once, one gets it. */
  async use({ caller, fingerprint }: ExactCall): Promise<string | undefined> {
    const [row] = await this.database.query<{ id: string }>(
      `UPDATE mcp.approvals SET status = 'used'
       WHERE tenant_id = $1 AND fingerprint = $2 AND status = 'approved' AND expires_at > now()
       RETURNING id`,
      [caller.tenantId, fingerprint],
    );
    return row?.id;
  }

  /** The request that a repeat has opened since this approval was used. */
  async findRepeat(tx: Transaction, tenantId: string, id: string): Promise<string | undefined> {
    const [row] = await tx.query<{ id: string }>(
      `SELECT id FROM mcp.approvals WHERE ${SAME_CALL} AND status = 'pending'`,
      [tenantId, id],
    );
    return row?.id;
  }

  /** Makes a used approval good again, unless a person has decided on the same call since. */
  restore(tx: Transaction, tenantId: string, id: string): Promise<ApprovalEvent[]> {
    return tx.query(
      `UPDATE mcp.approvals SET status = 'approved' WHERE tenant_id = $1 AND id = $2
       AND NOT EXISTS (SELECT FROM mcp.approvals WHERE ${SAME_CALL} AND ${OPEN})
       RETURNING ${OF_EVENT}`,
      [tenantId, id],
    );
  }

  /** Ends those of these requests that are still pending. */
  close(tx: Transaction, tenantId: string, reasons: Map<string, string>) {
    return tx.query<ApprovalEvent & { reason: string }>(
      `UPDATE mcp.approvals SET status = 'expired', expires_at = least(expires_at, now()), reason = why
       FROM unnest($2::uuid[], $3::text[]) AS closed (closed_id, why)
       WHERE tenant_id = $1 AND id = closed_id AND status = 'pending'
       RETURNING ${OF_EVENT}, reason`,
      [tenantId, [...reasons.keys()], [...reasons.values()]],
    );
  }

  /** All of a tenant's, or the one with this id. */
  async findPending(tenantId: string, id?: string): Promise<PendingRequest[]> {
    if (id !== undefined && !isUUID(id)) return [];
    return this.database.query(
      `SELECT id, user_id AS "userId", tool, server, tool_version AS "toolVersion", reach,
         connection_id AS "connectionId", overrides_allow AS "overridesAllow"
       FROM mcp.approvals WHERE tenant_id = $1 AND status = 'pending' AND expires_at > now()
       AND ($2::uuid IS NULL OR id = $2)`,
      [tenantId, id ?? null],
    );
  }

  /** Each user and tool that has a pending, approved or rejected approval. */
  findOpenTools(tenantId: string): Promise<{ userId: string; tool: string }[]> {
    return this.database.query(
      `SELECT DISTINCT user_id AS "userId", tool FROM mcp.approvals
       WHERE tenant_id = $1 AND ${OPEN} AND expires_at > now()`,
      [tenantId],
    );
  }

  /** The two that bear most on this call. Empty only if its user has none open for its tool. */
  findRelated({ caller, tool, fingerprint, callHash }: ExactCall): Promise<RelatedApproval[]> {
    return this.database.query(
      `SELECT id, status, reason, ${iso('expires_at')} AS "expiresAt",
         fingerprint = $4 AS "isForThisCall",
         status = 'rejected' AND call_hash IS NOT DISTINCT FROM $5 AS "rejectsTheseArguments"
       FROM mcp.approvals
       WHERE tenant_id = $1 AND user_id = $2 AND tool = $3 AND ${OPEN} AND expires_at > now()
       ORDER BY "isForThisCall" DESC, "rejectsTheseArguments" DESC LIMIT 2`,
      [caller.tenantId, caller.userId, tool.name, fingerprint, callHash],
    );
  }

  /** Once a person approves a call, its rejections under earlier definitions no longer count. */
  async supersedeRejections(tx: Transaction, tenantId: string, { id, userId, tool }: McpApproval) {
    await tx.query(
      `UPDATE mcp.approvals SET call_hash = NULL
       WHERE tenant_id = $1 AND user_id = $3 AND tool = $4 AND status = 'rejected' AND expires_at > now()
       AND call_hash = (SELECT call_hash FROM mcp.approvals WHERE tenant_id = $1 AND id = $2)`,
      [tenantId, id, userId, tool],
    );
  }

  /** The pending, approved or rejected approval that identical calls share. */
  async findOpen(call: ExactCall, sql: Sql = this.database): Promise<McpApproval | undefined> {
    const [row] = await sql.query<McpApproval>(
      `SELECT ${COLUMNS} FROM mcp.approvals
       WHERE tenant_id = $1 AND fingerprint = $2 AND ${OPEN} AND expires_at > now()`,
      [call.caller.tenantId, call.fingerprint],
    );
    return row;
  }

  /** Makes a tenant's new approvals take turns, so that their count can be capped. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`approvals:${tenantId}`, work);
  }

  async countPending(tx: Transaction, { tenantId, userId }: McpCaller): Promise<PendingCounts> {
    await tx.query(
      `UPDATE mcp.approvals SET status = 'expired'
       WHERE tenant_id = $1 AND status = 'pending' AND expires_at <= now()`,
      [tenantId],
    );
    const [row] = await tx.query<PendingCounts>(
      `SELECT count(*)::int AS "ofTenant", count(*) FILTER (WHERE user_id = $2)::int AS "ofUser",
         coalesce(sum(octet_length(arguments)) FILTER (WHERE user_id = $2), 0)::int AS "bytesOfUser"
       FROM mcp.approvals WHERE tenant_id = $1 AND status = 'pending'`,
      [tenantId, userId],
    );
    return row as PendingCounts;
  }

  async insert(
    tx: Transaction,
    call: ExactCall,
    { toolChanges, overridesAllow }: Pick<McpApproval, 'toolChanges'> & { overridesAllow: boolean },
  ) {
    const { caller, tool, args, fingerprint } = call;
    // An approval that has run out gives up the fingerprint, which only one open row may hold.
    await tx.query(
      `UPDATE mcp.approvals SET fingerprint = id::text
       WHERE tenant_id = $1 AND fingerprint = $2 AND ${OPEN} AND expires_at <= now()`,
      [caller.tenantId, fingerprint],
    );
    const [row] = await tx.query<McpApproval>(
      `INSERT INTO mcp.approvals (tenant_id, id, user_id, tool, server, tool_version, reach,
         fingerprint, arguments, owner, definition, tool_changes, call_hash, connection_id,
         overrides_allow, expires_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, now() + ${LIFETIME})
       RETURNING ${COLUMNS}`,
      [
        caller.tenantId,
        uuidv7(),
        caller.userId,
        tool.name,
        serverNameOf(tool),
        tool.version,
        subjectOf(tool).reach,
        fingerprint,
        JSON.stringify(args),
        ownerOf(tool),
        JSON.stringify(tool.definition),
        JSON.stringify(toolChanges),
        call.callHash,
        tool.source?.server.connectionId ?? null,
        overridesAllow,
      ],
    );
    return row as McpApproval;
  }

  async find(tenantId: string, id: string, sql: Sql = this.database) {
    if (!isUUID(id)) return undefined;
    const [row] = await sql.query<McpApproval>(
      `SELECT ${COLUMNS} FROM mcp.approvals WHERE tenant_id = $1 AND id = $2`,
      [tenantId, id],
    );
    return row;
  }

  /** The server that the call was meant for when approval was asked, and the way to it. */
  async findReach(tx: Transaction, tenantId: string, id: string): Promise<string | null> {
    const [row] = await tx.query<{ reach: string | null }>(
      'SELECT reach FROM mcp.approvals WHERE tenant_id = $1 AND id = $2',
      [tenantId, id],
    );
    return row?.reach ?? null;
  }

  /** Undefined unless it was still pending. */
  async decide(tx: Transaction, caller: McpCaller, id: string, { approved, reason }: DecisionDto) {
    if (!isUUID(id)) return undefined;
    const [row] = await tx.query<McpApproval>(
      `UPDATE mcp.approvals SET status = $3, reason = $4, decided_by = $5, decided_at = now()
       WHERE tenant_id = $1 AND id = $2 AND status = 'pending' AND expires_at > now()
       RETURNING ${COLUMNS}`,
      [caller.tenantId, id, approved ? 'approved' : 'rejected', reason || null, caller.userId],
    );
    return row;
  }

  async list(tenantId: string, query: ApprovalsQuery): Promise<McpApprovalList> {
    const { status = 'pending', limit = 1000, cursor, from, to } = query;
    const stored = status === 'expired' ? ['pending', 'approved', status] : [status];
    const where = status === 'all' ? {} : { 'status = ANY(?)': stored, [`${STATUS} = ?`]: status };
    const select = `SELECT id, octet_length(arguments) + octet_length(tool_changes) AS bytes
      FROM mcp.approvals`;
    const sizes = await readHistory<{ id: string; bytes: number }>(
      this.database,
      { select, tenantId, where },
      { limit, cursor, from, to },
    );
    let total = 0;
    const fitting = sizes.items.filter(({ bytes }) => (total += bytes) <= MAX_LIST_BYTES);
    const items = await this.database.query<McpApproval>(
      `SELECT ${COLUMNS} FROM mcp.approvals WHERE tenant_id = $1 AND id = ANY($2) ORDER BY id DESC`,
      [tenantId, fitting.map(({ id }) => id)],
    );
    const value = fitting.length < sizes.items.length ? fitting.at(-1)?.id : sizes.nextCursor;
    return Object.defineProperty(items, 'nextCursor', { value }) as McpApprovalList;
  }
}
