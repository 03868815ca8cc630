import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { SECOND } from '../../core/common/duration';
import { type FieldProblem, McpCatalogError, invalid } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import type { McpElicitationAnswer } from '../../core/common/mcp-types';
import { parseDto } from '../../core/common/validation';
import { onAbort, within } from '../../core/common/waiting';
import { randomSecret } from '../../core/encryption/sealing';
import { Mailboxes } from '../../core/events/mailboxes';
import { requireRole } from '../../core/tenancy/roles';
import { OpenCalls } from '../limits/open-calls';
import { answerProblems } from './answer-check';
import { ElicitationAnswerDto } from './elicitation-answer.dto';

/** Long enough for an answer to reach the replica that asked, and for a receipt to come back. */
const RECEIPT_TIME = 2 * SECOND;

interface Receipt {
  problems?: FieldProblem[];
}

interface Delivery {
  answer: McpElicitationAnswer;
  receiptTo: string;
}

/**
 * A server's open questions, each answerable on any replica by the user who was asked. The
 * question's id is also the key of its answer, so the database carries only ciphertext.
 */
@Injectable()
export class Elicitations {
  constructor(
    private readonly mail: Mailboxes,
    private readonly openCalls: OpenCalls,
  ) {}

  /**
   * The answer is `cancel` if the signal aborts first, or at shutdown, which waits for no person. A
   * form that misses `schema` is refused, and the question stays open.
   */
  open(
    caller: McpCaller,
    signal: AbortSignal,
    schema?: JsonObject,
  ): { id: string; answer: Promise<McpElicitationAnswer> } {
    const id = randomSecret();
    let settle!: (answer: McpElicitationAnswer) => void;
    const answer = new Promise<McpElicitationAnswer>((resolve) => (settle = resolve));
    const stopListening = this.mail.listen(secretOf(caller, id), (delivery: Delivery) => {
      const { action, content } = delivery.answer;
      const problems = schema && action === 'accept' ? answerProblems(schema, content) : [];
      if (problems.length === 0) close(delivery.answer);
      this.mail.post(delivery.receiptTo, { problems } satisfies Receipt);
    });
    const close = (given: McpElicitationAnswer) => {
      stopListening();
      settle(given);
    };
    const stopWatching = onAbort([signal, this.openCalls.closing], () =>
      close({ action: 'cancel' }),
    );
    return { id, answer: answer.finally(stopWatching) };
  }

  async answer(caller: McpCaller, id: string, input: unknown): Promise<void> {
    requireRole(caller, 'agent');
    const { action, content } = parseDto(ElicitationAnswerDto, input);
    const receiptTo = randomSecret();
    let stopListening!: () => void;
    const receipt = new Promise<Receipt>(
      (resolve) => (stopListening = this.mail.listen(receiptTo, resolve)),
    );
    try {
      await this.mail.send(secretOf(caller, id), { answer: { action, content }, receiptTo });
      const { problems = [] } = await within(RECEIPT_TIME, receipt, () => {
        const message = 'There is no open question with this id for you. Its call may have ended.';
        throw new McpCatalogError('not_found', message);
      });
      if (problems.length > 0) throw invalid(problems);
    } finally {
      stopListening();
    }
  }
}

function secretOf({ tenantId, userId }: McpCaller, id: string): string {
  return JSON.stringify([tenantId, userId, id]);
}
