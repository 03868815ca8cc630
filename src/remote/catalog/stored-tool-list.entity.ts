import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One list of tool definitions. Every listing and pin with the same content refers to the same row. */
@Entity({ schema: 'mcp', name: 'tool_lists' })
export class StoredToolList {
  /** The hash of the tools' versions, in order. */
  @PrimaryColumn({ type: 'text', name: 'hash' })
  hash!: string;

  /** The tools as JSON text. */
  @Column({ type: 'text', name: 'tools', nullable: false })
  tools!: string;

  /**
   * The bytes of heap that the parsed tools take. Null until a list of an earlier version is
   * measured.
   */
  @Column({ type: 'double precision', name: 'size', nullable: true })
  size!: number | null;

  /** Each tool's name and version, as JSON text. Null whenever `size` is. */
  @Column({ type: 'text', name: 'outline', nullable: true })
  outline!: string | null;

  /** The clean-up leaves a list alone for a while after this, even if nothing refers to it. */
  @Column({ type: 'timestamptz', name: 'stored_at', nullable: false })
  storedAt!: Date;
}
