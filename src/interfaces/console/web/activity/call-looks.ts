import type { McpCallKind, McpCallOutcome } from '../../../../core/common/mcp-types';
import type { Looks } from '../ui/badge';

export const OUTCOMES: Looks<McpCallOutcome> = {
  running: ['Running', 'info'],
  ok: ['OK', 'success'],
  tool_error: ['Tool error', 'warning'],
  failed: ['Failed', 'danger'],
  timeout: ['Timed out', 'danger'],
  cancelled: ['Cancelled', 'neutral'],
  refused: ['Refused', 'warning'],
  denied: ['Denied', 'neutral'],
  withheld: ['Result withheld', 'warning'],
  unknown: ['Unknown', 'warning'],
};

export const MEANINGS: Record<McpCallOutcome, string> = {
  running: 'It was sent, and has not ended yet.',
  ok: 'It was sent, and its result was delivered.',
  tool_error: 'It was sent, and the tool answered with an error.',
  failed: 'It ended without a result, and may have been sent.',
  timeout: 'No answer came in time. It may have run.',
  cancelled: 'It was cancelled before it ended, and may have run.',
  refused: 'Nothing was sent, since the call could not be made as it was asked for.',
  denied: 'Nothing was sent. A rule, the application or a person said no.',
  withheld: 'It was sent and answered, but the application kept the result back.',
  unknown: 'The connection broke or the process stopped. It may have run.',
};

export const KINDS: Record<McpCallKind, string> = {
  tool: 'Tool call',
  resource: 'Resource read',
  prompt: 'Prompt',
};

/** Where there are interceptors, a read that did not pass them is recorded without its URI. */
export const nameOf = ({ tool }: { tool: string }) => tool || 'Name not recorded';
