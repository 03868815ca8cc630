import { Injectable } from '@nestjs/common';
import type { McpApproval } from './approval';
import { ApprovalGate } from './approval-gate';
import type { DecisionDto } from './approval.dto';
import { ChatPausesRepository } from './chat-pauses.repository';
import { type ToolCall, exactCall } from './exact-call';
import { McpApprovalsService } from './mcp-approvals.service';

/** What a user answered when a chat asked them about a call. */
export type McpChatAnswer = Pick<DecisionDto, 'approved' | 'reason'>;

/**
 * Turns an answer in a chat into a decision. A chat's history comes from the browser, so an answer
 * counts only once, and only for a call that is on record as having paused that user's chat.
 */
@Injectable()
export class ChatApprovals {
  constructor(
    private readonly gate: ApprovalGate,
    private readonly pauses: ChatPausesRepository,
    private readonly approvals: McpApprovalsService,
  ) {}

  /** The approval that the call would wait for, if any. With a `toolCallId`, it can then be answered. */
  async pause(call: ToolCall): Promise<McpApproval | undefined> {
    const approval = await this.gate.request(call);
    const { toolCallId } = call.context;
    if (approval && toolCallId)
      await this.pauses.add(call.caller.tenantId, approval.id, toolCallId);
    return approval;
  }

  /** Returns the approval if the answer decided it. */
  async answer(
    call: ToolCall,
    { approved, reason }: McpChatAnswer,
  ): Promise<McpApproval | undefined> {
    const { caller, context } = call;
    const paused =
      context.toolCallId && (await this.pauses.take(exactCall(call), context.toolCallId));
    if (!paused) return undefined;
    // Identical calls outside a run share an approval, so another chat may have used this one up.
    const approval =
      paused.status === 'used' && approved
        ? await this.gate.request(call)
        : await this.approvals.get(caller, paused.id);
    if (approval?.mayDecide)
      return this.approvals.decide(caller, approval.id, { approved, reason });
    // The call will not be made, so nobody else needs to be asked.
    if (!approved && (approval?.status === 'pending' || approval?.status === 'approved'))
      await this.approvals.withdraw(caller, approval.id);
    return undefined;
  }
}
