import { type JsonObject, isObject } from '../../core/common/json/json';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';

/** A tool as OpenAI's Chat Completions API takes it. */
export interface McpOpenAiTool {
  type: 'function';
  function: { name: string; description: string; parameters: JsonObject };
}

/** A tool as Anthropic's Messages API takes it. */
export interface McpAnthropicTool {
  name: string;
  description: string;
  input_schema: JsonObject;
}

export const TOOL_FORMATS = {
  openai: ({ name, description, inputSchema }: McpToolInfo): McpOpenAiTool => ({
    type: 'function',
    function: { name, description, parameters: schemaForModel(inputSchema) },
  }),
  anthropic: ({ name, description, inputSchema }: McpToolInfo): McpAnthropicTool => ({
    name,
    description,
    input_schema: schemaForModel(inputSchema),
  }),
};

/**
 * Providers refuse a whole request over one schema that has no `properties`, or alternatives at its
 * top. This one is looser, which is safe since the call path checks against the original.
 */
export function schemaForModel(inputSchema: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, not: _not, enum: _enum, ...schema } = inputSchema;
  const properties = [allOf, anyOf, oneOf, schema]
    .flat()
    .flatMap((part) =>
      isObject(part) && isObject(part.properties) ? Object.entries(part.properties) : [],
    );
  return { ...schema, properties: Object.fromEntries(properties) };
}
