import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A process that has calls without an outcome. While it keeps this row fresh, they are running. */
@Entity({ schema: 'mcp', name: 'call_writers' })
export class CallWriter {
  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'timestamptz', name: 'seen_at' })
  seenAt!: Date;

  /** None of those calls has a lower id, which saves a search of the whole log if the process dies. */
  @Column({ type: 'uuid', name: 'first_open_call' })
  firstOpenCall!: string;
}
