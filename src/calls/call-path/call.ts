import type { Duration } from '../../core/common/duration';
import type { JsonObject } from '../../core/common/json/json';
import type { McpRequestHooks, McpToolResult } from '../../core/common/mcp-types';
import type { McpCallContext } from '../../core/options/interceptor';
import type { McpApproval } from '../approvals/approval';
import type { McpToolsetOption } from '../restrictions/toolset';

/** The options of a tool call, a read or a prompt. */
export interface McpRequestOptions extends McpRequestHooks {
  /** Which agent, run and tool call this belongs to. It is logged, and interceptors see it. */
  context?: McpCallContext;
  /** The name of the program that asks, for the log. The gateway gives its client's. */
  client?: string;
  /** Your own keys for the request's `_meta`. The server gets those that its `forwardMeta` lists. */
  _meta?: JsonObject;
}

export interface McpCallOptions extends McpRequestOptions, McpToolsetOption {
  /** Holds a call that needs approval until the decision, or for at most this long. Default false. */
  waitForApproval?: boolean | Duration;
  /** Told of the approval that the call is about to wait for. */
  onApprovalRequired?: (approval: McpApproval) => void;
}

export type McpCallAnswer =
  | { status: 'completed'; callId: string; result: McpToolResult }
  | { status: 'approval_required'; approval: McpApproval };
