import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How many calls one `QuotaCounter` has counted. The call log adds to it, in the commit that starts the calls. */
@Entity({ schema: 'mcp', name: 'quota_use' })
export class QuotaUse {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'text' })
  key!: string;

  @Column({ type: 'double precision' })
  used!: number;

  @Column({ type: 'timestamptz', name: 'ends_at' })
  endsAt!: Date;
}
