import type { McpCaller } from '../../core/common/caller';
import { invalid } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { QueryString, Reply } from '../../core/http/parameters';
import { type HttpReply, send } from '../../core/http/platform';
import { McpController, Route, SENT } from '../../core/http/route';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { ToolViews } from '../restrictions/tool-views';
import { McpToolsService } from './mcp-tools.service';
import {
  type McpAnthropicTool,
  type McpGeminiTool,
  type McpOpenAiTool,
  inFormat,
  tooManyTools,
} from './tool-formats';
import { ToolListBodies } from './tool-list-bodies';
import { ToolsQuery } from './tools.dto';

@McpController('tools')
export class ToolsController {
  private readonly bodies: ToolListBodies;

  constructor(
    private readonly tools: McpToolsService,
    private readonly views: ToolViews,
    memory: MemoryBudget,
  ) {
    this.bodies = new ToolListBodies(memory);
  }

  /** List the tools, or search them. */
  @Route('GET', '', 'reader')
  async list(
    @Caller() caller: McpCaller,
    // An empty name must not widen a toolset to the whole catalog.
    @QueryString(['toolset']) query: ToolsQuery,
    @Reply() reply: HttpReply,
  ): Promise<(McpToolInfo | McpOpenAiTool | McpAnthropicTool | McpGeminiTool)[] | typeof SENT> {
    const { q, limit, toolset, format, includeAppOnly = false } = parseDto(ToolsQuery, query);
    if (includeAppOnly && (q || format))
      throw invalid([
        {
          field: 'includeAppOnly',
          message: 'cannot be used with q or format, which are for models',
        },
      ]);
    const present = (tool: McpToolInfo) => inFormat(tool, format);
    if (q) return (await this.tools.search(caller, q, { limit, toolset })).map(present);

    const view = await this.views.complete(caller, toolset);
    const body = await this.bodies.of(caller.tenantId, view, { format, includeAppOnly });
    const warning = format && tooManyTools(format, view.tools.length);
    send(
      reply,
      200,
      {
        'content-type': 'application/json; charset=utf-8',
        ...(warning && { 'x-tools-warning': warning }),
      },
      body,
    );
    return SENT;
  }
}
