import type { McpCaller } from '../../../core/common/caller';
import { QueryString } from '../../../core/http/parameters';
import { McpController, Route } from '../../../core/http/route';
import { Caller } from '../../../core/tenancy/tenant.guard';
import { McpUsageService } from './mcp-usage.service';
import type { McpUsage } from './usage';
import type { UsageQuery } from './usage-query.dto';

@McpController('usage')
export class UsageController {
  constructor(private readonly usage: McpUsageService) {}

  /** Sum up calls, errors and latency, over time and by server. */
  @Route('GET', '', 'operator')
  get(@Caller() caller: McpCaller, @QueryString() query: UsageQuery): Promise<McpUsage> {
    return this.usage.get(caller, query);
  }
}
