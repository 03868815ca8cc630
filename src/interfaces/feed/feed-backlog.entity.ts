import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Something that has happened and has no place in the feed yet. `FeedEntry` describes the fields. */
@Entity({ schema: 'mcp', name: 'feed_backlog' })
export class FeedBacklog {
  @PrimaryColumn({ type: 'timestamptz' })
  at!: Date;

  /** Orders the rows that have the same time. */
  @PrimaryColumn({ type: 'bigint' })
  arrival!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'text' })
  type!: string;

  @Column({ type: 'uuid', array: true })
  ids!: string[];

  @Column({ type: 'integer' })
  bytes!: number;

  @Column({ type: 'json', nullable: true })
  change!: object | null;
}
