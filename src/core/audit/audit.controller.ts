import type { McpCaller } from '../common/caller';
import type { McpPage } from '../database/history';
import { QueryString } from '../http/parameters';
import { McpController, Route } from '../http/route';
import { Caller } from '../tenancy/tenant.guard';
import type { AuditQuery } from './audit-query.dto';
import type { McpAuditEntry } from './audit.repository';
import { McpAuditService } from './mcp-audit.service';

@McpController('', 'Activity')
export class AuditController {
  constructor(private readonly audit: McpAuditService) {}

  /** Page through the audit trail. */
  @Route('GET', 'audit', 'admin')
  listAudit(
    @Caller() caller: McpCaller,
    @QueryString() query: AuditQuery,
  ): Promise<McpPage<McpAuditEntry>> {
    return this.audit.list(caller, query);
  }
}
