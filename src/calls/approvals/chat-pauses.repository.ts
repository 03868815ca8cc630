import { Injectable } from '@nestjs/common';
import { Database } from '../../core/database/database';
import type { McpApproval } from './approval';
import type { ExactCall } from './exact-call';

const MAX_PAUSES_PER_APPROVAL = 100;

/** Which tool calls have paused a chat for each approval, and have not been answered there. */
@Injectable()
export class ChatPausesRepository {
  constructor(private readonly database: Database) {}

  /** Past the limit, the oldest pause is forgotten. */
  async add(tenantId: string, approvalId: string, toolCallId: string): Promise<void> {
    await this.database.query(
      `UPDATE mcp.approvals SET paused_calls = ($3::text || paused_calls)[:${MAX_PAUSES_PER_APPROVAL}]
       WHERE tenant_id = $1 AND id = $2`,
      [tenantId, approvalId, toolCallId],
    );
  }

  /** Takes one pause of exactly this call, and returns the approval that it was for. */
  async take({ caller, fingerprint }: ExactCall, toolCallId: string) {
    const [row] = await this.database.query<Pick<McpApproval, 'id' | 'status'>>(
      `UPDATE mcp.approvals SET paused_calls = paused_calls[:array_position(paused_calls, $3) - 1]
         || paused_calls[array_position(paused_calls, $3) + 1:]
       WHERE tenant_id = $1 AND $3 = ANY(paused_calls) AND id = (
         SELECT id FROM mcp.approvals
         WHERE tenant_id = $1 AND fingerprint = $2 AND paused_calls <> '{}' AND $3 = ANY(paused_calls)
           AND expires_at > now()
         ORDER BY id DESC LIMIT 1)
       RETURNING id, status`,
      [caller.tenantId, fingerprint, toolCallId],
    );
    return row;
  }
}
