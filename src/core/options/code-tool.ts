import type { McpCaller } from '../common/caller';
import type { JsonObject } from '../common/json/json';
import type { McpProgress } from '../common/mcp-types';

export interface CodeToolContext {
  caller: McpCaller;
  callId: string;
  /** Aborted when the call is cancelled or times out. */
  signal: AbortSignal;
  /** Tells the caller how far the work is, and restarts the time-out. */
  reportProgress(progress: McpProgress): void;
}

export interface CodeToolDefinition {
  /** 1 to 64 of `[A-Za-z0-9_-]`. */
  name: string;
  description?: string;
  /** A JSON Schema of type `object`. Default: any object. */
  inputSchema?: JsonObject;
  /** Default false, since the host wrote it. */
  requiresApproval?: boolean;
}

export interface CodeTool extends CodeToolDefinition {
  /** Returns an MCP tool result, a string, or any JSON value. */
  // oxlint-disable-next-line typescript/no-explicit-any -- `inputSchema` decides the type
  handler(args: any, context: CodeToolContext): unknown;
}
