import { isObject } from '../../../core/common/json/json';

const RESOURCE = /^mcp:\/\/([\w-]+)\/(.+)$/s;
const WEB_LINK = /^https?:\/\//i;

/** What a URL serves. A toolset is not here: it is a confinement of the caller. */
export interface UrlTarget {
  /** One server under its own names. Without it, every server under the catalog's names. */
  server?: string;
  /** Two tools, to search and to call, and nothing else. */
  search: boolean;
}

/** Two servers may use one URI, so where all are served each URI says whose it is. */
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

/** Makes a block's resource readable through this URL. A web link stays one that opens. */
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
