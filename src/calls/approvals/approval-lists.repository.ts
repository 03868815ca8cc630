import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { isUUID } from 'class-validator';
import { In, type Repository } from 'typeorm';
import type { McpCaller } from '../../core/common/caller';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database } from '../../core/database/database';
import { type McpPage, iso, readHistory } from '../../core/database/history';
import { hasRole, isId } from '../../core/tenancy/roles';
import { HiddenServers, hiddenParameter, notHidden } from '../log/hidden-servers';
import type { McpApproval } from './approval';
import { OPEN, STILL_VALID } from './approval-conditions';
import { ApprovalsQuery } from './approval.dto';
import { Approval } from './approval.entity';
import type { ExactCall } from './exact-call';

/** A list of approvals ends early once their arguments and diffs add up to this. */
const MAX_LIST_BYTES = 16 * 2 ** 20;
export const DEFAULT_LIMIT = 1000;

/** The status that `presentApproval` shows. */
const SHOWN_STATUS = `CASE WHEN status IN ('pending', 'approved') AND expires_at <= now()
  THEN 'expired' ELSE status END`;

/**
 * What is shown below the operator role. Its parameter is the user's id and then their groups: only
 * groups can make such a user an approver of someone else's request.
 */
const OWN_OR_DECIDABLE = `(user_id = (?::text[])[1] OR NOT EXISTS (
  SELECT FROM jsonb_array_elements(approvers) AS needed
  WHERE jsonb_exists_any(needed->'groups', (?::text[])[2:]) IS NOT TRUE))`;

/** What it takes to tell whether a pending request is still worth deciding. */
const PENDING_FIELDS = {
  id: true,
  userId: true,
  tool: true,
  server: true,
  toolVersion: true,
  destination: true,
  connectionId: true,
  overridesAllow: true,
  approvers: true,
};

export type PendingApproval = Pick<Approval, keyof typeof PENDING_FIELDS>;

/** An open approval of the same user and tool as some call. */
export interface RelatedApproval extends Pick<
  McpApproval,
  'id' | 'status' | 'reason' | 'expiresAt'
> {
  isForThisCall: boolean;
  /** It rejected the same arguments, perhaps before the tool or its server changed. */
  rejectsTheseArguments: boolean;
}

/** Reads several of a tenant's approvals at once, without loading more arguments than are needed. */
@Injectable()
export class ApprovalListsRepository {
  constructor(
    @InjectRepository(Approval, DATA_SOURCE) private readonly approvals: Repository<Approval>,
    private readonly database: Database,
  ) {}

  /** Reads the sizes first, and then only the approvals that fit. */
  async page(
    caller: McpCaller,
    query: ApprovalsQuery,
    hidden: HiddenServers,
  ): Promise<McpPage<Approval>> {
    const { tenantId, userId, toolset, groups = [] } = caller;
    const reader = [userId, ...(toolset === undefined ? groups.filter(isId) : [])];
    const { status = 'pending', limit = DEFAULT_LIMIT, cursor, from, to } = query;
    const stored = status === 'expired' ? ['pending', 'approved', status] : [status];
    const where =
      status === 'all' ? {} : { 'status = ANY(?)': stored, [`${SHOWN_STATUS} = ?`]: status };
    const select = `SELECT id, octet_length(arguments) + octet_length(tool_changes)
      + coalesce(octet_length(meta), 0) AS bytes
      FROM mcp.approvals`;
    const sizes = await readHistory<{ id: string; bytes: number }>(
      this.database,
      {
        select,
        tenantId,
        where: {
          ...where,
          [notHidden('?')]: hiddenParameter(hidden),
          [OWN_OR_DECIDABLE]: hasRole(caller, 'operator') ? undefined : reader,
        },
      },
      { limit, cursor, from, to },
    );
    let total = 0;
    const ids = sizes.items
      .filter(({ bytes }) => (total += bytes) <= MAX_LIST_BYTES)
      .map(({ id }) => id);
    const rows = await this.database.using(this.approvals, (approvals) =>
      approvals.find({ where: { tenantId, id: In(ids) }, order: { id: 'DESC' } }),
    );
    return {
      items: rows,
      nextCursor: ids.length < sizes.items.length ? (ids.at(-1) ?? null) : sizes.nextCursor,
    };
  }

  /** All of a tenant's pending requests, or the one with this id. */
  async findPending(tenantId: string, id?: string): Promise<PendingApproval[]> {
    if (id !== undefined && !isUUID(id)) return [];
    const where = {
      tenantId,
      status: 'pending' as const,
      expiresAt: STILL_VALID,
      ...(id && { id }),
    };
    return this.database.using(this.approvals, (approvals) =>
      approvals.find({ select: { tenantId: true, ...PENDING_FIELDS }, where }),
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

  /**
   * Up to two of the user's open approvals for this tool: first the call's own, then one that rejected
   * its arguments. The list is empty only if there are none at all. A row without a `call_hash`, which
   * an older release wrote, is compared by its arguments.
   */
  findRelated({
    caller,
    tool,
    args,
    fingerprint,
    callHash,
    withoutRun,
  }: ExactCall): Promise<RelatedApproval[]> {
    return this.database.query(
      `SELECT id, status, reason, ${iso('expires_at')} AS "expiresAt",
         fingerprint = $4 AS "isForThisCall",
         status = 'rejected' AND (coalesce(call_hash = ANY($5), arguments = $6) OR fingerprint = $7)
           AS "rejectsTheseArguments"
       FROM mcp.approvals
       WHERE tenant_id = $1 AND user_id = $2 AND tool = $3 AND ${OPEN} AND expires_at > now()
       ORDER BY "isForThisCall" DESC, "rejectsTheseArguments" DESC LIMIT 2`,
      [
        caller.tenantId,
        caller.userId,
        tool.name,
        fingerprint,
        [callHash, withoutRun?.callHash ?? callHash],
        JSON.stringify(args),
        withoutRun?.fingerprint ?? '',
      ],
    );
  }
}
