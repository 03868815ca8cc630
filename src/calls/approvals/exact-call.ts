import type { McpCaller } from '../../core/common/caller';
import { type JsonObject, canonicalJson, textHash } from '../../core/common/json/json';
import type { McpCallContext } from '../../core/options/interceptor';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';

/** A tool call, with the arguments as they will be sent. */
export interface ToolCall {
  caller: McpCaller;
  tool: CatalogTool;
  args: JsonObject;
  /** What the server gets of the caller's `_meta`. */
  meta: JsonObject | undefined;
  context: McpCallContext;
}

interface CallHashes {
  /** Equal for two calls only if user, run, tool, definition, connection, arguments and `meta` all are. */
  fingerprint: string;
  /** Equal if user, run, tool and arguments are, however the tool, its server or `meta` has changed. */
  callHash: string;
}

/** A call, with the hashes by which its approvals are found. */
export interface ExactCall extends ToolCall, CallHashes {
  /** For a call in a run, the hashes that it would have outside one. Their rejections bind every run. */
  withoutRun?: CallHashes;
}

export function exactCall(call: ToolCall): ExactCall {
  const { caller, tool, args, meta, context } = call;
  const connectionId = tool.source?.server.connectionId;
  // Sorting the keys of large arguments is slow, so it is done once for all hashes.
  const json = canonicalJson(args);
  const hashWith = (...parts: unknown[]) =>
    textHash(`${JSON.stringify(parts).slice(0, -1)},${json}]`);
  const metaPart = meta ? [{ meta: canonicalJson(meta) }] : [];
  const hashesIn = (...run: string[]) => ({
    fingerprint: hashWith(
      caller.userId,
      tool.name,
      tool.version,
      connectionId,
      ...run,
      ...metaPart,
    ),
    callHash: hashWith(caller.userId, tool.name, ...run),
  });
  if (context.runId === undefined) return { ...call, ...hashesIn() };
  return { ...call, ...hashesIn(context.runId), withoutRun: hashesIn() };
}
