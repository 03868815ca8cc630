import type { McpCaller } from '../../core/common/caller';
import { parseDto } from '../../core/common/validation';
import { QueryString } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpInstructions } from '../restrictions/instructions';
import { McpToolsService } from './mcp-tools.service';
import { InstructionsQuery } from './tools.dto';

@McpController('instructions')
export class InstructionsController {
  constructor(private readonly tools: McpToolsService) {}

  /** Read what the servers tell a model about their use. */
  @Route('GET', '', 'reader')
  get(
    @Caller() caller: McpCaller,
    // An empty name must not widen the answer to the whole catalog.
    @QueryString(['toolset', 'server']) query: InstructionsQuery,
  ): Promise<McpInstructions> {
    return this.tools.instructions(caller, parseDto(InstructionsQuery, query));
  }
}
