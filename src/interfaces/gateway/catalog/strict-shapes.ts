import { z } from 'zod';
import { stringifyExactJson, withNearestNumbers } from '../../../core/common/json/exact-json';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import {
  ContentBlockSchema,
  PromptSchema,
  ResourceSchema,
  ResourceTemplateSchema,
  ToolSchema,
} from '../../../core/common/mcp-sdk';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import { anonymousSchema } from './output-schemas';

// Servers send invalid entries, and strict clients refuse a whole list or result over one of them.
// These functions repair or drop such entries.

/** The kinds of content that older clients do not know, and the version that added each. */
const ADDED_IN: Record<string, string> = { audio: '2025-03-26', resource_link: '2025-06-18' };

/** Unlike the SDK's plain union, it says which field of a block is wrong. */
const BLOCK = z.discriminatedUnion('type', ContentBlockSchema.options);

/** The item without its invalid optional fields. Undefined if it is invalid even so. */
function repaired<Item>(schema: z.ZodType<Item>, item: unknown): Item | undefined {
  const { success, error } = schema.safeParse(withNearestNumbers(item));
  if (success) return item as Item;
  if (!isObject(item)) return undefined;
  const invalid = new Set(error.issues.map(({ path }) => path[0]));
  const rest = Object.fromEntries(Object.entries(item).filter(([field]) => !invalid.has(field)));
  return schema.safeParse(withNearestNumbers(rest)).success ? (rest as Item) : undefined;
}

function repairAll<Item>(schema: z.ZodType<Item>) {
  return (items: readonly unknown[]) => items.flatMap((item) => repaired(schema, item) ?? []);
}

export const strictResources = repairAll(ResourceSchema);
export const strictTemplates = repairAll(ResourceTemplateSchema);
export const strictPrompts = repairAll(PromptSchema);

/** A tool stays callable whatever its schemas, since arguments are checked on the call path. */
export function strictTool(definition: McpToolDefinition): JsonObject {
  // `execution` would have clients start tasks, which are not relayed.
  const { inputSchema, outputSchema, execution: _execution, ...rest } = definition;
  return {
    // `strictRoot` makes the input schema valid, so that one is spared a second, slower walk.
    ...repaired(ToolSchema, { ...rest, inputSchema: { type: 'object' } }),
    inputSchema: strictRoot(inputSchema),
    outputSchema: outputSchema && anonymousSchema(strictRoot(outputSchema)),
  };
}

/** Clients check the types of these three keywords, and take no `true` or `false` for a schema. */
function strictRoot({ $schema, properties, required, ...keywords }: JsonObject): JsonObject {
  const asObject = ([name, schema]: [string, unknown]) =>
    [name, isObject(schema) ? schema : schema === false ? { not: {} } : {}] as const;
  return {
    ...(typeof $schema === 'string' && { $schema }),
    ...keywords,
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).map(asObject)),
    }),
    ...(Array.isArray(required) && {
      required: required.filter((name) => typeof name === 'string'),
    }),
  };
}

/** A block that the client could not read is shown to it as text. */
export function strictBlock(block: unknown, protocolVersion: string): JsonObject {
  const valid = repaired(BLOCK, block);
  if (valid && protocolVersion >= (ADDED_IN[valid.type] ?? '')) return valid;
  const { data, ...described } = isObject(block) ? block : { content: block };
  const note = data === undefined ? {} : { data: '(left out)' };
  return { type: 'text', text: stringifyExactJson({ ...described, ...note }) };
}
