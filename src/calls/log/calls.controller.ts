import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpPage } from '../../core/database/history';
import { QueryString } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { CallQuery } from './call-query.dto';
import type { McpCallDetails, McpCallRecord } from './call-record';
import { McpCallsService } from './mcp-calls.service';

@McpController('', 'Activity')
export class CallsController {
  constructor(private readonly calls: McpCallsService) {}

  /** Page through the call log. */
  @Route('GET', 'calls', 'operator')
  listCalls(
    @Caller() caller: McpCaller,
    @QueryString() query: CallQuery,
  ): Promise<McpPage<McpCallRecord>> {
    return this.calls.list(caller, query);
  }

  /** Get one call. An admin also gets its arguments and result if they were captured, and that look is audited. */
  @Route('GET', 'calls/:id', 'operator')
  getCall(@Caller() caller: McpCaller, @Param('id') id: string): Promise<McpCallDetails> {
    return this.calls.get(caller, id);
  }
}
