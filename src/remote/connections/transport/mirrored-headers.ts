import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';

const KEYWORD = 'x-mcp-header';
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES: unknown[] = ['string', 'integer', 'boolean'];
const PLAIN = /^[\x21-\x7e](?:[\t\x20-\x7e]*[\x21-\x7e])?$/;
const LOOKS_ENCODED = /^=\?base64\?.*\?=$/;
/** These hold data, in which a key named like the keyword means nothing. */
const DATA_KEYWORDS = new Set(['default', 'const', 'enum', 'examples']);

interface Mirror {
  header: string;
  path: string[];
}

const mirrorsByTool = new WeakMap<object, Mirror[]>();

/** The headers in which 2026-07-28 repeats parts of a request, for proxies to route by. */
export function mirroredHeaders(
  method: string,
  params: JsonObject,
  tool?: McpToolDefinition,
): string[] {
  const headers = ['mcp-method', method];
  const name = method === 'resources/read' ? params.uri : params.name;
  if (typeof name === 'string') headers.push('mcp-name', encode(name));
  if (!tool) return headers;

  let mirrors = mirrorsByTool.get(tool);
  if (!mirrors) mirrorsByTool.set(tool, (mirrors = mirrorsOf(tool.inputSchema) ?? []));
  for (const { header, path } of mirrors) {
    const value = path.reduce((node, key) => (isObject(node) ? node[key] : null), params.arguments);
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isSafeInteger(value)) {
      headers.push(header, encode(String(value)));
    }
  }
  return headers;
}

/** The arguments that a schema marks, or undefined if it marks one as the protocol forbids. */
export function mirrorsOf(schema: unknown): Mirror[] | undefined {
  const mirrors = new Map<string, Mirror>();

  // `path` is null wherever the way down was anything but `properties`.
  const visit = (node: unknown, path: string[] | null): boolean => {
    if (typeof node !== 'object' || node === null) return true;
    return Object.entries(node).every(([keyword, value]: [string, unknown]) => {
      if (keyword === 'properties' && isObject(value)) {
        return Object.entries(value).every(([key, child]) => visit(child, path && [...path, key]));
      }
      if (keyword !== KEYWORD) return DATA_KEYWORDS.has(keyword) || visit(value, null);
      if (!path?.length || typeof value !== 'string' || !HEADER_NAME.test(value)) return false;
      const key = value.toLowerCase();
      if (mirrors.has(key) || !MIRRORED_TYPES.includes((node as JsonObject).type)) return false;
      mirrors.set(key, { header: `Mcp-Param-${value}`, path });
      return true;
    });
  };
  return visit(schema, []) ? [...mirrors.values()] : undefined;
}

function encode(value: string): string {
  if (PLAIN.test(value) && !LOOKS_ENCODED.test(value)) return value;
  return `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
