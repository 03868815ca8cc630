import type { McpCaller } from '../../core/common/caller';
import { type JsonObject, canonicalJson, textHash } from '../../core/common/json/json';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';

/** A call, with the hashes by which its approvals are found. */
export interface ExactCall {
  caller: McpCaller;
  tool: CatalogTool;
  args: JsonObject;
  /** Equal for two calls only if user, tool, definition, connection and arguments all are. */
  fingerprint: string;
  /** Equal if user, tool and arguments are, however the tool or its server has changed. */
  callHash: string;
}

export function exactCall(caller: McpCaller, tool: CatalogTool, args: JsonObject): ExactCall {
  const connectionId = tool.source?.server.connectionId;
  // Large arguments are slow to write in order, so that is done once for both hashes.
  const json = canonicalJson(args);
  const hashWith = (...parts: unknown[]) =>
    textHash(`${JSON.stringify(parts).slice(0, -1)},${json}]`);
  const fingerprint = hashWith(caller.userId, tool.name, tool.version, connectionId);
  return { caller, tool, args, fingerprint, callHash: hashWith(caller.userId, tool.name) };
}
