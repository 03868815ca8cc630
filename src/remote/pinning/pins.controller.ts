import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { JsonBody } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpPinsService } from './mcp-pins.service';
import type { AcceptToolsDto, McpHeldTool } from './pins.dto';

@McpController('mcp-servers/:name/held-tools')
export class PinsController {
  constructor(private readonly pins: McpPinsService) {}

  /** List the new and changed tools that pinning holds back, each with its diff. */
  @Route('GET', '', 'admin')
  listHeld(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpHeldTool[]> {
    return this.pins.listHeld(caller, name);
  }

  /** Accept exact versions of held tools. The answer is the tools that are still held. */
  @Route('POST', 'accept', 'admin')
  accept(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: AcceptToolsDto,
  ): Promise<McpHeldTool[]> {
    return this.pins.accept(caller, name, body);
  }
}
