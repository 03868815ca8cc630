import { CALL_OUTCOMES, type McpCallKind, type McpCallOutcome } from '../../core/common/mcp-types';
import { IsChoice, IsFlag, IsText, Omittable } from '../../core/common/validation';
import { HistoryQuery } from '../../core/database/history';

export class CallQuery extends HistoryQuery {
  @Omittable() @IsText(256) userId?: string;
  @Omittable() @IsText(256) tool?: string;
  @Omittable() @IsText(256) server?: string;
  @Omittable() @IsChoice(CALL_OUTCOMES) outcome?: McpCallOutcome;
  /** True for every call that has ended in any other way than `ok`, and false for the rest. */
  @Omittable() @IsFlag() failed?: boolean;
  /** True for the calls that usage counts as errors, which leaves out denied and cancelled ones. */
  @Omittable() @IsFlag() error?: boolean;
  @Omittable() @IsChoice(['tool', 'resource', 'prompt']) kind?: McpCallKind;
  @Omittable() @IsText(256) agentId?: string;
  @Omittable() @IsText(256) runId?: string;
  @Omittable() @IsText(256) toolCallId?: string;
}
