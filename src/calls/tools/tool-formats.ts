import type { JsonObject } from '../../core/common/json/json';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { toolForModel } from '../../remote/catalog/models/model-names';
import { schemaForModel } from '../../remote/catalog/models/model-schema';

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

/** A function declaration as Gemini's API takes it. */
export interface McpGeminiTool {
  name: string;
  description: string;
  parametersJsonSchema: JsonObject;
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
  gemini: ({ name, description, inputSchema }: McpToolInfo): McpGeminiTool => ({
    name: toolForModel(name),
    description: description || name,
    parametersJsonSchema: schemaForModel(inputSchema, 'gemini'),
  }),
};

export type ToolFormat = keyof typeof TOOL_FORMATS;

export function inFormat(tool: McpToolInfo, format?: ToolFormat) {
  return format ? TOOL_FORMATS[format](tool) : tool;
}

/** The most tools that a provider takes in one request. */
const MOST_TOOLS: Partial<Record<ToolFormat, [provider: string, count: number]>> = {
  openai: ['OpenAI', 128],
  gemini: ['Gemini', 512],
};

/** A warning if the provider refuses this many tools. Without a format, every provider's limit is checked. */
export function tooManyTools(format: ToolFormat | undefined, count: number): string | undefined {
  const passed = Object.entries(MOST_TOOLS)
    .filter(([name, [, most]]) => (format ?? name) === name && count > most)
    .map(([, [provider, most]]) => `${provider} refuses a request with more than ${most}`);
  if (passed.length === 0) return undefined;
  return `These are ${count} tools, and ${passed.join(', and ')}. Use a toolset, or search.`;
}
