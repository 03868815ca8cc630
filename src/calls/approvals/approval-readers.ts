import { Injectable, Logger } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { messageOf } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { isText } from '../../core/common/validation';
import { Settings } from '../../core/options/settings';
import { isApprover } from '../../core/tenancy/approvers';
import type { McpApproval } from './approval';

const MAX_URL_LENGTH = 2048;

/** Fills in the parts of an approval that depend on who reads it, and on the host's options. */
@Injectable()
export class ApprovalReaders {
  private readonly logger = new Logger('McpApprovals');

  constructor(private readonly settings: Settings) {}

  /** The caller must already be allowed to see it. */
  shownTo(caller: McpCaller, approval: McpApproval): McpApproval {
    const approves = isApprover(caller, approval);
    return {
      ...approval,
      mayDecide: approves && approval.status === 'pending',
      askReason: approves || caller.userId !== approval.userId ? approval.askReason : null,
      url: this.urlOf(caller.tenantId, approval),
    };
  }

  /** A fault in the host's function costs the link, and not the approval. */
  private urlOf(tenantId: string, { id, userId, tool, server, context }: McpApproval) {
    const { approvalUrl } = this.settings;
    if (!approvalUrl) return null;
    try {
      const url = approvalUrl({ id, tenantId, userId, tool, server, context: { ...context } });
      if (isText(url, MAX_URL_LENGTH) && url.trim() !== '') return url.trim();
      throw new Error(`It must return a string of 1 to ${MAX_URL_LENGTH} characters.`);
    } catch (error) {
      this.logger.error(`The option approvalUrl failed. ${excerpt(messageOf(error))}`);
      return null;
    }
  }
}
