import type { McpRequestOptions } from '../../../calls/call-path/call';
import type { McpCancelSignal } from '../../../core/common/cancellation';
import type { JsonObject } from '../../../core/common/json/json';
import { ElicitResultSchema } from '../../../core/common/mcp-sdk';
import type {
  McpElicitation,
  McpElicitationAnswer,
  McpRequestHooks,
} from '../../../core/common/mcp-types';

/**
 * The callbacks that pass a call's progress and logs to the HTTP request that is currently waiting
 * for it.
 */
export interface ClientHooks extends Omit<McpRequestOptions, 'onElicitation'> {
  signal: McpCancelSignal;
  /**
   * Called when the work starts to wait for a person. From then on it is cancelled if the client
   * disconnects.
   */
  onWaiting?: () => void;
  /** Puts a form of our own to the user. It is missing if the client cannot show one. */
  askUser?: McpRequestHooks['onElicitation'];
}

/** A tool call, a prompt or a resource read: whatever a server may ask questions during. */
export type RelayedWork = (hooks: ClientHooks & McpRequestHooks) => Promise<JsonObject>;

export type HeldCallStep = { result: JsonObject } | { questions: Record<string, McpElicitation> };

interface UnansweredQuestion {
  question: McpElicitation;
  answer(answer: McpElicitationAnswer): void;
}

/**
 * A call that is kept running while its 2026-07-28 client answers a question. Such a client gets
 * the question as a response, and answers in a new request. Holding the call means that it is sent,
 * approved and logged only once.
 */
export class HeldCall {
  private readonly controller = new AbortController();
  private readonly open = new Map<string, UnansweredQuestion>();
  private outcome?: Promise<HeldCallStep>;
  private clientHooks?: ClientHooks;
  private onQuestion?: () => void;
  /** Answers that came with the first request, ahead of their questions. */
  private early = new Map<string, McpElicitationAnswer>();
  private asked = 0;

  constructor(
    private readonly work: RelayedWork,
    private readonly questionModes: string[],
  ) {}

  /** Passes the client's answers to the call, and waits for its result or its next questions. */
  async advance(
    responses: JsonObject | undefined,
    clientHooks: ClientHooks,
  ): Promise<HeldCallStep> {
    const answers = answersOf(responses);
    const cancel = () => this.cancel();
    this.clientHooks = clientHooks;
    clientHooks.signal.addEventListener('abort', cancel);
    if (clientHooks.signal.aborted) cancel();
    this.early = this.outcome ? new Map() : answers;
    for (const [key, answer] of answers) this.open.get(key)?.answer(answer);
    try {
      return await Promise.race([(this.outcome ??= this.start(clientHooks)), this.questions()]);
    } finally {
      clientHooks.signal.removeEventListener('abort', cancel);
      this.clientHooks = undefined;
    }
  }

  cancel(): void {
    this.controller.abort();
  }

  private async start({
    onProgress,
    onLog,
    context,
    client,
    _meta,
  }: ClientHooks): Promise<HeldCallStep> {
    const result = await this.work({
      context,
      client,
      _meta,
      signal: this.controller.signal,
      onProgress: onProgress && ((progress) => this.clientHooks?.onProgress?.(progress)),
      onLog: onLog && ((message) => this.clientHooks?.onLog?.(message)),
      onWaiting: () => this.clientHooks?.onWaiting?.(),
      onElicitation: (question, signal, key) => this.ask(question, signal, key),
    });
    return { result };
  }

  private async questions(): Promise<HeldCallStep> {
    while (this.open.size === 0) await new Promise<void>((wake) => (this.onQuestion = wake));
    const entries = [...this.open].map(([key, { question }]) => [key, question] as const);
    return { questions: Object.fromEntries(entries) };
  }

  private async ask(
    question: McpElicitation,
    withdrawn: AbortSignal,
    key = `question-${++this.asked}`,
  ): Promise<McpElicitationAnswer> {
    if (!this.questionModes.includes(question.mode ?? 'form')) return { action: 'decline' };
    const given = this.early.get(key);
    this.early.delete(key);
    return (
      given ??
      new Promise((resolve) => {
        const answer = (answer: McpElicitationAnswer) => {
          withdrawn.removeEventListener('abort', withdraw);
          this.open.delete(key);
          resolve(answer);
        };
        const withdraw = () => answer({ action: 'cancel' });
        withdrawn.addEventListener('abort', withdraw);
        this.open.set(key, { question, answer });
        this.onQuestion?.();
      })
    );
  }
}

/** A malformed answer counts as none, so its question is asked again. */
function answersOf(responses: JsonObject = {}): Map<string, McpElicitationAnswer> {
  const answers = new Map<string, McpElicitationAnswer>();
  for (const [key, response] of Object.entries(responses)) {
    const { data } = ElicitResultSchema.safeParse(response);
    if (data) answers.set(key, data);
  }
  return answers;
}
