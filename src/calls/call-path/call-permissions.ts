import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import type { McpApproval } from '../approvals/approval';
import { ApprovalGate, type Permission } from '../approvals/approval-gate';
import { ChatApprovals, type McpChatAnswer } from '../approvals/chat-approvals';
import type { ToolCall } from '../approvals/exact-call';
import { OneTimeApprovals } from '../approvals/one-time-approvals';
import { RequestRules } from '../rules/request-rules';
import type { CallContext } from './call-context';

const NOT_DENIED: Permission = { approvalId: null, isByRule: false, policy: undefined };

/** The stage of rules and approval. Only a tool call can wait for a person; the rest meet deny rules. */
@Injectable()
export class CallPermissions {
  constructor(
    private readonly gate: ApprovalGate,
    private readonly rules: RequestRules,
    private readonly approvals: OneTimeApprovals,
    private readonly chats: ChatApprovals,
  ) {}

  /** Uses up the call's approval if it has one. Throws if the call is denied or was rejected. */
  obtain(call: CallContext): Promise<Permission | { pending: McpApproval }> {
    const { request, target } = call;
    if (target.kind === 'tool') return this.gate.permit(toolCall(call, target.tool));
    const checking =
      target.kind === 'resource'
        ? this.rules.checkRead(request.caller, target.server, target.uri)
        : this.rules.checkRequest(request.caller, target.server, request.args);
    return checking.then(() => NOT_DENIED);
  }

  /** The approval that the call would wait for, if any. Unlike `obtain`, it uses none up. */
  async request(call: CallContext): Promise<McpApproval | undefined> {
    const { target } = call;
    return target.kind === 'tool' ? this.chats.pause(toolCall(call, target.tool)) : undefined;
  }

  /** Decides the approval that `request` opened for this call, if its caller may. */
  async answer(call: CallContext, answer: McpChatAnswer) {
    const { target } = call;
    return target.kind === 'tool'
      ? this.chats.answer(toolCall(call, target.tool), answer)
      : undefined;
  }

  /** Throws if the tool, its server or the rules have changed so that the permission no longer holds. */
  async confirm(permission: Permission, before: CallContext, now: CallContext): Promise<void> {
    const { target } = now;
    if (target.kind !== 'tool' || before.target.kind !== 'tool') {
      await this.obtain(now);
      return;
    }
    const isSame =
      target.tool.version === before.target.tool.version &&
      target.source?.server.connectionId === before.target.source?.server.connectionId;
    if (isSame && (await this.gate.stillHolds(permission, toolCall(before, target.tool)))) return;
    throw new McpCatalogError(
      'tool_changed',
      'The tool, its server or its rules changed before the call was sent. Repeat the call.',
    );
  }

  /** For a call that certainly did not run. If this fails, its approval stays used and the next call asks again. */
  async giveBack({ approvalId }: Permission, { request }: CallContext): Promise<void> {
    if (approvalId)
      await this.approvals.giveBack(request.caller.tenantId, approvalId).catch(() => {});
  }
}

function toolCall(
  { request: { caller, args, context }, meta }: CallContext,
  tool: CatalogTool,
): ToolCall {
  return { caller, tool, args, meta, context };
}
