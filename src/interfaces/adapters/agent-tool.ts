import { Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpApproval } from '../../calls/approvals/approval';
import type { McpCallOptions } from '../../calls/call-path/call';
import type { McpModelOptions, McpToolsService } from '../../calls/tools/mcp-tools.service';
import { tooManyTools } from '../../calls/tools/tool-formats';
import { ProviderDto } from '../../calls/tools/tools.dto';
import type { McpCaller } from '../../core/common/caller';
import { HOUR } from '../../core/common/duration';
import { invalid } from '../../core/common/errors';
import { mayHaveChanged } from '../../core/common/json/exact-number';
import type { JsonObject } from '../../core/common/json/json';
import { MAX_INPUT_DEPTH, findFlaw, inexactNumberAt } from '../../core/common/json/value-checks';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import { excerpt } from '../../core/common/text';
import { parseDto } from '../../core/common/validation';
import { describeApprovers } from '../../core/tenancy/approvers';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';

import type { McpOutputLimits } from './model-output';

/** With `waitForApproval`, a call is held until the decision, and the run does not pause. */
export interface McpAgentOptions
  extends Omit<McpCallOptions, 'signal' | 'onApprovalRequired'>, McpModelOptions, McpOutputLimits {
  /** Told if there are more tools than the provider takes. By default that is logged. */
  onWarning?: (warning: string) => void;
  /** Told of the approval that a call waits for, and of the framework's id for that call. */
  onApprovalRequired?: (approval: McpApproval, call: { toolCallId?: string }) => void;
}

/** Some providers' ids of tool calls are longer than a call's `context` allows, so they are cut. */
const MAX_ID_LENGTH = 256;

/** The options of one of the model's calls. */
export function callOptions(options: McpAgentOptions, toolCallId?: string): McpCallOptions {
  return {
    ...options,
    context: { ...options.context, toolCallId: toolCallId?.slice(0, MAX_ID_LENGTH) },
    onApprovalRequired: (approval) => options.onApprovalRequired?.(approval, { toolCallId }),
  };
}

const logger = new Logger('McpTools');
/** Tools are listed for each run, and the same warning is logged once an hour. */
const logged = new LRUCache<string, true>({ max: 1000, ttl: HOUR });

/** The caller's tools with schemas for a model. It warns of a list that a provider would refuse. */
export async function toolsForModel(
  service: McpToolsService,
  caller: McpCaller,
  options: McpAgentOptions,
): Promise<McpToolInfo[]> {
  const tools = await service.listForModel(caller, options);
  const { provider } = parseDto(ProviderDto, { provider: options.provider });
  const warning = tooManyTools(provider, tools.length);
  if (warning) (options.onWarning ?? ((text) => logOnce(caller, text)))(warning);
  return tools;
}

function logOnce({ tenantId }: McpCaller, warning: string): void {
  const line = `Tenant "${excerpt(tenantId)}": ${warning}`;
  if (logged.has(line)) return;
  logged.set(line, true);
  logger.warn(line);
}

/** The instructions of the servers behind `mcpTools`, for a system prompt. Give it the same `toolset`. */
export async function mcpInstructions(
  service: McpToolsService,
  caller: McpCaller,
  { toolset }: Pick<McpAgentOptions, 'toolset'> = {},
): Promise<string> {
  return (await service.instructions(caller, { toolset })).text;
}

/**
 * The framework has already parsed the model's JSON. A long number that it rounded could be the id
 * of something else, so such arguments are refused.
 */
export function refuseRoundedNumbers(args: JsonObject): void {
  const flaw = findFlaw(args, MAX_INPUT_DEPTH, mayHaveChanged);
  if (!flaw || flaw.isTooDeep) return;
  throw invalid([inexactNumberAt(['arguments', ...flaw.path])], 'invalid_arguments');
}

/** What the model is told when the run goes on before anyone has decided. */
export function undecided({ id, approvers, url }: McpApproval): McpToolResult {
  const where = url ? `, which they can do at ${url}` : '';
  return errorResult(
    `The call was not made: it waits for ${describeApprovers(approvers)} to decide the approval ${id}${where}. Repeat it once they have.`,
  );
}
