import {
  type JsonObject,
  canonicalJson,
  contentHash,
  isDeeperThan,
  isObject,
  textHash,
} from '../../core/common/json/json';
import type { McpToolDefinition } from '../../core/common/mcp-types';
import { excerpt } from '../../core/common/text';
import { isText } from '../../core/common/validation';
import { heldSize } from '../../core/memory/held-size';
import type { Turns } from '../../core/memory/turns';
import { type ToolList, toolList } from './tool-list';

const MAX_NAME_LENGTH = 256;
const MAX_TOOL_BYTES = 256 * 1024;
const MAX_DEPTH = 64;
const MAX_LIST_BYTES = 8 * 2 ** 20;
/** Of the heap. Lists of ordinary schemas take three to four times the length of their text. */
export const MAX_LIST_SIZE = 32 * 2 ** 20;
/** Of the heap, for a tool's version and the object that holds it. */
const LISTED_TOOL_SIZE = 120;
const MAX_WARNINGS = 20;

const isString = (value: unknown) => typeof value === 'string';

/** Kept if they have the right type. Anything else that a server adds is dropped. */
const OPTIONAL_FIELDS = Object.entries({
  title: isString,
  description: isString,
  outputSchema: isObject,
  annotations: isObject,
  icons: Array.isArray,
  execution: isObject,
  _meta: isObject,
});

export interface ListedTool {
  definition: McpToolDefinition;
  /** The hash of the definition. Approvals, allow rules and pins are bound to it. */
  version: string;
}

export function listedTool(definition: McpToolDefinition): ListedTool {
  return { definition, version: contentHash(definition) };
}

export interface CheckedTools {
  list: ToolList;
  /** The length of the definitions as JSON. */
  bytes: number;
  warnings: string[];
}

/** Checks a server's list tool by tool, so that one bad tool costs only itself. */
export async function checkTools(items: unknown[], turns: Turns): Promise<CheckedTools> {
  const tools = new Map<string, ListedTool>();
  const warnings: string[] = [];
  const layouts = new Set<string>();
  const total = { bytes: 0, size: 0 };

  /** Returns why the tool is left out, if it is. */
  function add(item: JsonObject): string | undefined {
    const inputSchema = item.inputSchema ?? {};
    if (!isObject(inputSchema) || (inputSchema.type ?? 'object') !== 'object') {
      return 'its input schema is not that of an object';
    }
    if (isDeeperThan(item, MAX_DEPTH)) return `it is nested more than ${MAX_DEPTH} levels deep`;
    const definition = definitionOf(item, inputSchema);
    const size = toolSize(definition, layouts);
    // This comes first, since writing a huge tool as text only to measure it would take long.
    if (total.size + size > MAX_LIST_SIZE) {
      return `the list would take more than ${MAX_LIST_SIZE / 2 ** 20} MiB of memory`;
    }
    const json = canonicalJson(definition);
    const bytes = Buffer.byteLength(json);
    if (bytes > MAX_TOOL_BYTES) return `it is larger than ${MAX_TOOL_BYTES / 1024} KiB`;
    if (total.bytes + bytes > MAX_LIST_BYTES) {
      return `the list is larger than ${MAX_LIST_BYTES / 2 ** 20} MiB`;
    }
    const version = textHash(json);
    const twin = tools.get(definition.name);
    if (twin) return twin.version === version ? undefined : 'an earlier one has its name';
    tools.set(definition.name, { definition, version });
    total.bytes += bytes;
    total.size += size;
    return undefined;
  }

  await turns.each(items.entries(), ([index, item]) => {
    if (!isObject(item) || !isText(item.name, MAX_NAME_LENGTH) || item.name === '') {
      warnings.push(
        `Tool ${index + 1} was left out: it has no name of 1 to ${MAX_NAME_LENGTH} characters.`,
      );
      return;
    }
    const why = add(item);
    if (why) warnings.push(`The tool "${excerpt(item.name, 64)}" was left out: ${why}.`);
  });
  const more = warnings.splice(MAX_WARNINGS).length;
  if (more > 0) warnings.push(`${more} more tools were left out.`);
  return { list: toolList([...tools.values()], total.size), bytes: total.bytes, warnings };
}

/** The bytes of heap that a tool takes in a list. `layouts` is shared by all of that list's tools. */
export function toolSize(definition: McpToolDefinition, layouts: Set<string>): number {
  return heldSize(definition, layouts) + LISTED_TOOL_SIZE;
}

function definitionOf(item: JsonObject, inputSchema: JsonObject): McpToolDefinition {
  const definition: JsonObject = {
    name: item.name,
    inputSchema: { ...inputSchema, type: 'object' },
  };
  for (const [field, hasRightType] of OPTIONAL_FIELDS) {
    if (hasRightType(item[field])) definition[field] = item[field];
  }
  return definition as McpToolDefinition;
}
