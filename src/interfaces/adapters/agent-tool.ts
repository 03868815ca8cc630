import type { McpApproval } from '../../calls/approvals/approval';
import type { McpCallOptions } from '../../calls/call-path/call';
import { invalid } from '../../core/common/errors';
import { mayHaveChanged } from '../../core/common/json/exact-number';
import type { JsonObject } from '../../core/common/json/json';
import { MAX_INPUT_DEPTH, findFlaw, inexactNumberAt } from '../../core/common/json/value-checks';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import { describeApprovers } from '../../core/tenancy/approvers';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { schemaForModel } from '../../remote/catalog/models/model-schema';
import type { McpOutputLimits } from './model-output';

/** With `waitForApproval`, a call is held until the decision, and the run does not pause. */
export interface McpAgentOptions
  extends Omit<McpCallOptions, 'signal' | 'onApprovalRequired'>, McpOutputLimits {
  /** Told of the approval that a call waits for, and of the framework's id for that call. */
  onApprovalRequired?: (approval: McpApproval, call: { toolCallId?: string }) => void;
}

/** Some providers' ids are longer than a context may hold. */
const MAX_ID_LENGTH = 256;

/** The options of one of the model's calls. */
export function callOptions(options: McpAgentOptions, toolCallId?: string): McpCallOptions {
  return {
    ...options,
    context: { ...options.context, toolCallId: toolCallId?.slice(0, MAX_ID_LENGTH) },
    onApprovalRequired: (approval) => options.onApprovalRequired?.(approval, { toolCallId }),
  };
}

/** A copy, since frameworks write to schemas and the catalog's are frozen. */
export function schemaOf(tool: McpToolInfo): JsonObject {
  return structuredClone(schemaForModel(tool.inputSchema));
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
