import { useEffect, useRef, useState } from 'preact/hooks';
import type { McpProblem } from '../../../../core/http/problem';
import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpCallAnswer } from '../../../../calls/call-path/call';
import type { JsonObject } from '../../../../core/common/json/json';
import type {
  McpElicitation,
  McpLogMessage,
  McpProgress,
  McpToolResult,
} from '../../../../core/common/mcp-types';
import { ApiError } from '../api/client';
import { readEvents } from '../api/event-stream';

const MAX_LOG_MESSAGES = 200;

export interface Question {
  id: string;
  question: McpElicitation;
}

export interface CallState {
  isRunning: boolean;
  approval?: McpApproval;
  progress?: McpProgress;
  log: McpLogMessage[];
  questions: Question[];
  result?: McpToolResult;
  error?: Error;
}

const IDLE: CallState = { isRunning: false, log: [], questions: [] };

function changeBy(event: string, data: unknown, state: CallState): Partial<CallState> {
  switch (event) {
    case 'approval':
      return { approval: data as McpApproval };
    case 'progress':
      return { progress: data as McpProgress };
    case 'log':
      return { log: [...state.log, data as McpLogMessage].slice(-MAX_LOG_MESSAGES) };
    case 'elicitation':
      return { questions: [...state.questions, data as Question] };
    case 'error':
      return { error: new ApiError(data as McpProblem) };
    case 'result': {
      const answer = data as McpCallAnswer;
      if (answer.status === 'completed') return { result: answer.result };
      return { error: new Error('Nobody decided in time. Run it again once it is approved.') };
    }
    default:
      return {};
  }
}

/** One call at a time, followed from its approval to its result. Leaving the page cancels it. */
export function useToolCall(name: string) {
  const [state, setState] = useState(IDLE);
  const running = useRef<AbortController>(undefined);
  const cancel = () => running.current?.abort();
  useEffect(() => cancel, []);

  const run = async (args: JsonObject) => {
    const { signal } = (running.current = new AbortController());
    setState({ ...IDLE, isRunning: true });
    let ending = new Error('The connection was lost. The call may or may not have run.');
    await readEvents('POST', `tools/${name}/call`, {
      signal,
      body: { arguments: args, waitForApproval: true, elicitation: true },
      onEvent: (event, data) => setState((now) => ({ ...now, ...changeBy(event, data, now) })),
    }).catch((error: unknown) => {
      if (signal.aborted) ending = new Error('You cancelled the call.');
      else if (error instanceof ApiError) ending = error;
    });
    setState(({ log, result, error = ending }) => ({
      ...IDLE,
      log,
      ...(result ? { result } : { error }),
    }));
  };
  const dismiss = (answered: Question) =>
    setState((now) => ({ ...now, questions: now.questions.filter((other) => other !== answered) }));
  return { ...state, run, cancel, dismiss };
}
