import type { ToolFormat } from '../../../calls/tools/tool-formats';
import { isObject } from '../../../core/common/json/json';

const RESOURCE = /^mcp:\/\/([\w-]+)\/(.+)$/s;
const WEB_LINK = /^https?:\/\//i;

/**
 * What a gateway URL asks for. A toolset in the URL is not recorded here, but in
 * `McpCaller.toolset`.
 */
export interface UrlTarget {
  /**
   * Serve only this server, with its own tool names and URIs. By default all servers are served,
   * with prefixed names.
   */
  server?: string;
  /** Serve only `search_tools` and `call_tool`, in place of the full lists. */
  search: boolean;
  /** The budget for a tool's result that the URL asks for. It can only lower the host's. */
  maxOutputBytes?: number;
  /** Serve schemas and names as this provider's models take them, for a client that passes them on unchanged. */
  format?: ToolFormat;
}

/**
 * The URI that a client sees. Two servers may use the same URI, so it includes the server's name
 * unless the URL serves only one.
 */
export function publicUri(target: UrlTarget, server: string, uri: string): string {
  return target.server ? uri : `mcp://${server}/${uri}`;
}

export function resolveUri(
  target: UrlTarget,
  uri: string,
): { server: string; uri: string } | undefined {
  if (target.server) return { server: target.server, uri };
  const [, server, own] = RESOURCE.exec(uri) ?? [];
  return server && own ? { server, uri: own } : undefined;
}

/**
 * Rewrites the URI in a content block so that the client can read it through this gateway URL. Web
 * links are left alone, so that a browser can still open them.
 */
export function withPublicUri<Block extends Record<string, unknown>>(
  target: UrlTarget,
  server: string | undefined,
  block: Block,
): Block {
  if (!server || target.server || target.search) return block;
  const rename = (uri: unknown) =>
    WEB_LINK.test(String(uri)) ? uri : publicUri(target, server, String(uri));
  if (block.type === 'resource_link') return { ...block, uri: rename(block.uri) };
  if (block.type !== 'resource' || !isObject(block.resource)) return block;
  return { ...block, resource: { ...block.resource, uri: rename(block.resource.uri) } };
}
