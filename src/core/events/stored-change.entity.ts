import { Column, type ColumnType, Entity, PrimaryColumn } from 'typeorm';

/** The events of one `ChangeFeed.publish`, kept until every replica has had time to read them. */
@Entity({ schema: 'mcp', name: 'changes' })
export class StoredChange {
  /** The transaction that wrote the row. Readers compare it with their last snapshot. */
  @PrimaryColumn({ type: 'xid8' as ColumnType })
  xid!: string;

  @PrimaryColumn({ type: 'bigint' })
  id!: string;

  @Column({ type: 'timestamptz' })
  at!: Date;

  /** Lets the replica that wrote the row recognise it, and not emit its events twice. */
  @Column({ type: 'uuid' })
  token!: string;

  @Column({ type: 'json' })
  events!: [name: string, event: object][];
}
