import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The one period for which there are rollups, in milliseconds since 1970. */
@Entity({ schema: 'mcp', name: 'usage_coverage' })
export class UsageCoverage {
  @PrimaryColumn({ type: 'boolean' })
  id!: boolean;

  @Column({ type: 'bigint' })
  since!: string;

  @Column({ type: 'bigint' })
  until!: string;
}
