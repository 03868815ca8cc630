import { Entity, PrimaryColumn } from 'typeorm';

/** A quarter of an hour whose calls have to be summed up, for the first time or again. */
@Entity({ schema: 'mcp', name: 'usage_pending' })
export class UsagePending {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  /** Milliseconds since 1970. */
  @PrimaryColumn({ type: 'bigint' })
  at!: string;

  /** Each writer adds a row of its own, so none waits for another and no note is lost. */
  @PrimaryColumn({ type: 'uuid' })
  id!: string;
}
