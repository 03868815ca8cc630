import type { McpCancelSignal } from './cancellation';
import type {
  CallToolResult,
  ElicitRequest,
  ElicitResult,
  LoggingMessageNotification,
  Progress,
  Tool,
} from './mcp-sdk';

/** MCP's tool result. */
export type McpToolResult = CallToolResult;

/** Reports a failure as a tool result, because clients show their model results but not errors. */
export function errorResult(text: string): McpToolResult {
  return { isError: true, content: [{ type: 'text', text }] };
}

/** A tool as its server describes it. */
export type McpToolDefinition = Tool;
export type McpProgress = Progress;
export type McpLogMessage = LoggingMessageNotification['params'];
/** A server's question to the user: a form to fill in, or a URL to visit. */
export type McpElicitation = ElicitRequest['params'];
export type McpElicitationAnswer = ElicitResult;

/** How the caller follows and steers one request to a server. */
export interface McpRequestHooks {
  /** Cancels the request, at the server too. */
  signal?: McpCancelSignal;
  onProgress?: (progress: McpProgress) => void;
  onLog?: (message: McpLogMessage) => void;
  /**
   * Answers the server's questions during this request. Without it, each is declined at once.
   * `key` is a 2026-07-28 server's own name for the question.
   */
  onElicitation?: (
    question: McpElicitation,
    signal: AbortSignal,
    key?: string,
  ) => Promise<McpElicitationAnswer>;
}

export type McpServerState =
  | 'pending'
  | 'ready'
  | 'stale'
  | 'unreachable'
  | 'needs_authorization'
  | 'misconfigured'
  | 'disabled';

export const CALL_OUTCOMES = [
  'running',
  'ok',
  'tool_error',
  'failed',
  'timeout',
  'cancelled',
  'refused',
  'denied',
  'withheld',
  'unknown',
] as const;

/**
 * How a call ended. One that is `refused` or `denied` was not sent. `withheld` means that an interceptor
 * kept its result back, and `unknown` that the server may or may not have run it.
 */
export type McpCallOutcome = (typeof CALL_OUTCOMES)[number];

/** What a row of the call log is about. */
export type McpCallKind = 'tool' | 'resource' | 'prompt';

/** The id of a JSON-RPC request. */
export type RequestId = string | number;
