import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpWriteOptions } from '../../core/common/preconditions';
import { JsonBody, Reply } from '../../core/http/parameters';
import { type HttpReply, disconnectSignal } from '../../core/http/platform';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { type Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpResolvedToolset, McpToolset } from '../restrictions/toolset';
import type { ToolsetDto } from '../restrictions/toolset.dto';
import { McpToolsetsService } from './mcp-toolsets.service';

@McpController('toolsets')
export class ToolsetsController {
  constructor(private readonly toolsets: McpToolsetsService) {}

  /** List the toolsets. */
  @Route('GET', '', 'reader')
  list(@Caller() caller: McpCaller): Promise<McpToolset[]> {
    return this.toolsets.list(caller);
  }

  /** Get a toolset. */
  @Route('GET', ':name', 'reader')
  async get(@Caller() caller: McpCaller, @Param('name') name: string): Promise<Answer<McpToolset>> {
    return withETag(await this.toolsets.get(caller, name));
  }

  /** Create or replace a toolset. */
  @Route('PUT', ':name', 'admin')
  async save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() definition: ToolsetDto,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpToolset>> {
    return withETag(await this.toolsets.save(caller, name, definition, options));
  }

  /** Delete a toolset. */
  @Route('DELETE', ':name', 'admin')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.toolsets.remove(caller, name, options);
  }

  /** Get the tools and context of a stored toolset. */
  @Route('POST', ':name/resolve', 'agent')
  resolve(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Reply() reply: HttpReply,
  ): Promise<McpResolvedToolset> {
    return this.toolsets.resolve(caller, name, { signal: disconnectSignal(reply) });
  }

  /** Get the tools and context of the toolset in the body. */
  @Route('POST', 'resolve', 'agent')
  resolveInline(
    @Caller() caller: McpCaller,
    @JsonBody() definition: ToolsetDto,
    @Reply() reply: HttpReply,
  ): Promise<McpResolvedToolset> {
    return this.toolsets.resolve(caller, definition, { signal: disconnectSignal(reply) });
  }
}
