import type { JsonObject } from '../../core/common/json/json';
import type { McpCallContext } from '../../core/options/interceptor';
import type { McpApprovers } from '../../core/tenancy/approvers';
import type { McpToolDifference } from '../../remote/catalog/tool-diff';

export const APPROVAL_STATUSES = [
  'pending',
  'approved',
  'rejected',
  'used',
  'expired',
  'withdrawn',
] as const;

/** A one-time permission for one user to call one tool with exactly these arguments. */
export interface McpApproval {
  id: string;
  /**
   * `used` once the approved call has been made. `expired` after 24 hours, or sooner, with a
   * `reason`, if a decision could no longer make a difference. `withdrawn` if a person took
   * it back or lifted its rejection.
   */
  status: (typeof APPROVAL_STATUSES)[number];
  userId: string;
  tool: string;
  server: string | null;
  /** The `version` that the tool had. If it has another by now, this approval lets nothing run. */
  toolVersion: string;
  /** What that version says of itself, cut at 2,000 characters. Its server wrote it. */
  toolDescription: string;
  /** How the tool differs from when a call of it was last approved, or a rule allowed it. */
  toolChanges: McpToolDifference[];
  arguments: JsonObject;
  /** The keys of the caller's `_meta` that the server would get, if any. It holds for exactly these. */
  _meta?: JsonObject;
  /** The agent, run and tool call that asked. With a `runId`, it holds for that run alone. */
  context: McpCallContext;
  /** Who may decide it. They must meet every entry. */
  approvers: McpApprovers[];
  /** Whether it is pending, and whoever is reading this may decide it. */
  mayDecide: boolean;
  /** Why the host's policy asked. A requester is told only if they are an approver. */
  askReason: string | null;
  /** The host's page for it, from the option `approvalUrl`. */
  url: string | null;
  reason: string | null;
  decidedBy: string | null;
  decidedAt: string | null;
  createdAt: string;
  expiresAt: string;
}

export interface McpDecidedApproval extends McpApproval {
  /** The rule that `remember` made. */
  ruleId?: string;
  /** That rule's `warnings`, such as that an ask rule leaves it without effect. */
  ruleWarnings?: string[];
}

/** Newest first. Unless `nextCursor` is null there are more: pass it as `cursor` to get them. */
export type McpApprovalList = McpApproval[] & { readonly nextCursor: string | null };
