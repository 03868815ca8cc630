import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import type { McpContext } from '../../remote/resources/resource';
import type { McpInstructions } from './instructions';

/** What an agent may use. */
export interface McpToolsetDefinition {
  description?: string;
  /** Names in the catalog, or globs of `*` and `?`. Default none. */
  tools?: string[];
  /** `{server}:{uri}` entries for the agent's context, the most important first. Default none. */
  mcpResourceUris?: string[];
}

export interface McpToolset extends Required<McpToolsetDefinition> {
  name: string;
  /** Rises with every change, though not by one; the ETag is this number in quotes. */
  version: number;
  createdAt: string;
  updatedAt: string;
}

/** The name of a stored toolset, or a definition. */
export type McpToolsetRef = string | McpToolsetDefinition;

export interface McpToolsetOption {
  /** Keeps to this toolset. For a caller that is confined to one, it can only narrow. */
  toolset?: McpToolsetRef;
}

/** A toolset's tools, with its resources read into text for a model. */
export interface McpResolvedToolset {
  tools: McpToolInfo[];
  /** Those of the servers that the toolset reaches. Left out if none gives any. */
  instructions?: McpInstructions;
  context: McpContext;
}
