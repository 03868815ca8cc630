import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A position in the feed of all tenants: `head` is the last one given, and `horizon` the last one deleted by retention. */
@Entity({ schema: 'mcp', name: 'feed_marks' })
export class FeedMark {
  @PrimaryColumn({ type: 'text' })
  name!: 'head' | 'horizon';

  @Column({ type: 'bigint' })
  position!: string;
}
