import { Param } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpWriteOptions } from '../../core/common/preconditions';
import { JsonBody } from '../../core/http/parameters';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpServer, McpServerInput } from '../../registry/servers/server-definition';
import { McpRefreshResult } from '../discovery/server-refresher';
import { McpTestResult } from '../discovery/server-tester';
import { AcceptToolsDto, McpHeldTool } from '../pinning/pins.dto';
import { McpMyServersService } from './mcp-my-servers.service';

@McpController('my/mcp-servers')
export class MyServersController {
  constructor(private readonly servers: McpMyServersService) {}

  /** List the caller's own servers, each with its status. */
  @Route('GET', '', 'agent')
  list(@Caller() caller: McpCaller): Promise<McpServer[]> {
    return this.servers.list(caller);
  }

  /** Get one of the caller's own servers. */
  @Route('GET', ':name', 'agent')
  async get(@Caller() caller: McpCaller, @Param('name') name: string): Promise<Answer<McpServer>> {
    return withETag(await this.servers.get(caller, name));
  }

  /**
   * Create or replace a server that only the caller can use. It can have no `access`, no
   * `userHeaders` and no configuration keys.
   */
  @Route('PUT', ':name', 'agent')
  async save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() definition: McpServerInput,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.servers.save(caller, name, definition, options));
  }

  /** Change some fields of one of the caller's own servers. */
  @Route('PATCH', ':name', 'agent')
  async update(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() fields: Partial<McpServerInput>,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.servers.update(caller, name, fields, options));
  }

  /** Delete one of the caller's own servers. */
  @Route('DELETE', ':name', 'agent')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.servers.remove(caller, name, options);
  }

  /** List the tools of one of the caller's own servers now. */
  @Route('POST', ':name/refresh', 'agent')
  refresh(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpRefreshResult> {
    return this.servers.refresh(caller, name);
  }

  /** Try the definition of a personal server without saving it. */
  @Route('POST', 'test', 'agent')
  test(
    @Caller() caller: McpCaller,
    @JsonBody() definition: McpServerInput & { name?: string },
  ): Promise<McpTestResult> {
    return this.servers.test(caller, definition);
  }

  /** List the tools that pinning holds back on one of the caller's own servers. */
  @Route('GET', ':name/held-tools', 'agent')
  listHeld(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpHeldTool[]> {
    return this.servers.listHeld(caller, name);
  }

  /** Accept exact versions of those tools. The answer is the tools that are still held. */
  @Route('POST', ':name/held-tools/accept', 'agent')
  accept(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: AcceptToolsDto,
  ): Promise<McpHeldTool[]> {
    return this.servers.accept(caller, name, body);
  }
}
