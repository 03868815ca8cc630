import type { McpCaller } from '../common/caller';
import { type JsonObject, isObject } from '../common/json/json';

/** Which agent, run and tool call a call belongs to. Each id is the host's own, of up to 256 characters. */
export interface McpCallContext {
  agentId?: string;
  /** With one, an approval or a rejection holds for this run alone. */
  runId?: string;
  toolCallId?: string;
}

/** A call as an interceptor sees it. */
export interface McpCall {
  caller: McpCaller;
  /** A completion asks a server to suggest values, and so sends it what has been typed. */
  kind: 'tool' | 'resource' | 'prompt' | 'completion';
  /** Null for a code tool. */
  server: string | null;
  /** A tool's name in the catalog, a prompt's name, or a resource's URI. */
  name: string;
  /** A tool's own hints, such as `readOnlyHint`. The server may have lied. */
  annotations: JsonObject;
  /** For a resource, `{ uri }`. */
  arguments: JsonObject;
  /** The keys of the caller's `_meta` that the server gets, if any. `before` may change or delete them in place. */
  _meta?: JsonObject;
  context: McpCallContext;
}

type Awaitable<Value> = Value | Promise<Value>;

/** Sees, changes or refuses what is sent to servers and what comes back. */
export interface McpInterceptor {
  /** Runs ahead of rules and approval. It may run more than once for a call, and must then answer alike. */
  before?(call: McpCall): Awaitable<void | { arguments: object }>;
  /** Runs once for each result, before the caller or the log has it. */
  after?(call: McpCall, result: JsonObject): Awaitable<void | { result: object }>;
}

/** Thrown by an interceptor to refuse a call, or to withhold its result. The caller is shown the reason. */
export class McpCallDenied extends Error {
  override readonly name = 'McpCallDenied';

  constructor(readonly reason: string) {
    super(reason);
  }
}

export function isInterceptor(value: unknown): value is McpInterceptor {
  return (
    isObject(value) && (typeof value.before === 'function' || typeof value.after === 'function')
  );
}
