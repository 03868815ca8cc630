import type { McpErrorCode } from '../../core/common/errors';
import type {
  CompleteRequest,
  CompleteResult,
  GetPromptResult,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplate,
} from '../../core/common/mcp-sdk';

export type McpResource = Resource;
export type McpResourceTemplate = ResourceTemplate;
export type McpResourceContents = ReadResourceResult;
export type McpPrompt = Prompt;
export type McpPromptResult = GetPromptResult;
export type McpCompletionRequest = Pick<CompleteRequest['params'], 'ref' | 'argument' | 'context'>;
export type McpCompletion = CompleteResult;

/** Resources as text for a model. */
export interface McpContext {
  /** Empty if no resource is included. */
  text: string;
  /** In the order asked for, each once. */
  resources: McpContextResource[];
}

export interface McpContextResource {
  /** The `{server}:{uri}` entry. */
  uri: string;
  /** The bytes of content included, without the delimiters. */
  bytes: number;
  truncated: boolean;
  /** Left out: the total was reached, or there is an `error`. */
  skipped: boolean;
  /** Why it could not be read. */
  error?: { code: McpErrorCode; message: string };
}

/** What a server lists. `incomplete` is true if it has more than the limits let us read. */
export type McpList<Item> = Item[] & { readonly incomplete: boolean };

export function listOf<Item>(items: Item[], incomplete = false): McpList<Item> {
  return Object.defineProperty(items, 'incomplete', { value: incomplete }) as McpList<Item>;
}
