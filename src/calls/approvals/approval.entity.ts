import { Column, Entity, PrimaryColumn, VirtualColumn } from 'typeorm';
import type { McpCallContext } from '../../core/options/interceptor';
import type { McpApprovers } from '../../core/tenancy/approvers';
import type { McpApproval } from './approval';
import type { Decider } from './required-approvers';

export const MAX_DESCRIPTION_LENGTH = 2000;

/** PostgreSQL reads no JSON that holds a NUL or half a surrogate pair, so those are replaced first. */
const descriptionIn = (definition: string) => String.raw`left(
  regexp_replace(${definition}, '\\u(0000|d[89a-f]..)', '\\ufffd', 'g')::json ->> 'description',
  ${MAX_DESCRIPTION_LENGTH + 1})`;

/** A stored approval. JSON is kept as text, since it may hold what `jsonb` refuses. */
@Entity({ schema: 'mcp', name: 'approvals' })
export class Approval {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'text', name: 'user_id' })
  userId!: string;

  @Column({ type: 'text' })
  tool!: string;

  @Column({ type: 'text', nullable: true })
  server!: string | null;

  /** Whether `server` names a personal server, and not the tenant's of that name. */
  @Column({ type: 'boolean', name: 'is_personal' })
  isPersonal!: boolean;

  /** The id of the credentials' owner through whom the tool was listed. */
  @Column({ type: 'text' })
  owner!: string;

  /** What `destinationOf` gave for the server when this was asked. Null for a code tool. */
  @Column({ type: 'text', name: 'reach', nullable: true })
  destination!: string | null;

  @Column({ type: 'uuid', name: 'connection_id', nullable: true })
  connectionId!: string | null;

  @Column({ type: 'text', name: 'tool_version' })
  toolVersion!: string;

  @Column({ type: 'text', select: false })
  definition!: string;

  /** The start of the description in `definition`, which may be too large to load for a whole list. */
  @VirtualColumn({ type: 'text', query: (alias) => descriptionIn(`${alias}.definition`) })
  toolDescription!: string | null;

  @Column({ type: 'text', name: 'tool_changes' })
  toolChanges!: string;

  /** See `ExactCall`. Only one open approval may hold a fingerprint. */
  @Column({ type: 'text' })
  fingerprint!: string;

  @Column({ type: 'text', name: 'call_hash', nullable: true })
  callHash!: string | null;

  @Column({ type: 'text' })
  arguments!: string;

  /** What the server would get of the caller's `_meta`. */
  @Column({ type: 'text', nullable: true })
  meta!: string | null;

  /** True if the call would have to ask even if a rule allowed it. */
  @Column({ type: 'boolean', name: 'overrides_allow' })
  overridesAllow!: boolean;

  /** While it is pending, `InboxReview` keeps this in step with the server and the rules. */
  @Column({ type: 'jsonb' })
  approvers!: McpApprovers[];

  /** Null until it is decided, and in rows from when only operators decided. */
  @Column({ type: 'jsonb', nullable: true })
  decider!: Decider | null;

  @Column({ type: 'jsonb' })
  context!: McpCallContext;

  @Column({ type: 'text', name: 'ask_reason', nullable: true })
  askReason!: string | null;

  /** The ids of the tool calls that have paused a chat for it, and have not been answered there. */
  @Column({ type: 'text', name: 'paused_calls', array: true, select: false, default: '{}' })
  pausedCalls!: string[];

  @Column({ type: 'text' })
  status!: McpApproval['status'];

  @Column({ type: 'text', nullable: true })
  reason!: string | null;

  @Column({ type: 'text', name: 'decided_by', nullable: true })
  decidedBy!: string | null;

  @Column({ type: 'timestamptz', name: 'decided_at', nullable: true })
  decidedAt!: Date | null;

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;

  @Column({ type: 'timestamptz', name: 'expires_at' })
  expiresAt!: Date;

  /** By the database's clock, on which all replicas agree. No job has to mark an approval expired. */
  @VirtualColumn({ type: 'boolean', query: (alias) => `${alias}.expires_at <= now()` })
  hasRunOut!: boolean;
}
