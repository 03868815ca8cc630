import { invalid } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import { repaired } from '../../../remote/catalog/models/argument-repair';

const DEFAULT_MATCHES = 5;
/** The most characters of `arguments` that are parsed if they come as JSON text. */
const MAX_QUOTED_LENGTH = 65_536;

export const SEARCH_TOOLS: McpToolDefinition = {
  name: 'search_tools',
  description:
    'Finds tools in a large catalog. Returns the best matches with their input schemas. Run one with call_tool.',
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', description: 'A few words on what the tool should do.' },
      limit: { type: 'integer', minimum: 1, maximum: 100, default: DEFAULT_MATCHES },
    },
    required: ['query'],
  },
  annotations: { readOnlyHint: true },
};

export const CALL_TOOL: McpToolDefinition = {
  name: 'call_tool',
  description: 'Runs a tool that search_tools has found.',
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The name of the tool.' },
      arguments: {
        type: 'object',
        description: "As the tool's inputSchema describes.",
        additionalProperties: true,
      },
    },
    required: ['name'],
  },
};

export function readSearch({ query, limit }: JsonObject): { query: string; limit: number } {
  if (typeof query !== 'string') throw invalidArgument('query', 'must be a string');
  return { query, limit: (limit ?? DEFAULT_MATCHES) as number };
}

export function readCall(given: JsonObject): { name: string; args: JsonObject } {
  // Models often write the object as JSON text, since no schema tells them its properties.
  const isQuoted =
    typeof given.arguments === 'string' && given.arguments.length <= MAX_QUOTED_LENGTH;
  const { name, arguments: args } = isQuoted ? repaired(given, CALL_TOOL.inputSchema) : given;
  if (typeof name !== 'string') throw invalidArgument('name', 'must be the name of a tool');
  if (args === undefined || args === null) return { name, args: {} };
  if (isObject(args)) return { name, args };
  throw invalidArgument('arguments', 'must be a JSON object');
}

function invalidArgument(field: string, message: string) {
  return invalid([{ field, message }], 'invalid_arguments');
}
