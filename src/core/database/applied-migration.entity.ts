import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A migration that has been applied. The migrator uses SQL, since it runs before this table exists. */
@Entity({ schema: 'mcp', name: 'migrations' })
export class AppliedMigration {
  @PrimaryColumn({ type: 'integer' })
  version!: number;

  @Column({ type: 'timestamptz', name: 'applied_at' })
  appliedAt!: Date;
}
