import type { McpApproval } from '../approvals/approval';
import type { Duration } from '../../core/common/duration';
import type { McpCallOutcome, McpRequestHooks, McpToolResult } from '../../core/common/mcp-types';
import type { McpToolsetOption } from '../restrictions/toolset';

export interface McpCallOptions extends McpRequestHooks, McpToolsetOption {
  /** Holds a call that needs approval until the decision, or for at most this long. Default false. */
  waitForApproval?: boolean | Duration;
  /** Told of the approval that the call is about to wait for. */
  onApprovalRequired?: (approval: McpApproval) => void;
}

export type McpCallAnswer =
  | { status: 'completed'; callId: string; result: McpToolResult }
  | { status: 'approval_required'; approval: McpApproval };

/** One call in the log. It never holds arguments or results. */
export interface McpCallRecord {
  id: string;
  startedAt: string;
  userId: string;
  tool: string;
  server: string | null;
  approvalId: string | null;
  /** `unknown` until the call ends, and for good if its process dies first. */
  outcome: McpCallOutcome;
  errorCode: string | null;
  warning: string | null;
  /** Null until the call ends. */
  durationMs: number | null;
  requestBytes: number;
  responseBytes: number | null;
}
