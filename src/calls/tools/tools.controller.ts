import AsyncLock from 'async-lock';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { invalid } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { QueryString, Reply } from '../../core/http/parameters';
import { type HttpReply, send } from '../../core/http/platform';
import { McpController, Route, SENT } from '../../core/http/route';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpToolInfo } from '../../remote/catalog/catalog-tool';

import { ToolViews } from '../restrictions/tool-views';
import { McpToolsService } from './mcp-tools.service';
import {
  type McpAnthropicTool,
  type McpGeminiTool,
  type McpOpenAiTool,
  TOOL_FORMATS,
  tooManyTools,
} from './tool-formats';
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
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    private readonly tools: McpToolsService,
    private readonly views: ToolViews,
    private readonly memory: MemoryBudget,
  ) {}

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
    const present = (tool: McpToolInfo) => (format ? TOOL_FORMATS[format](tool) : tool);
    if (q) return (await this.tools.search(caller, q, { limit, toolset })).map(present);

    const view = await this.views.complete(caller, toolset);
    const key = `${view.id} ${format} ${includeAppOnly}`;
    const infos = () => view.infos(includeAppOnly);
    const body = this.bodies.get(key) ?? (await this.write(caller.tenantId, key, infos, present));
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

  /** A tenant's lists are written one at a time, so that requests for the same one share the work. */
  private write(
    tenantId: string,
    key: string,
    infos: () => McpToolInfo[],
    present: (tool: McpToolInfo) => object,
  ): Promise<Buffer> {
    return this.locks.acquire(tenantId, async () => {
      const cached = this.bodies.get(key);
      if (cached) return cached;
      // The size is not known yet, so a list counts as heavy once it takes more than one slice.
      const turns = Turns.of(this.memory, tenantId, HEAVY_SIZE);
      const body = Buffer.from(await turns.json(await turns.map(infos(), present)));
      this.bodies.set(key, body);
      return body;
    });
  }
}
