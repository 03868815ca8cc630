import type { McpCaller } from '../common/caller';
import type { JsonObject } from '../common/json/json';
import type { McpProgress } from '../common/mcp-types';

/** What a code tool's handler is given beside its arguments. */
export interface CodeToolContext {
  /** Who is calling the tool. */
  caller: McpCaller;
  /** The id of this call in the call log. */
  callId: string;
  /** Aborted when the call is cancelled or times out. */
  signal: AbortSignal;
  /** Tells the caller how far the work is, and restarts the time-out. */
  reportProgress(progress: McpProgress): void;
}

/** How a code tool is listed. */
export interface CodeToolDefinition {
  /** 1 to 64 of `[A-Za-z0-9_-]`. */
  name: string;
  /** Tells a model what the tool does. */
  description?: string;
  /** A JSON Schema of type `object`. Default: any object. */
  inputSchema?: JsonObject;
  /** Whether each call needs approval. Default false, since the host wrote the tool. */
  requiresApproval?: boolean;
}

/** A tool that is written in the host's code, and that every tenant sees. */
export interface CodeTool extends CodeToolDefinition {
  /** Returns an MCP tool result, a string, or any JSON value. */
  // oxlint-disable-next-line typescript/no-explicit-any -- `inputSchema` decides the type
  handler(args: any, context: CodeToolContext): unknown;
}
