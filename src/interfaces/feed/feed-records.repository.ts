import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { Approval } from '../../calls/approvals/approval.entity';
import type { McpCallRecord } from '../../calls/log/call-record';
import { CALL_RECORD, firstKeptId } from '../../calls/log/call.repository';
import type { McpAuditEntry } from '../../core/audit/audit.repository';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database } from '../../core/database/database';
import { iso } from '../../core/database/history';
import { Settings } from '../../core/options/settings';
import type { FeedReference } from './feed.repository';

/** A record whose large fields pass this size is shown without them. */
export const MAX_RECORD_BYTES = 256 * 1024;

const WANTED = '(tenant_id, id) IN (SELECT * FROM unnest($1::text[], $2::uuid[]))';

/** Loads the records that items of the feed refer to. */
@Injectable()
export class FeedRecordsRepository {
  constructor(
    @InjectRepository(Approval, DATA_SOURCE) private readonly approvalRows: Repository<Approval>,
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  calls(references: FeedReference[]): Promise<McpCallRecord[]> {
    const first = firstKeptId(this.settings);
    const kept = references.filter(({ recordId }) => recordId.replaceAll('-', '') >= first);
    return this.select(`${CALL_RECORD} FROM mcp.calls`, kept);
  }

  auditEntries(references: FeedReference[]): Promise<McpAuditEntry[]> {
    return this.select(
      `id, ${iso('at')} AS at, user_id AS "userId", action, target,
       CASE WHEN octet_length(details::text) <= ${MAX_RECORD_BYTES} THEN details ELSE '{}' END AS details FROM mcp.audit`,
      references,
    );
  }

  /** Those that are too large have empty `arguments` and `toolChanges`. */
  async approvals(references: FeedReference[]): Promise<Approval[]> {
    const small = references.filter(({ bytes }) => bytes <= MAX_RECORD_BYTES);
    const large = references.filter(({ bytes }) => bytes > MAX_RECORD_BYTES);
    const unused = ['definition', 'toolDescription'];
    const whole = await this.findApprovals(small, unused);
    const cut = await this.findApprovals(large, [...unused, 'arguments', 'toolChanges']);
    for (const row of cut) Object.assign(row, { arguments: '{}', toolChanges: '[]' });
    return [...whole, ...cut];
  }

  private async findApprovals(references: FeedReference[], without: string[]): Promise<Approval[]> {
    if (references.length === 0) return [];
    const select = Object.fromEntries(
      this.approvalRows.metadata.columns.map(({ propertyName }) => [
        propertyName,
        !without.includes(propertyName),
      ]),
    );
    const where = references.map(({ tenantId, recordId }) => ({ tenantId, id: recordId }));
    return this.database.using(this.approvalRows, (rows) => rows.find({ select, where }));
  }

  private async select<Row>(source: string, references: FeedReference[]): Promise<Row[]> {
    if (references.length === 0) return [];
    const ids = references.map(({ recordId }) => recordId);
    const sorted = ids.toSorted();
    // The range of ids lets the planner leave other partitions out.
    return this.database.query(`SELECT ${source} WHERE ${WANTED} AND id BETWEEN $3 AND $4`, [
      references.map(({ tenantId }) => tenantId),
      ids,
      sorted[0],
      sorted.at(-1),
    ]);
  }
}
