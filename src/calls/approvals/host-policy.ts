import { Inject, Injectable, Logger } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { messageOf } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { excerpt } from '../../core/common/text';
import { within } from '../../core/common/waiting';
import { type ApprovalEffect, ApprovalPolicy } from '../../core/options/extension-points';
import { serverNameOf } from '../../remote/catalog/catalog-tool';
import { EFFECTS } from '../rules/rule';
import type { ToolCall } from './exact-call';

const POLICY_TIMEOUT = 5 * SECOND;
const MAX_REASON_LENGTH = 2000;

export interface PolicyVerdict {
  effect: ApprovalEffect;
  reason: string | null;
}

/** Asks the host's `ApprovalPolicy`, and turns every way in which that can fail into `ask`. */
@Injectable()
export class HostPolicy {
  private readonly logger = new Logger('McpApprovals');

  constructor(@Inject(ApprovalPolicy) private readonly policy: ApprovalPolicy | null) {}

  async decide({ caller, tool, args, meta }: ToolCall): Promise<PolicyVerdict | undefined> {
    if (!this.policy) return undefined;
    const { name, definition, requiresApproval } = tool;
    try {
      // Copies, so that the policy cannot change the call that the rules then judge.
      const deciding = this.policy.decide({
        caller: { ...caller },
        tool: { name, server: serverNameOf(tool), originalName: definition.name, requiresApproval },
        arguments: structuredClone(args),
        ...(meta && { _meta: structuredClone(meta) }),
      });
      const answer = await within(POLICY_TIMEOUT, deciding, () => {
        throw new Error(`No answer within ${POLICY_TIMEOUT / SECOND} s.`);
      });
      return answer === undefined ? undefined : verdictOf(answer);
    } catch (error) {
      this.logger.error(
        `The approval policy failed on ${name}, so a person is asked. ${excerpt(messageOf(error))}`,
      );
      return { effect: 'ask', reason: null };
    }
  }
}

/** A reason that is not a string is ignored. Throwing for it would turn the policy's `deny` into `ask`. */
function verdictOf(answer: unknown): PolicyVerdict {
  const { effect: given, reason } = isObject(answer) ? answer : { effect: answer, reason: null };
  const effect = EFFECTS.find((it) => it === given);
  if (!effect) {
    throw new Error(
      `The answer must be undefined, one of ${EFFECTS.join(', ')}, or { effect, reason }.`,
    );
  }
  return {
    effect,
    reason: (typeof reason === 'string' && excerpt(reason, MAX_REASON_LENGTH)) || null,
  };
}
