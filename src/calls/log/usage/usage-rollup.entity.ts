import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Grain } from './rollup-cover';

/** The sums of a tenant's calls that began within `span` milliseconds from `at`. */
@Entity({ schema: 'mcp', name: 'usage_rollups' })
export class UsageRollup {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  /** The `server` and `tool` that it does not tell apart are empty. */
  @PrimaryColumn({ type: 'text' })
  grain!: Grain;

  @PrimaryColumn({ type: 'integer' })
  span!: number;

  /** Milliseconds since 1970. */
  @PrimaryColumn({ type: 'bigint' })
  at!: string;

  /** Empty for calls without a server. */
  @PrimaryColumn({ type: 'text' })
  server!: string;

  @PrimaryColumn({ type: 'text' })
  tool!: string;

  @PrimaryColumn({ type: 'boolean', name: 'is_personal' })
  isPersonal!: boolean;

  @Column({ type: 'bigint' })
  calls!: string;

  @Column({ type: 'bigint' })
  errors!: string;

  /** The calls that count in `totalMs` and `histogram`. */
  @Column({ type: 'bigint' })
  timed!: string;

  @Column({ type: 'double precision', name: 'total_ms' })
  totalMs!: number;

  /** See `histogram.ts`. */
  @Column({ type: 'numeric' })
  histogram!: string;
}
