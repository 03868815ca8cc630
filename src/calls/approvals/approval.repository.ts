import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { isUUID } from 'class-validator';
import { type FindOptionsWhere, In, type Repository } from 'typeorm';
import { uuidv7 } from 'uuidv7';
import type { McpCaller } from '../../core/common/caller';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, Transaction } from '../../core/database/database';
import type { ApprovalEvent } from '../../core/events/event-bus';
import type { McpApprovers } from '../../core/tenancy/approvers';
import { serverNameOf } from '../../remote/catalog/catalog-tool';
import { ownerIdOf } from '../rules/approved-tool.repository';
import { isOfPersonalServer, subjectOf } from '../rules/rule-subject';
import type { McpApproval } from './approval';
import { OPEN, OPEN_STATUSES, RUN_OUT, STILL_VALID } from './approval-conditions';
import { DecisionDto } from './approval.dto';
import { Approval } from './approval.entity';
import type { ExactCall } from './exact-call';
import type { PendingCounts } from './pending-caps';
import { presentApproval } from './present-approval';
import { type UsedApproval, deciderOf } from './required-approvers';

const LIFETIME = `interval '24 hours'`;
const SAME_CALL = `tenant_id = $1
  AND fingerprint = (SELECT fingerprint FROM mcp.approvals WHERE tenant_id = $1 AND id = $2)`;
const EVENT_FIELDS = `tenant_id AS "tenantId", id AS "approvalId", user_id AS "userId", tool, approvers,
  is_personal AS "isPersonal"`;

/** What a new request is opened with, beside its call. */
export type RequestTerms = Pick<Approval, 'overridesAllow' | 'approvers' | 'askReason'>;

type ChangedApproval = ApprovalEvent & Pick<Approval, 'approvers' | 'isPersonal'>;

/**
 * Takes an approval through its life. Where replicas may race for the same step, that step is one
 * SQL statement which returns what it changed.
 */
@Injectable()
export class ApprovalRepository {
  constructor(
    @InjectRepository(Approval, DATA_SOURCE) private readonly approvals: Repository<Approval>,
    private readonly database: Database,
  ) {}

  /** Makes a tenant's new approvals take turns, so that their count can be capped. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`approvals:${tenantId}`, work);
  }

  async find(tenantId: string, id: string, sql: Sql = this.database): Promise<Approval | null> {
    return isUUID(id) ? this.findBy(sql, { tenantId, id }) : null;
  }

  /** The pending, approved or rejected approval that identical calls share. */
  async findOpen(
    { caller, fingerprint, args }: ExactCall,
    sql: Sql = this.database,
  ): Promise<McpApproval | undefined> {
    const row = await this.findBy(sql, {
      tenantId: caller.tenantId,
      fingerprint,
      status: In(OPEN_STATUSES),
      expiresAt: STILL_VALID,
    });
    return row ? presentApproval(row, args) : undefined;
  }

  /** The tool as it was when this approval was asked for. */
  findSubject(tx: Transaction, tenantId: string, id: string) {
    const select = {
      tenantId: true,
      id: true,
      tool: true,
      owner: true,
      definition: true,
    };
    return tx.using(this.approvals, (approvals) =>
      approvals.findOneOrFail({ select, where: { tenantId, id } }),
    );
  }

  async insert(
    tx: Transaction,
    call: ExactCall,
    { toolChanges, ...terms }: Pick<McpApproval, 'toolChanges'> & RequestTerms,
  ): Promise<McpApproval> {
    const { caller, tool, args, meta, context, fingerprint, callHash } = call;
    const key = { tenantId: caller.tenantId, id: uuidv7() };
    return tx.using(this.approvals, async (approvals) => {
      // An approval that has run out gives up the fingerprint, which only one open row may hold.
      await approvals.update(
        { tenantId: key.tenantId, fingerprint, status: In(OPEN_STATUSES), expiresAt: RUN_OUT },
        { fingerprint: () => 'id::text' },
      );
      await approvals.insert({
        ...key,
        userId: caller.userId,
        tool: tool.name,
        server: serverNameOf(tool),
        isPersonal: isOfPersonalServer(tool),
        owner: ownerIdOf(tool),
        destination: subjectOf(tool).destination,
        connectionId: tool.source?.server.connectionId ?? null,
        toolVersion: tool.version,
        definition: JSON.stringify(tool.definition),
        toolChanges: JSON.stringify(toolChanges),
        fingerprint,
        callHash,
        arguments: JSON.stringify(args),
        meta: meta ? JSON.stringify(meta) : null,
        context,
        ...terms,
        expiresAt: () => `now() + ${LIFETIME}`,
      });
      return presentApproval(await approvals.findOneByOrFail(key), args);
    });
  }

  /** First marks those that have run out, so that they do not count. */
  async countPending(tx: Transaction, { tenantId, userId }: McpCaller): Promise<PendingCounts> {
    await tx.using(this.approvals, (approvals) =>
      approvals.update({ tenantId, status: 'pending', expiresAt: RUN_OUT }, { status: 'expired' }),
    );
    const [row] = await tx.query<PendingCounts>(
      `SELECT count(*)::int AS "ofTenant", count(*) FILTER (WHERE user_id = $2)::int AS "ofUser",
         coalesce(sum(octet_length(arguments)) FILTER (WHERE user_id = $2), 0)::int AS "bytesOfUser"
       FROM mcp.approvals WHERE tenant_id = $1 AND status = 'pending'`,
      [tenantId, userId],
    );
    return row as PendingCounts;
  }

