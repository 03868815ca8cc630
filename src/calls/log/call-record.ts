import type { McpCallOutcome } from '../../core/common/mcp-types';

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
