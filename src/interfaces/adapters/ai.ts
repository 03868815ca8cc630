import {
  type ModelMessage,
  type Tool,
  type ToolApprovalResponse,
  type ToolCallPart,
  type ToolResultPart,
  jsonSchema,
} from 'ai';
import { version } from 'ai/package.json';
import type { McpApproval } from '../../calls/approvals/approval';
import type { McpCallOptions } from '../../calls/call-path/call';
import type { McpToolsService } from '../../calls/tools/mcp-tools.service';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import type { McpToolResult } from '../../core/common/mcp-types';
import { tell } from '../../core/common/tell';
import { excerpt } from '../../core/common/text';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { toolForModel } from '../../remote/catalog/models/model-names';
import {
  type McpAgentOptions,
  callOptions,
  refuseRoundedNumbers,
  toolsForModel,
  undecided,
} from './agent-tool';
import { type ModelImage, modelOutput } from './model-output';

export { mcpInstructions } from './agent-tool';
export type { McpAgentOptions };

type ContentPart = Extract<ToolResultPart['output'], { type: 'content' }>['value'][number];

/** A longer reason is cut, since the decision would be refused with it. */
const MAX_REASON_LENGTH = 1999;

/**
 * The caller's tools for the Vercel AI SDK. A call that needs approval ends the run with a
 * `tool-approval-request`, and `onApprovalRequired` is told of the approval. Answering that request
 * resumes the run but approves nothing, unless you pass the history to `decideApprovals`.
 */
export async function mcpTools(
  service: McpToolsService,
  caller: McpCaller,
  options: McpAgentOptions = {},
): Promise<Record<string, Tool<JsonObject, McpToolResult>>> {
  const requestApproval = async (name: string, args: JsonObject, own: McpCallOptions) => {
    refuseRoundedNumbers(args);
    return service.requestApproval(caller, name, args, own);
  };
  const adapt = (tool: McpToolInfo): Tool<JsonObject, McpToolResult> => ({
    title: tool.title,
    description: tool.description,
    inputSchema: jsonSchema(tool.inputSchema),

    async needsApproval(args, { toolCallId, messages }) {
      // The SDK asks again when it resumes a run. If we then said that no approval is needed, it
      // would treat the approval response as forged.
      if (answersIn(messages).has(toolCallId)) return true;
      if (options.waitForApproval) return false;
      const own = callOptions(options, toolCallId);
      const approval = await requestApproval(tool.name, args, own).catch(ignoreRefusal);
      if (approval) tell(own.onApprovalRequired, approval);
      return approval !== undefined;
    },

    async execute(args, { abortSignal: signal, toolCallId }) {
      refuseRoundedNumbers(args);
      const answer = await service.call(caller, tool.name, args, {
        ...callOptions(options, toolCallId),
        signal,
      });
      return answer.status === 'completed' ? answer.result : undecided(answer.approval);
    },

    toModelOutput: ({ output }) => outputOf(output, options),
  });
  const tools = await toolsForModel(service, caller, options);
  return Object.fromEntries(tools.map((tool) => [toolForModel(tool.name), adapt(tool)]));
}

/**
 * Makes the answers at the end of a chat's history the caller's decisions, and returns the approvals
 * that it decided. An answer counts only if `mcpTools` paused that very call for this caller, who
 * may decide it. Give it the `toolset`, `context` and `_meta` that `mcpTools` got.
 */
export async function decideApprovals(
  service: McpToolsService,
  caller: McpCaller,
  messages: ModelMessage[],
  options: Pick<McpAgentOptions, 'toolset' | 'context' | '_meta'> = {},
): Promise<McpApproval[]> {
  const decided: McpApproval[] = [];
  for (const [toolCallId, { call, response }] of answersIn(messages)) {
    const { toolset, context, _meta } = callOptions(options, toolCallId);
    const { approved, reason } = response;
    const answer = {
      toolset,
      context,
      _meta,
      approved,
      reason: typeof reason === 'string' ? excerpt(reason, MAX_REASON_LENGTH) : undefined,
    };
    const approval = await service
      .answerApproval(caller, call.toolName, call.input as JsonObject, answer)
      .catch(ignoreRefusal);
    if (approval) decided.push(approval);
  }
  return decided;
}

/**
 * A refusal is ignored here, since throwing it would end the run. The call itself is refused again,
 * and the model is then told why.
 */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof McpCatalogError)) throw error;
}

/** The answers in a history's last message, by the id of their call, read as the SDK reads them. */
function answersIn(messages: ModelMessage[]) {
  const answers = new Map<string, { call: ToolCallPart; response: ToolApprovalResponse }>();
  const last = messages.at(-1);
  if (last?.role !== 'tool') return answers;
  const calls = new Map<string, ToolCallPart>();
  const askedAbout = new Map<string, string>();
  for (const { role, content } of messages) {
    if (role !== 'assistant' || typeof content === 'string') continue;
    for (const part of content) {
      if (part.type === 'tool-call') calls.set(part.toolCallId, part);
      if (part.type === 'tool-approval-request') askedAbout.set(part.approvalId, part.toolCallId);
    }
  }
  for (const part of last.content) {
    // A call that has its result was answered in an earlier request, except that version 7 of the
    // SDK adds a denial to a "no" at once.
    if (part.type === 'tool-result' && part.output.type !== 'execution-denied')
      calls.delete(part.toolCallId);
  }
  for (const response of last.content) {
    if (response.type !== 'tool-approval-response') continue;
    const call = calls.get(askedAbout.get(response.approvalId) ?? '');
    if (call && !answers.has(call.toolCallId)) answers.set(call.toolCallId, { call, response });
  }
  return answers;
}

function outputOf(result: McpToolResult, options: McpAgentOptions): ToolResultPart['output'] {
  const { text, images } = modelOutput(result, options);
  if (result.isError) return { type: 'error-text', value: text };
  if (images.length === 0) return { type: 'text', value: text };
  return { type: 'content', value: [{ type: 'text', text }, ...images.map(imagePart)] };
}

/** Version 7 of the SDK warns of the only form that version 6 knows. */
function imagePart({ data, mimeType: mediaType }: ModelImage): ContentPart {
  if (version.startsWith('6.')) return { type: 'image-data', data, mediaType };
  return { type: 'file', data: { type: 'data', data }, mediaType } as unknown as ContentPart;
}
