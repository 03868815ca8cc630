import type { JsonObject } from '../../core/common/json/json';
import type { McpToolDifference } from '../../remote/catalog/tool-diff';

export const APPROVAL_STATUSES = ['pending', 'approved', 'rejected', 'used', 'expired'] as const;

/** A one-time permission for one user to call one tool with exactly these arguments. */
export interface McpApproval {
  id: string;
  /**
   * `used` once the approved call has been made. `expired` after 24 hours, or sooner, with a
   * `reason`, if a decision could no longer make a difference.
   */
  status: (typeof APPROVAL_STATUSES)[number];
  userId: string;
  tool: string;
  server: string | null;
  /** The `version` that the tool had. If it has another by now, this approval lets nothing run. */
  toolVersion: string;
  /** How the tool differs from when a call of it was last approved, or a rule allowed it. */
  toolChanges: McpToolDifference[];
  arguments: JsonObject;
  reason: string | null;
  decidedBy: string | null;
  decidedAt: string | null;
  createdAt: string;
  expiresAt: string;
}

export interface McpDecidedApproval extends McpApproval {
  /** The rule that `remember` made. */
  ruleId?: string;
}

/** Newest first. Unless `nextCursor` is null there are more: pass it as `cursor` to get them. */
export type McpApprovalList = McpApproval[] & { readonly nextCursor: string | null };
