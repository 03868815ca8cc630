import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';

const KEYWORD = 'x-mcp-header';
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES: unknown[] = ['string', 'integer', 'boolean'];
const PLAIN = /^[\x21-\x7e](?:[\t\x20-\x7e]*[\x21-\x7e])?$/;
const LOOKS_ENCODED = /^=\?base64\?.*\?=$/;
/** These hold data, in which a key named like the keyword means nothing. */
const DATA_KEYWORDS = new Set(['default', 'const', 'enum', 'examples']);
/** A schema with more values is too large for a tool, and is left out for that. */
const MAX_VALUES = 128 * 1024;

/** The parameter that `Mcp-Name` repeats, where that is not `name`. */
const NAMED_BY = new Map([
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

export type MirroredValue = string | number | boolean;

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
  const name = params[NAMED_BY.get(method) ?? 'name'];
  if (typeof name === 'string') headers.push('mcp-name', encode(name));
  for (const [header, value] of tool ? mirroredArguments(tool, params.arguments) : []) {
    if (value !== undefined) headers.push(header, encode(String(value)));
  }
  return headers;
}

/** Each header that a tool's schema asks for, with the argument that it repeats, if that is given. */
export function mirroredArguments(
  tool: McpToolDefinition,
  args: unknown,
): [header: string, value: MirroredValue | undefined][] {
  let mirrors = mirrorsByTool.get(tool);
  if (!mirrors) mirrorsByTool.set(tool, (mirrors = mirrorsOf(tool.inputSchema) ?? []));
  return mirrors.map(({ header, path }) => {
    const value = path.reduce((node, key) => (isObject(node) ? node[key] : null), args);
    const fits =
      typeof value === 'string' || typeof value === 'boolean' || Number.isSafeInteger(value);
    return [header, fits ? (value as MirroredValue) : undefined];
  });
}

/** The arguments that a schema marks, or undefined if it marks one as the protocol forbids. */
export function mirrorsOf(schema: unknown): Mirror[] | undefined {
  const mirrors = new Map<string, Mirror>();
  const path: string[] = [];
  let values = 0;

  // `isArgument` is false wherever the way down was anything but `properties`. A schema comes here
  // before its size is checked, so the walk is bounded and copies nothing.
  const visit = (node: unknown, isArgument: boolean): boolean => {
    if (++values > MAX_VALUES) return false;
    if (Array.isArray(node)) return node.every(visitOther);
    if (!isObject(node)) return true;
    for (const keyword in node) {
      const value = node[keyword];
      if (keyword === 'properties' && isObject(value)) {
        if (!visitProperties(value, isArgument)) return false;
      } else if (keyword === KEYWORD) {
        if (!isArgument || !addMirror(value, node.type)) return false;
      } else if (!DATA_KEYWORDS.has(keyword) && !visitOther(value)) return false;
    }
    return true;
  };
  const visitOther = (node: unknown) => visit(node, false);
  const visitProperties = (properties: JsonObject, isArgument: boolean): boolean => {
    for (const name in properties) {
      path.push(name);
      if (!visit(properties[name], isArgument)) return false;
      path.pop();
    }
    return true;
  };
  const addMirror = (name: unknown, type: unknown): boolean => {
    if (path.length === 0 || typeof name !== 'string' || !HEADER_NAME.test(name)) return false;
    const key = name.toLowerCase();
    if (mirrors.has(key) || !MIRRORED_TYPES.includes(type)) return false;
    mirrors.set(key, { header: `Mcp-Param-${name}`, path: [...path] });
    return true;
  };
  if (visit(schema, true)) return [...mirrors.values()];
  return values > MAX_VALUES ? [] : undefined;
}

function encode(value: string): string {
  if (PLAIN.test(value) && !LOOKS_ENCODED.test(value)) return value;
  return `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
