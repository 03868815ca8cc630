import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpApproval } from '../../calls/approvals/approval';

/** What an approval's row held after one change, and the id of that change. */
export type ApprovalChange = Pick<McpApproval, 'id' | 'status' | 'reason'>;

/** One audit entry, one change of an approval, or a tenant's calls that ended in one batch. */
@Entity({ schema: 'mcp', name: 'feed_entries' })
export class FeedEntry {
  /** The position of the last of `ids`. The others have the positions just before it. */
  @PrimaryColumn({ type: 'bigint' })
  position!: string;

  @Column({ type: 'timestamptz' })
  at!: Date;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'text' })
  type!: string;

  /** The records that the items show. The feed keeps no copy of them. */
  @Column({ type: 'uuid', array: true })
  ids!: string[];

  /** The size of the record's fields that can be large, so that a page is cut before it is loaded. */
  @Column({ type: 'integer' })
  bytes!: number;

  @Column({ type: 'json', nullable: true })
  change!: ApprovalChange | null;
}
