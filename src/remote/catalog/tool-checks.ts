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

const MAX_NAME_LENGTH = 256;
const MAX_TOOL_BYTES = 256 * 1024;
const MAX_DEPTH = 64;
const MAX_LIST_BYTES = 8 * 2 ** 20;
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

/** Checks a server's list tool by tool, so that one bad tool costs only itself. */
export function checkTools(items: unknown[]): { tools: ListedTool[]; warnings: string[] } {
  const tools = new Map<string, ListedTool>();
  const warnings: string[] = [];
  let room = MAX_LIST_BYTES;

  for (const [index, item] of items.entries()) {
    if (!isObject(item) || !isText(item.name, MAX_NAME_LENGTH) || item.name === '') {
      warnings.push(
        `Tool ${index + 1} was left out: it has no name of 1 to ${MAX_NAME_LENGTH} characters.`,
      );
      continue;
    }
    const leaveOut = (why: string) =>
      warnings.push(`The tool "${excerpt(item.name as string, 64)}" was left out: ${why}.`);
    const inputSchema = item.inputSchema ?? {};
    if (!isObject(inputSchema) || (inputSchema.type ?? 'object') !== 'object') {
      leaveOut('its input schema is not that of an object');
    } else if (isDeeperThan(item, MAX_DEPTH)) {
      leaveOut(`it is nested more than ${MAX_DEPTH} levels deep`);
    } else {
      const definition = definitionOf(item, inputSchema);
      const json = canonicalJson(definition);
      const bytes = Buffer.byteLength(json);
      const twin = tools.get(item.name);
      if (bytes > MAX_TOOL_BYTES) leaveOut(`it is larger than ${MAX_TOOL_BYTES / 1024} KiB`);
      else if (bytes > room) leaveOut(`the list is larger than ${MAX_LIST_BYTES / 2 ** 20} MiB`);
      else if (!twin) {
        tools.set(item.name, { definition, version: textHash(json) });
        room -= bytes;
      } else if (twin.version !== textHash(json)) leaveOut('an earlier one has its name');
    }
  }
  const more = warnings.splice(MAX_WARNINGS).length;
  if (more > 0) warnings.push(`${more} more tools were left out.`);
  return { tools: [...tools.values()], warnings };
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
