import { invalid } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';

const DEFAULT_MATCHES = 5;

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

export function readCall({ name, arguments: args }: JsonObject): {
  name: string;
  args: JsonObject;
} {
  if (typeof name !== 'string') throw invalidArgument('name', 'must be the name of a tool');
  if (args === undefined || args === null) return { name, args: {} };
  if (isObject(args)) return { name, args };
  throw invalidArgument('arguments', 'must be a JSON object');
}

function invalidArgument(field: string, message: string) {
  return invalid([{ field, message }], 'invalid_arguments');
}
