import type { McpCaller } from '../../core/common/caller';
import { type JsonObject, contentHash } from '../../core/common/json/json';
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
  const fingerprint = contentHash([caller.userId, tool.name, tool.version, connectionId, args]);
  return {
    caller,
    tool,
    args,
    fingerprint,
    callHash: contentHash([caller.userId, tool.name, args]),
  };
}
