import type { Duration } from '../../core/common/duration';
import type { McpRequestHooks, McpToolResult } from '../../core/common/mcp-types';
import type { McpApproval } from '../approvals/approval';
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
