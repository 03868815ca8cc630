import { Inject, Injectable, Logger } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { SECOND } from '../../core/common/duration';
import { messageOf } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { excerpt } from '../../core/common/text';
import { within } from '../../core/common/waiting';
import { type ApprovalEffect, ApprovalPolicy } from '../../core/options/extension-points';
import { type CatalogTool, serverNameOf } from '../../remote/catalog/catalog-tool';
import { EFFECTS } from '../rules/rule';

const POLICY_TIMEOUT = 5 * SECOND;

/** Asks the host's `ApprovalPolicy`, and turns every way in which that can fail into `ask`. */
@Injectable()
export class HostPolicy {
  private readonly logger = new Logger('McpApprovals');

  constructor(@Inject(ApprovalPolicy) private readonly policy: ApprovalPolicy | null) {}

  async decide(
    caller: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<ApprovalEffect | undefined> {
    if (!this.policy) return undefined;
    const { name, definition, requiresApproval } = tool;
    try {
      // Copies, so that the policy cannot change the call that the rules then judge.
      const deciding = this.policy.decide({
        caller: { ...caller },
        tool: { name, server: serverNameOf(tool), originalName: definition.name, requiresApproval },
        arguments: structuredClone(args),
      });
      const answer = await within(POLICY_TIMEOUT, deciding, () => {
        throw new Error(`No answer within ${POLICY_TIMEOUT / SECOND} s.`);
      });
      if (answer === undefined || EFFECTS.includes(answer)) return answer;
      throw new Error(`The answer must be undefined or one of ${EFFECTS.join(', ')}.`);
    } catch (error) {
      this.logger.error(
        `The approval policy failed on ${name}, so a person is asked. ${excerpt(messageOf(error))}`,
      );
      return 'ask';
    }
  }
}
