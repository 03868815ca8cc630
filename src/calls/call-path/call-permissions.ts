import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import type { McpApproval } from '../approvals/approval';
import { ApprovalGate, type Permission } from '../approvals/approval-gate';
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
  ) {}

  /** Uses up the call's approval if it has one. Throws if the call is denied or was rejected. */
  obtain({
    request: { caller, args },
    target,
  }: CallContext): Promise<Permission | { pending: McpApproval }> {
    if (target.kind === 'tool') return this.gate.permit(caller, target.tool, args);
    const checking =
      target.kind === 'resource'
        ? this.rules.checkRead(caller, target.server, target.uri)
        : this.rules.checkRequest(caller, target.server, args);
    return checking.then(() => NOT_DENIED);
  }

  /** The approval that the call would wait for, if any. Unlike `obtain`, it uses none up. */
  async request({
    request: { caller, args },
    target,
  }: CallContext): Promise<McpApproval | undefined> {
    return target.kind === 'tool' ? this.gate.request(caller, target.tool, args) : undefined;
  }

  /** Throws unless a permission for the call as it was found `before` still holds for it `now`. */
  async confirm(permission: Permission, before: CallContext, now: CallContext): Promise<void> {
    const { request, target } = now;
    if (target.kind !== 'tool' || before.target.kind !== 'tool') {
      await this.obtain(now);
      return;
    }
    const isSame =
      target.tool.version === before.target.tool.version &&
      target.source?.server.connectionId === before.target.source?.server.connectionId;
    if (
      isSame &&
      (await this.gate.stillHolds(permission, request.caller, target.tool, request.args))
    )
      return;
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
