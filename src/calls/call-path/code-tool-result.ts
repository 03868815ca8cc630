import { parseExactJson, stringifyExactJson } from '../../core/common/json/exact-json';
import { McpExactNumber } from '../../core/common/json/exact-number';
import { isObject } from '../../core/common/json/json';
import { MAX_RESULT_DEPTH, findFlaw, resultTooDeep } from '../../core/common/json/value-checks';
import type { McpToolResult } from '../../core/common/mcp-types';

/** What a handler returned, as a result that every interface can send. Throws if there is none. */
export function codeToolResult(returned: unknown): McpToolResult {
  if (returned === undefined) return { content: [] };
  if (isToolResult(returned)) return sendable(returned, MAX_RESULT_DEPTH) as McpToolResult;
  // As structured content, the value lies one level down.
  const value = sendable(returned, MAX_RESULT_DEPTH - 1);
  const text = typeof value === 'string' ? value : stringifyExactJson(value);
  return {
    content: [{ type: 'text', text }],
    ...(isObject(value) && { structuredContent: value }),
  };
}

/** `JSON.stringify` throws on a BigInt, so a value with one is copied as if a server had sent it. */
function sendable(value: unknown, maxDepth: number): unknown {
  let hasBigInt = false;
  const flaw = findFlaw(value, maxDepth, (leaf) => {
    hasBigInt ||= typeof leaf === 'bigint';
    return false;
  });
  if (flaw) throw resultTooDeep();
  return hasBigInt ? parseExactJson(stringifyExactJson(value, bigIntAsNumber)) : value;
}

function bigIntAsNumber(_: string, value: unknown): unknown {
  // What a replacer returns is not asked for its `toJSON`.
  return typeof value === 'bigint' ? new McpExactNumber(String(value)).toJSON() : value;
}

function isToolResult(value: unknown): value is McpToolResult {
  return (
    isObject(value) &&
    Array.isArray(value.content) &&
    value.content.every((block) => isObject(block) && typeof block.type === 'string')
  );
}
