import type { McpCallKind, McpCallOutcome } from '../../core/common/mcp-types';
import type { McpCallContext } from '../../core/options/interceptor';

/** One tool call, resource read or prompt in the log. */
export interface McpCallRecord {
  id: string;
  startedAt: string;
  userId: string;
  kind: McpCallKind;
  /** The name of the tool or prompt, or the start of the resource's URI. */
  tool: string;
  server: string | null;
  approvalId: string | null;
  /** `running` until the call ends, and `unknown` if its process dies first. */
  outcome: McpCallOutcome;
  errorCode: string | null;
  /** What went wrong, in at most 500 characters and without credentials. */
  errorMessage: string | null;
  warning: string | null;
  /** Null until the call ends. */
  durationMs: number | null;
  requestBytes: number;
  responseBytes: number | null;
  context: McpCallContext;
  /** What a gateway's client called itself. */
  client: string | null;
}

/** A call with what was captured of it, which only an admin is given. */
export interface McpCallDetails extends McpCallRecord {
  /** As they were sent. If they were cut, the start of their JSON as text. */
  arguments?: unknown;
  argumentsTruncated?: boolean;
  /** As it was delivered. If it was cut, the start of its JSON as text. */
  result?: unknown;
  resultTruncated?: boolean;
  /** True if something was captured, and is missing because it is past `payloadRetention`. */
  payloadsExpired?: boolean;
}
