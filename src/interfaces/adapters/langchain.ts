import { ToolMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import { interrupt, isGraphInterrupt } from '@langchain/langgraph';
import type { McpApproval } from '../../calls/approvals/approval';
import type { McpToolsService } from '../../calls/tools/mcp-tools.service';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { type McpAgentOptions, refuseRoundedNumbers, schemaOf, undecided } from './agent-tool';
import { modelOutput } from './model-output';

export type { McpAgentOptions };

/** The value of the interrupt that a call raises when it needs approval. */
export interface McpApprovalInterrupt {
  type: 'mcp_approval';
  approval: McpApproval;
}

/**
 * The caller's tools for LangChain and LangGraph. A call that needs approval interrupts the graph.
 * Resuming it, with any value, approves nothing: an operator decides, through `McpApprovalsService`.
 */
export async function mcpTools(
  service: McpToolsService,
  caller: McpCaller,
  options: McpAgentOptions = {},
): Promise<DynamicStructuredTool[]> {
  const call = async (name: string, args: JsonObject, signal?: AbortSignal) => {
    refuseRoundedNumbers(args);
    for (;;) {
      const answer = await service.call(caller, name, args, { ...options, signal });
      if (answer.status === 'completed') return answer.result;
      if (options.waitForApproval) return undecided(answer.approval);
      if (!pause(answer.approval, options)) return undecided(answer.approval);
    }
  };
  const tools = await service.list(caller, options);
  return tools.map((tool) =>
    unvalidatedTool(tool, async (args, config) => {
      const result = await call(tool.name, args, config?.signal).catch(refusalAsResult);
      return messageOf(tool.name, result, options, config?.toolCall?.id);
    }),
  );
}

/** Throws LangGraph's interrupt. Returns true once resumed, and false where nothing can pause. */
function pause(approval: McpApproval, { onApprovalRequired }: McpAgentOptions): boolean {
  try {
    interrupt({ type: 'mcp_approval', approval } satisfies McpApprovalInterrupt);
    return true;
  } catch (error) {
    onApprovalRequired?.(approval);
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
      name: tool.name,
      description: tool.description,
      schema,
      func: (args, _, config) => run(args as JsonObject, config),
    });
  const twin = withSchema({ type: 'object' });
  return Object.assign(withSchema(schemaOf(tool)), { call: twin.call.bind(twin) });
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
