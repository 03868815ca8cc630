import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The captured arguments, or results, of some of a tenant's calls. */
@Entity({ schema: 'mcp', name: 'call_payloads' })
export class CallPayloads {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  /** Each call's `Payload` by its id, encrypted. */
  @Column({ type: 'bytea' })
  sealed!: Buffer;
}
