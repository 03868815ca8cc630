import type { McpCallOutcome } from '../../core/common/mcp-types';
import { IsChoice, IsText, Omittable } from '../../core/common/validation';
import { HistoryQuery } from '../../core/database/history';

const OUTCOMES: McpCallOutcome[] = [
  'ok',
  'tool_error',
  'failed',
  'timeout',
  'cancelled',
  'denied',
  'unknown',
];

export class CallQuery extends HistoryQuery {
  @Omittable() @IsText(256) userId?: string;
  @Omittable() @IsText(256) tool?: string;
  @Omittable() @IsText(256) server?: string;
  @Omittable() @IsChoice(OUTCOMES) outcome?: McpCallOutcome;
}
