import type { JsonObject } from '../../core/common/json/json';
import type { CodeTool } from '../../core/options/code-tool';
import type { McpServerStatus } from '../../registry/servers/server-definition';
import type { ConnectionTarget, ServerProfile } from '../connections/connection';
import { isForModel } from './app-tools';
import type { MaskedTool } from './masked-tools';
import type { ListedTool } from './tool-checks';

/** A server as one owner sees it. Immutable, like all of a catalog. */
export interface CatalogServer extends ConnectionTarget {
  /** The status when the catalog was built. Its `lastListedAt` may be out of date. */
  status: McpServerStatus;
  /** What the server supports. Empty while the catalog has no usable listing of it. */
  capabilities: ServerProfile['capabilities'];
  tools: CatalogTool[];
  /** What it tells a model about its use. Missing while `pinTools` holds that back. */
  instructions?: string;
  /**
   * Every tool that it lists. `ToolLists` holds lists weakly, so this keeps the list for others.
   */
  listed?: readonly ListedTool[];
  /** Set if its tools do not fit in the catalog, and says so. */
  leftOut?: string;
}

interface NamedTool extends MaskedTool {
  /** The name in the catalog. `definition.name` is the server's own. */
  name: string;
  requiresApproval: boolean;
}

export type CatalogTool =
  | (NamedTool & { kind: 'remote' | 'resource'; source: CatalogServer })
  | (NamedTool & { kind: 'code'; source?: undefined; code: CodeTool });

/** A tool as the API lists it. Its schemas are shared and frozen: copy one before changing it. */
export interface McpToolInfo {
  name: string;
  /** Null for a code tool. */
  server: string | null;
  originalName: string;
  title?: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  /** The server's own hints, such as `readOnlyHint`. They are shown, never trusted. */
  annotations?: JsonObject;
  /** Whether a call needs approval when no rule or policy says otherwise. */
  requiresApproval: boolean;
  /** Changes whenever the tool's definition does. */
  version: string;
  /** True for a tool that only its server's MCP App may call. It is listed only with `includeAppOnly`. */
  appOnly?: boolean;
}

export function presentTool(tool: CatalogTool): McpToolInfo {
  const { title, description = '', inputSchema, outputSchema, annotations } = tool.definition;
  return {
    name: tool.name,
    server: serverNameOf(tool),
    originalName: tool.definition.name,
    title,
    description,
    inputSchema,
    outputSchema,
    annotations,
    requiresApproval: tool.requiresApproval,
    version: tool.version,
    ...(!isForModel(tool) && { appOnly: true }),
  };
}

export function serverNameOf(tool: CatalogTool): string | null {
  return tool.source?.server.name ?? null;
}
