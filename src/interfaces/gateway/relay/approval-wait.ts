import type { McpApproval } from '../../../calls/approvals/approval';
import type { McpCallOptions } from '../../../calls/call-path/call';
import { SECOND } from '../../../core/common/duration';
import { type McpProgress, type McpToolResult, errorResult } from '../../../core/common/mcp-types';
import { describeApprovers } from '../../../core/tenancy/approvers';
import type { ClientHooks } from './held-call';

/**
 * Clients restart their time-out on each progress notification, and this is well below the usual
 * time-outs.
 */
const REMINDER_INTERVAL = 5 * SECOND;

/** The key in `_meta` of our results and questions that are about an approval. */
export const APPROVAL_KEY = 'nestjs-mcp-catalog/approval';

/**
 * Sends progress notifications while a call waits for approval. Progress must always rise, so the
 * tool's own progress is afterwards shifted by the number of notifications sent.
 */
export class ApprovalWait {
  readonly onProgress: McpCallOptions['onProgress'];
  private reminders = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly clientHooks: ClientHooks) {
    this.onProgress = clientHooks.onProgress && ((progress) => this.relay(progress));
  }

  end(): void {
    clearInterval(this.timer);
  }

  begin({ id, approvers, url }: McpApproval): void {
    const message = `Waiting for ${describeApprovers(approvers)} to decide approval ${id}${url ? ` at ${url}` : '.'}`;
    const remind = () => this.clientHooks.onProgress?.({ progress: this.reminders++, message });
    this.end();
    this.clientHooks.onWaiting?.();
    this.timer = setInterval(remind, REMINDER_INTERVAL);
    remind();
  }

  private relay({ progress, total, message }: McpProgress): void {
    this.end();
    // Adding even zero would round an exact number.
    if (this.reminders === 0) return this.clientHooks.onProgress?.({ progress, total, message });
    const shifted = total === undefined ? undefined : total + this.reminders;
    this.clientHooks.onProgress?.({ progress: progress + this.reminders, total: shifted, message });
  }
}

/** The result that tells a model that its call awaits approval. The host's own page comes before the console. */
export function approvalPending(
  { id, tool, expiresAt, approvers, url }: McpApproval,
  consoleUrl?: string,
): McpToolResult {
  const page = url ?? consoleUrl;
  const where = page ? `, which they can do at ${page}` : '';
  const text = `Approval is pending, so ${tool} has not run. Tell the user that ${describeApprovers(approvers)} must approve this call (approval ${id})${where}. Once it is approved, repeat the call with exactly the same arguments. The request expires at ${expiresAt}.`;
  return {
    ...errorResult(text),
    _meta: { [APPROVAL_KEY]: { id, expiresAt, ...(url && { url }) } },
  };
}
