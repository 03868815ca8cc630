import type { AuditQuery } from '../../core/audit/audit-query.dto';
import type { McpAuditEntry } from '../../core/audit/audit.repository';
import { McpAuditService } from '../../core/audit/mcp-audit.service';
import type { McpCallRecord } from '../call-path/call';
import type { CallQuery } from './call-query.dto';
import { McpCallsService } from './mcp-calls.service';
import type { McpCaller } from '../../core/common/caller';
import type { McpPage } from '../../core/database/history';
import { Caller } from '../../core/tenancy/tenant.guard';
import { QueryString } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';

@McpController()
export class ActivityController {
  constructor(
    private readonly calls: McpCallsService,
    private readonly audit: McpAuditService,
  ) {}

  /** Page through the call log. */
  @Route('GET', 'calls', 'operator')
  listCalls(
    @Caller() caller: McpCaller,
    @QueryString() query: CallQuery,
  ): Promise<McpPage<McpCallRecord>> {
    return this.calls.list(caller, query);
  }

  /** Page through the audit trail. */
  @Route('GET', 'audit', 'admin')
  listAudit(
    @Caller() caller: McpCaller,
    @QueryString() query: AuditQuery,
  ): Promise<McpPage<McpAuditEntry>> {
    return this.audit.list(caller, query);
  }
}
