import { ToolMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import { Command, interrupt, isGraphInterrupt } from '@langchain/langgraph';
import type { McpApproval } from '../../calls/approvals/approval';
import type { McpChatAnswer } from '../../calls/approvals/chat-approvals';
import type { McpApprovalsService } from '../../calls/approvals/mcp-approvals.service';
import type { McpCallOptions } from '../../calls/call-path/call';
import { readContext } from '../../calls/call-path/read-context';
import type { McpToolsService } from '../../calls/tools/mcp-tools.service';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, hasCode, invalid } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import { tell } from '../../core/common/tell';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { toolForModel } from '../../remote/catalog/models/model-names';
import {
  type McpAgentOptions,
  callOptions,
  refuseRoundedNumbers,
  toolsForModel,
  undecided,
} from './agent-tool';
import { modelOutput } from './model-output';

export { mcpInstructions } from './agent-tool';
export type { McpAgentOptions };

/** The value of the interrupt that a call raises when it needs approval. */
export interface McpApprovalInterrupt {
  type: 'mcp_approval';
  approval: McpApproval;
  toolCallId?: string;
}

/** What a user answered to an interrupt. */
export interface McpInterruptAnswer extends McpChatAnswer {
  /** The `id` of the interrupt's approval. */
  approvalId: string;
}

const MAX_ANSWERS = 100;

/**
 * The caller's tools for LangChain and LangGraph. A call that needs approval interrupts the graph.
 * Resuming it, with any value, approves nothing: `decideApprovals` does that for a user's answer.
 */
export async function mcpTools(
  service: McpToolsService,
  caller: McpCaller,
  options: McpAgentOptions = {},
): Promise<DynamicStructuredTool[]> {
  const call = async (name: string, args: JsonObject, config?: ToolRunnableConfig) => {
    refuseRoundedNumbers(args);
    const toolCallId = config?.toolCall?.id;
    const own = { ...callOptions(options, toolCallId), signal: config?.signal };
    for (;;) {
      const answer = await service.call(caller, name, args, own);
      if (answer.status === 'completed') return answer.result;
      if (options.waitForApproval) return undecided(answer.approval);
      if (!pause(answer.approval, own, toolCallId)) return undecided(answer.approval);
    }
  };
  const tools = await toolsForModel(service, caller, options);
  return tools.map((tool) =>
    unvalidatedTool(tool, async (args, config) => {
      const result = await call(tool.name, args, config).catch(refusalAsResult);
      return messageOf(toolForModel(tool.name), result, options, config?.toolCall?.id);
    }),
  );
}

/**
 * Makes a user's answers their decisions, and returns the command that resumes the graph. An answer
 * counts only for a pending approval that the caller asked for, in this run, and may decide. Give it
 * the `context` that `mcpTools` got.
 */
export async function decideApprovals(
  service: McpApprovalsService,
  caller: McpCaller,
  answers: McpInterruptAnswer[],
  options: Pick<McpAgentOptions, 'context'> = {},
) {
  if (!Array.isArray(answers) || answers.length > MAX_ANSWERS || !answers.every(isObject)) {
    const message = `must be a list of at most ${MAX_ANSWERS} { approvalId, approved, reason }`;
    throw invalid([{ field: 'answers', message }]);
  }
  const { runId } = readContext(options.context);
  for (const { approvalId, approved, reason } of answers) {
    try {
      const { mayDecide, userId, context } = await service.get(caller, approvalId);
      if (mayDecide && userId === caller.userId && context.runId === runId)
        await service.decide(caller, approvalId, { approved, reason });
    } catch (error) {
      if (!hasCode(error, 'not_found') && !hasCode(error, 'conflict')) throw error;
    }
  }
  return new Command<true, never, never>({ resume: true });
}

/** Throws LangGraph's interrupt. Returns true once resumed, and false where nothing can pause. */
function pause(
  approval: McpApproval,
  { onApprovalRequired }: McpCallOptions,
  toolCallId?: string,
): boolean {
  try {
    interrupt({ type: 'mcp_approval', approval, toolCallId } satisfies McpApprovalInterrupt);
    return true;
  } catch (error) {
    tell(onApprovalRequired, approval);
    if (isGraphInterrupt(error)) throw error;
    // Outside a graph, or in one without a checkpointer.
    return false;
  }
}

function refusalAsResult(error: unknown): McpToolResult {
  if (error instanceof McpCatalogError && error.code !== 'cancelled')
    return errorResult(error.message);
  throw error;
}

/**
 * LangChain would check arguments itself, and so run a server's `pattern` on a backtracking engine.
 * The model is shown the real schema, but calls go to a twin that leaves the check to the call path.
 */
function unvalidatedTool(
  tool: McpToolInfo,
  run: (args: JsonObject, config?: ToolRunnableConfig) => Promise<unknown>,
): DynamicStructuredTool {
  const withSchema = (schema: JsonObject) =>
    new DynamicStructuredTool({
      name: toolForModel(tool.name),
      description: tool.description,
      schema,
      func: (args, _, config) => run(args as JsonObject, config),
    });
  const twin = withSchema({ type: 'object' });
  return Object.assign(withSchema(tool.inputSchema), { call: twin.call.bind(twin) });
}

/** A tool that is invoked with bare arguments answers with the content alone, as LangChain's do. */
function messageOf(name: string, result: McpToolResult, options: McpAgentOptions, id?: string) {
  const { text, images } = modelOutput(result, options);
  const blocks = [{ type: 'text', text }, ...images.map((image) => ({ type: 'image', ...image }))];
  const content = images.length === 0 ? text : blocks;
  if (!id) return content;
  const status = result.isError ? 'error' : 'success';
  return new ToolMessage({ name, tool_call_id: id, content, status, artifact: result });
}
