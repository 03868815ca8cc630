import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A tool's definition as it was when a person last approved a call of it, or allowed it by a rule. */
@Entity({ schema: 'mcp', name: 'approved_tools' })
export class ApprovedTool {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'text' })
  tool!: string;

  /** The id of the credentials' owner through whom the tool was listed. */
  @PrimaryColumn({ type: 'text' })
  owner!: string;

  /** As JSON. */
  @Column({ type: 'text' })
  definition!: string;
}
