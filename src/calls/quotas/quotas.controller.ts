import type { McpCaller } from '../../core/common/caller';
import { QueryString } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { type McpQuotaUse, McpQuotasService, QuotasQuery } from './mcp-quotas.service';

@McpController('quotas', 'Activity')
export class QuotasController {
  constructor(private readonly quotas: McpQuotasService) {}

  /** Show the tenant's quotas, and how much of each is used. */
  @Route('GET', '', 'reader')
  listQuotas(
    @Caller() caller: McpCaller,
    @QueryString() query: QuotasQuery,
  ): Promise<McpQuotaUse[]> {
    return this.quotas.list(caller, query);
  }
}
