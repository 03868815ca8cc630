import type { McpCaller } from '../../core/common/caller';
import type { JsonObject } from '../../core/common/json/json';
import type { McpToolResult } from '../../core/common/mcp-types';
import type { McpCallContext } from '../../core/options/interceptor';
import type { CatalogServer, CatalogTool } from '../../remote/catalog/catalog-tool';
import type {
  McpCompletion,
  McpCompletionRequest,
  McpPromptResult,
  McpResourceContents,
} from '../../remote/resources/resource';
import type { ServerAccess } from '../../remote/resources/server-requests';
import type { Restriction } from '../restrictions/restriction';
import type { McpCallOptions } from './call';

/** The tool, resource, prompt or completion that a caller asks for, by the names that it gave. */
export type CallAddress =
  | { kind: 'tool'; name: string }
  | { kind: 'resource'; server: string; uri: string }
  | { kind: 'prompt'; server: string; name: string }
  | { kind: 'completion'; server: string; request: McpCompletionRequest };

/** A call as an interface hands it over. */
export interface CallRequest {
  caller: McpCaller;
  address: CallAddress;
  /** What rules test: a tool's or prompt's arguments, or `{ uri }` for a read. */
  args: JsonObject;
  /** The size of the arguments as JSON, for the log. */
  argumentBytes: number;
  /** What the arguments take of the heap. */
  argumentSize: number;
  /** The checked copy of `options.context`. */
  context: McpCallContext;
  options: McpCallOptions;
}

/** What a `CallAddress` stands for in the caller's catalog. */
export type CallTarget =
  | { kind: 'tool'; tool: CatalogTool; source: CatalogServer | undefined }
  | (Exclude<CallAddress, { kind: 'tool' }> & ServerAccess);

/** One call, as every stage after the first sees it. */
export interface CallContext {
  request: CallRequest;
  target: CallTarget;
  restriction: Restriction;
  /** What the server gets of the caller's `_meta`. */
  meta: JsonObject | undefined;
  /** When the target was found, by `performance.now()`. */
  foundAt: number;
}

/** The result of each kind of call. */
export interface CallResults {
  tool: McpToolResult;
  resource: McpResourceContents;
  prompt: McpPromptResult;
  completion: McpCompletion;
}

export type CallResult = CallResults[keyof CallResults];

/** A tool's name in the catalog, a prompt's name, or a resource's URI. */
export function nameOf(target: CallTarget | CallAddress): string {
  if (target.kind === 'resource') return target.uri;
  if (target.kind !== 'completion') return 'tool' in target ? target.tool.name : target.name;
  const { ref } = target.request;
  return ref.type === 'ref/prompt' ? ref.name : ref.uri;
}
