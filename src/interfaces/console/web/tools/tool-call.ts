import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpCallAnswer } from '../../../../calls/call-path/call';
import type { JsonObject } from '../../../../core/common/json/json';
import type {
  McpElicitation,
  McpLogMessage,
  McpProgress,
  McpToolResult,
} from '../../../../core/common/mcp-types';
import type { McpProblem } from '../../../../core/http/problem';
import { ApiError } from '../api/client';
import { readEvents } from '../api/event-stream';
import { refetch } from '../api/queries';
import { withdraw } from '../approvals/withdraw-button';
import { untilDecided, whyNotRun } from './approval-wait';

const MAX_LOG_MESSAGES = 200;
/** Cancelling waits this long for a first answer. The request may have opened an approval, whose id is needed to withdraw it. */
const TIME_TO_ASK = 1500;

export interface Question {
  id: string;
  question: McpElicitation;
}

export interface CallState {
  isRunning: boolean;
  /** Set while the call waits for it. */
  approval?: McpApproval;
  progress?: McpProgress;
  log: McpLogMessage[];
  questions: Question[];
  result?: McpToolResult;
  error?: Error;
}

export const IDLE: CallState = { isRunning: false, log: [], questions: [] };

interface CallHooks {
  onChange: (state: CallState, before: CallState) => void;
  /** False once someone else has signed in to this tab, in whose name the call must not be made. */
  isStillTheirs: () => boolean;
}

/** One call, followed from its approval to its result. */
export class ToolCall {
  state: CallState = { ...IDLE, isRunning: true };
  private readonly cancelled = new AbortController();

  constructor(
    private readonly name: string,
    readonly args: JsonObject,
    private readonly hooks: CallHooks,
  ) {}

  async run(): Promise<void> {
    const ending = await this.untilCompleted().then(
      (result) => ({ result }),
      (error: Error) => ({ error }),
    );
    this.update({
      isRunning: false,
      approval: undefined,
      progress: undefined,
      questions: [],
      ...ending,
    });
  }

  cancel(): void {
    this.cancelled.abort();
  }

  dismiss(answered: Question): void {
    this.update({ questions: this.state.questions.filter((other) => other !== answered) });
  }

  private update(change: Partial<CallState>): void {
    const before = this.state;
    this.state = { ...before, ...change };
    this.hooks.onChange(this.state, before);
  }

  private async untilCompleted(): Promise<McpToolResult> {
    for (;;) {
      const answer = await this.send();
      if (answer.status === 'completed') return answer.result;
      this.update({ approval: answer.approval });
      const refusal = whyNotRun(await this.waitFor(answer.approval));
      if (refusal) throw new Error(refusal);
      if (!this.hooks.isStillTheirs()) throw new Error('You signed out, so the call was not made.');
      this.update({ approval: undefined });
    }
  }

  private async waitFor(asked: McpApproval): Promise<McpApproval> {
    const { signal } = this.cancelled;
    try {
      return await untilDecided(asked, signal, (approval) => this.update({ approval }));
    } catch (error) {
      if (!signal.aborted) throw error;
      const outcome = await withdraw(asked).then(
        () => 'Its request is withdrawn.',
        ({ message }: Error) => `Its request could not be withdrawn. ${message}`,
      );
      refetch('approvals');
      throw new Error(`You cancelled the call. ${outcome}`, { cause: error });
    }
  }

  private async send(): Promise<McpCallAnswer> {
    const stream = new AbortController();
    let abortableAt = Date.now() + TIME_TO_ASK;
    const abort = () => setTimeout(() => stream.abort(), Math.max(0, abortableAt - Date.now()));
    this.cancelled.signal.addEventListener('abort', abort);
    let ending: McpCallAnswer | Error = new Error(
      'The connection was lost. The call may or may not have run.',
    );
    let hasEnded = false;
    await readEvents('POST', `tools/${this.name}/call`, {
      signal: stream.signal,
      body: { arguments: this.args, elicitation: true },
      onEvent: (event, data) => {
        abortableAt = 0;
        hasEnded ||= event === 'result' || event === 'error';
        if (event === 'result') ending = data as McpCallAnswer;
        else if (event === 'error') ending = new ApiError(data as McpProblem);
        else this.update(changeBy(event, data, this.state));
      },
    }).catch((error: unknown) => {
      if (error instanceof ApiError) ending = error;
      else if (stream.signal.aborted && !hasEnded) ending = new Error('You cancelled the call.');
    });
    this.cancelled.signal.removeEventListener('abort', abort);
    if (ending instanceof Error) throw ending;
    return ending;
  }
}

function changeBy(event: string, data: unknown, state: CallState): Partial<CallState> {
  switch (event) {
    case 'progress':
      return { progress: data as McpProgress };
    case 'log':
      return { log: [...state.log, data as McpLogMessage].slice(-MAX_LOG_MESSAGES) };
    case 'elicitation':
      return { questions: [...state.questions, data as Question] };
    default:
      return {};
  }
}
