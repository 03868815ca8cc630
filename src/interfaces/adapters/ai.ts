import { type ModelMessage, type Tool, type ToolResultPart, jsonSchema } from 'ai';
import type { McpToolsService } from '../../calls/tools/mcp-tools.service';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import type { McpToolResult } from '../../core/common/mcp-types';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { type McpAgentOptions, refuseRoundedNumbers, schemaOf, undecided } from './agent-tool';
import { modelOutput } from './model-output';

export type { McpAgentOptions };

/**
 * The caller's tools for the Vercel AI SDK. A call that needs approval ends the run with a
 * `tool-approval-request`, and `onApprovalRequired` is told of the approval. Answering that request
 * resumes the run but approves nothing: an operator decides, through `McpApprovalsService`.
 */
export async function mcpTools(
  service: McpToolsService,
  caller: McpCaller,
  options: McpAgentOptions = {},
): Promise<Record<string, Tool<JsonObject, McpToolResult>>> {
  const requestApproval = async (name: string, args: JsonObject) => {
    refuseRoundedNumbers(args);
    return service.requestApproval(caller, name, args, options);
  };
  const adapt = (tool: McpToolInfo): Tool<JsonObject, McpToolResult> => ({
    title: tool.title,
    description: tool.description,
    inputSchema: jsonSchema(schemaOf(tool)),

    async needsApproval(args, { toolCallId, messages }) {
      // The SDK asks again when it resumes a run. If we then said that no approval is needed, it
      // would treat the approval response as forged.
      if (isAnswered(toolCallId, messages)) return true;
      if (options.waitForApproval) return false;
      const approval = await requestApproval(tool.name, args).catch(ignoreRefusal);
      if (approval) options.onApprovalRequired?.(approval);
      return approval !== undefined;
    },

    async execute(args, { abortSignal: signal }) {
      refuseRoundedNumbers(args);
      const answer = await service.call(caller, tool.name, args, { ...options, signal });
      return answer.status === 'completed' ? answer.result : undecided(answer.approval);
    },

    toModelOutput: ({ output }) => outputOf(output, options),
  });
  const tools = await service.list(caller, options);
  return Object.fromEntries(tools.map((tool) => [tool.name, adapt(tool)]));
}

/**
 * A refusal is ignored here, since throwing it would end the run. The call itself is refused again,
 * and the model is then told why.
 */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof McpCatalogError)) throw error;
}

function isAnswered(toolCallId: string, messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== 'tool') return false;
  const answered = last.content.flatMap((part) =>
    part.type === 'tool-approval-response' ? part.approvalId : [],
  );
  return messages.some(
    ({ content }) =>
      typeof content !== 'string' &&
      content.some(
        (part) =>
          part.type === 'tool-approval-request' &&
          part.toolCallId === toolCallId &&
          answered.includes(part.approvalId),
      ),
  );
}

function outputOf(result: McpToolResult, options: McpAgentOptions): ToolResultPart['output'] {
  const { text, images } = modelOutput(result, options);
  if (result.isError) return { type: 'error-text', value: text };
  if (images.length === 0) return { type: 'text', value: text };
  const parts = images.map(({ data, mimeType }) => ({
    type: 'image-data' as const,
    data,
    mediaType: mimeType,
  }));
  return { type: 'content', value: [{ type: 'text', text }, ...parts] };
}
