import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { parseDto } from '../../core/common/validation';
import { QueryString, Reply } from '../../core/http/parameters';
import { type HttpReply, send } from '../../core/http/platform';
import { McpController, Route, SENT } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';
import { ToolViews } from '../restrictions/tool-views';
import { McpToolsService } from './mcp-tools.service';
import { type McpAnthropicTool, type McpOpenAiTool, TOOL_FORMATS } from './tool-formats';
import { ToolsQuery } from './tools.dto';

const MAX_CACHED_LISTS = 2000;
const MAX_CACHED_BYTES = 32 * 2 ** 20;

@McpController('tools')
export class ToolsController {
  /** Writing thousands of tools as JSON takes far longer than all the rest of the request. */
  private readonly bodies = new LRUCache<string, Buffer>({
    max: MAX_CACHED_LISTS,
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: (body) => body.length,
  });

  constructor(
    private readonly tools: McpToolsService,
    private readonly views: ToolViews,
  ) {}

  /** List the tools, or search them. */
  @Route('GET', '', 'reader')
  async list(
    @Caller() caller: McpCaller,
    // An empty name must not widen a toolset to the whole catalog.
    @QueryString(['toolset']) query: ToolsQuery,
    @Reply() reply: HttpReply,
  ): Promise<(McpToolInfo | McpOpenAiTool | McpAnthropicTool)[] | typeof SENT> {
    const { q, limit, toolset, format } = parseDto(ToolsQuery, query);
    const present = (tool: McpToolInfo) => (format ? TOOL_FORMATS[format](tool) : tool);
    if (q) return (await this.tools.search(caller, q, { limit, toolset })).map(present);

    const view = await this.views.complete(caller, toolset);
    const key = `${view.id} ${format}`;
    const body = this.bodies.get(key) ?? Buffer.from(JSON.stringify(view.infos().map(present)));
    this.bodies.set(key, body);
    send(reply, 200, { 'content-type': 'application/json; charset=utf-8' }, body);
    return SENT;
  }
}
