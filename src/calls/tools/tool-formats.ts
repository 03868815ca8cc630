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

/** The most tools that a provider takes in one request. */
const MOST_TOOLS: Partial<Record<ToolFormat, [provider: string, count: number]>> = {
  openai: ['OpenAI', 128],
  gemini: ['Gemini', 512],
};

/** What to tell whoever lists this many tools for a provider, if that is too many. */
export function tooManyTools(format: ToolFormat, count: number): string | undefined {
  const [provider, most = Infinity] = MOST_TOOLS[format] ?? [];
  if (count <= most) return undefined;
  return `These are ${count} tools, and ${provider} refuses a request with more than ${most}. Use a toolset, or search.`;
}
