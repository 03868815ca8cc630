import { Injectable } from '@nestjs/common';
import type { McpApproval } from '../../../calls/approvals/approval';
import { ApprovalWaiters } from '../../../calls/approvals/approval-waiters';
import { McpApprovalsService } from '../../../calls/approvals/mcp-approvals.service';
import { OpenCalls } from '../../../calls/limits/open-calls';
import type { McpCaller } from '../../../core/common/caller';
import { SECOND } from '../../../core/common/duration';
import { hasCode } from '../../../core/common/errors';
import type { McpElicitationAnswer } from '../../../core/common/mcp-types';
import { randomSecret } from '../../../core/encryption/sealing';
import { MAX_ANSWER_WAIT } from '../../../remote/connections/remote-call';
import { approvalForm, decisionIn } from './approval-form';
import type { ClientHooks } from './held-call';

/** A person needs longer than this to read a question and answer it. */
const READING_TIME = 2 * SECOND;

/** A question about an approval that a client has been sent. */
export interface ApprovalQuestion {
  approvalId: string;
  /** False once it has been answered or taken back. */
  isOpen: boolean;
  /** Settles when it is no longer open, with whether the call is worth another try. */
  ended: Promise<boolean>;
  close(): void;
}

/** Asks a requester who may decide their own call, in their client, and records the answer. */
@Injectable()
export class ApprovalQuestions {
  constructor(
    private readonly approvals: McpApprovalsService,
    private readonly waiters: ApprovalWaiters,
    private readonly openCalls: OpenCalls,
  ) {}

  /** Undefined if the caller may not decide, or their client cannot show the question. */
  ask(
    caller: McpCaller,
    approval: McpApproval,
    { askUser, signal, client }: ClientHooks,
  ): ApprovalQuestion | undefined {
    const form = askUser && approval.mayDecide && approvalForm(approval);
    if (!form) return undefined;
    const { closing } = this.openCalls;
    const over = new AbortController();
    const close = () => over.abort();
    const signals = [over.signal, signal, closing];
    const waiting = this.waiters
      .wait(caller.tenantId, approval.id, MAX_ANSWER_WAIT, signals)
      .finally(close);

    const decide = async () => {
      const askedAt = performance.now();
      // The key is a secret, so no server's question and no answer sent in advance can have it.
      const answer = await askUser(form, over.signal, `approval-${randomSecret()}`);
      const approved = isDeclinedUnseen(answer, client, askedAt) ? undefined : decisionIn(answer);
      if (over.signal.aborted) return !closing.aborted;
      if (approved === undefined) return false;
      await this.approvals.decide(caller, approval.id, { approved }).catch(ignoreOvertaken);
      return true;
    };
    const ended = Promise.all([decide().finally(close), waiting])
      .then(([isWorthRetrying]) => isWorthRetrying)
      .finally(() => (question.isOpen = false));
    // Nobody waits for the question if its call ends first.
    ended.catch(() => {});
    const question = { approvalId: approval.id, isOpen: true, ended, close };
    return question;
  }
}

/**
 * With `approval_policy = "never"`, Codex declines every form without showing it, which must not be
 * recorded as its user's rejection. Only its speed tells that answer from the user's own.
 */
function isDeclinedUnseen(
  { action }: McpElicitationAnswer,
  client: string | undefined,
  askedAt: number,
): boolean {
  return (
    action === 'decline' &&
    client === 'codex-mcp-client' &&
    performance.now() - askedAt < READING_TIME
  );
}

/** Someone else has decided, or the approvers have changed. The call's next try shows where it stands. */
function ignoreOvertaken(error: unknown): void {
  if (!hasCode(error, 'conflict') && !hasCode(error, 'forbidden')) throw error;
}
