import type { ToolFormat } from '../../../calls/tools/tool-formats';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { APP_SCHEME, OLDER_URI_KEYS, isAppUri, uiOf } from '../../../remote/catalog/app-tools';

const RESOURCE = /^mcp:\/\/([\w-]+)\/(.+)$/s;
const APP_PAGE = /^ui:\/\/catalog\/([\w-]+)\/(.+)$/s;
export const WEB_LINK = /^https?:\/\//i;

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
  /** Let apps call tools even where several servers have one, so that each can call the others'. */
  sharesApps?: boolean;
}

/**
 * The URI that a client sees. Two servers may use the same URI, so it includes the server's name
 * unless the URL serves only one. The page of an MCP App keeps its scheme, which clients check.
 */
export function publicUri(target: UrlTarget, server: string, uri: string): string {
  if (target.server) return uri;
  return isAppUri(uri)
    ? `ui://catalog/${server}/${uri.slice(APP_SCHEME.length)}`
    : `mcp://${server}/${uri}`;
}

export function resolveUri(
  target: UrlTarget,
  uri: string,
): { server: string; uri: string } | undefined {
  if (target.server) return { server: target.server, uri };
  const [, server, own] = (isAppUri(uri) ? APP_PAGE : RESOURCE).exec(uri) ?? [];
  if (!server || !own) return undefined;
  return { server, uri: isAppUri(uri) ? APP_SCHEME + own : own };
}

/** The `_meta` of a tool or result, in which the page of an MCP App has the URI that the client can read. */
export function withPublicPage(
  target: UrlTarget,
  server: string | undefined,
  meta: JsonObject,
): JsonObject {
  if (!server || target.server) return meta;
  const renamed = (holder: JsonObject, keys: string[]) => {
    const copy = { ...holder };
    for (const key of keys)
      if (isAppUri(copy[key])) copy[key] = publicUri(target, server, copy[key]);
    return copy;
  };
  return {
    ...renamed(meta, OLDER_URI_KEYS),
    ...(isObject(meta.ui) && { ui: renamed(uiOf(meta), ['resourceUri']) }),
  };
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