  /** False unless it was still pending. */
  async decide(
    tx: Transaction,
    caller: McpCaller,
    { id, approvers }: Approval,
    { approved, reason }: DecisionDto,
  ): Promise<boolean> {
    const { tenantId, userId } = caller;
    const { affected } = await tx.using(this.approvals, (approvals) =>
      approvals.update(
        { tenantId, id, status: 'pending', expiresAt: STILL_VALID },
        {
          status: approved ? 'approved' : 'rejected',
          reason: reason || null,
          decidedBy: userId,
          decider: deciderOf(caller, approvers),
          decidedAt: () => 'now()',
        },
      ),
    );
    return affected === 1;
  }

  /** Once a person approves a call, rejections of it from before its tool or server changed stop counting. */
  async supersedeRejections(tx: Transaction, tenantId: string, id: string): Promise<void> {
    await tx.query(
      `UPDATE mcp.approvals rejected SET call_hash = '' FROM mcp.approvals approved
       WHERE approved.tenant_id = $1 AND approved.id = $2 AND rejected.status = 'rejected' AND rejected.expires_at > now()
       AND (rejected.tenant_id, rejected.user_id, rejected.tool) = (approved.tenant_id, approved.user_id, approved.tool)
       AND coalesce(rejected.call_hash = approved.call_hash, rejected.arguments = approved.arguments AND approved.context->>'runId' IS NULL)`,
      [tenantId, id],
    );
  }

  /** Takes this call's approval if it has one. Of any number who try at once, one gets it. */
  async use({ caller, fingerprint }: ExactCall): Promise<UsedApproval | undefined> {
    const [row] = await this.database.query<UsedApproval>(
      `UPDATE mcp.approvals SET status = 'used'
       WHERE tenant_id = $1 AND fingerprint = $2 AND status = 'approved' AND expires_at > now()
       RETURNING id, decided_by AS "decidedBy", decider`,
      [caller.tenantId, fingerprint],
    );
    return row;
  }

  /** The request that a repeat of the call has opened since this approval was used. */
  async findRepeat(tx: Transaction, tenantId: string, id: string): Promise<string | undefined> {
    const [row] = await tx.query<{ id: string }>(
      `SELECT id FROM mcp.approvals WHERE ${SAME_CALL} AND status = 'pending'`,
      [tenantId, id],
    );
    return row?.id;
  }

  /** Makes a used approval good again, unless a person has decided on the same call since. */
  restore(tx: Transaction, tenantId: string, id: string): Promise<ChangedApproval[]> {
    return tx.query(
      `UPDATE mcp.approvals SET status = 'approved' WHERE tenant_id = $1 AND id = $2
       AND NOT EXISTS (SELECT FROM mcp.approvals WHERE ${SAME_CALL} AND ${OPEN})
       RETURNING ${EVENT_FIELDS}`,
      [tenantId, id],
    );
  }

  /** Ends those of these requests that still have this status. `reasons` says why, by id. */
  close(
    tx: Transaction,
    tenantId: string,
    reasons: Map<string, string>,
    status: 'pending' | 'used',
  ) {
    return tx.query<ChangedApproval & { reason: string }>(
      `UPDATE mcp.approvals SET status = 'expired', expires_at = least(expires_at, now()), reason = why
       FROM unnest($2::uuid[], $3::text[]) AS closed (closed_id, why)
       WHERE tenant_id = $1 AND id = closed_id AND status = $4
       RETURNING ${EVENT_FIELDS}, reason`,
      [tenantId, [...reasons.keys()], [...reasons.values()], status],
    );
  }

  /** Ends an approval that still has the status which it was read with, and returns it if it did. */
  async withdraw(tx: Transaction, { tenantId, id, status }: Approval) {
    const [row] = await tx.query<ChangedApproval>(
      `UPDATE mcp.approvals SET status = 'withdrawn', expires_at = now()
       WHERE tenant_id = $1 AND id = $2 AND status = $3 AND expires_at > now()
       RETURNING ${EVENT_FIELDS}`,
      [tenantId, id, status],
    );
    return row;
  }

  isWithdrawn(tenantId: string, id: string): Promise<boolean> {
    return this.database.using(this.approvals, (approvals) =>
      approvals.existsBy({ tenantId, id, status: 'withdrawn' }),
    );
  }

  /** Changes who may decide a request, unless it has been decided. */
  async setApprovers(tenantId: string, id: string, approvers: McpApprovers[]): Promise<void> {
    await this.database.using(this.approvals, (approvals) =>
      approvals.update({ tenantId, id, status: 'pending' }, { approvers }),
    );
  }

  private findBy(sql: Sql, where: FindOptionsWhere<Approval> & { tenantId: string }) {
    return sql.using(this.approvals, (approvals) => approvals.findOneBy(where));
  }
}
