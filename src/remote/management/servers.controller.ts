import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpWriteOptions } from '../../core/common/preconditions';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { type Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { DefinitionBody } from '../../registry/servers/pipes/definition-body.decorator';
import type {
  McpSecretStatus,
  McpServer,
  McpServerInput,
} from '../../registry/servers/server-definition';
import { McpDiscoveryService } from '../discovery/mcp-discovery.service';
import { McpRefreshResult } from '../discovery/server-refresher';
import { McpTestResult } from '../discovery/server-tester';
import { McpServersService } from './mcp-servers.service';

@McpController('mcp-servers')
export class ServersController {
  constructor(
    private readonly servers: McpServersService,
    private readonly discovery: McpDiscoveryService,
  ) {}

  /** List the servers, each with its status. */
  @Route('GET', '', 'reader')
  list(@Caller() caller: McpCaller): Promise<McpServer[]> {
    return this.servers.list(caller);
  }

  /** Get a server and its status. */
  @Route('GET', ':name', 'reader')
  async get(@Caller() caller: McpCaller, @Param('name') name: string): Promise<Answer<McpServer>> {
    return withETag(await this.servers.get(caller, name));
  }

  /** Create or replace a server. */
  @Route('PUT', ':name', 'admin')
  async save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @DefinitionBody() definition: McpServerInput,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.servers.save(caller, name, definition, options));
  }

  /** Change some of a server's fields. */
  @Route('PATCH', ':name', 'admin')
  async update(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @DefinitionBody() fields: Partial<McpServerInput>,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.servers.update(caller, name, fields, options));
  }

  /** Delete a server. */
  @Route('DELETE', ':name', 'admin')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.servers.remove(caller, name, options);
  }

  /** Show which of a server's configuration keys have a value. */
  @Route('GET', ':name/secrets', 'admin')
  checkSecrets(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
  ): Promise<McpSecretStatus[]> {
    return this.servers.checkSecrets(caller, name);
  }

  /** List the tools of all servers now. */
  @Route('POST', 'refresh', 'admin')
  refreshAll(@Caller() caller: McpCaller): Promise<McpRefreshResult> {
    return this.discovery.refresh(caller);
  }

  /** List the tools of one server now. */
  @Route('POST', ':name/refresh', 'admin')
  refresh(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpRefreshResult> {
    return this.discovery.refresh(caller, name);
  }

  /** Try a definition without saving it. */
  @Route('POST', 'test', 'admin')
  test(
    @Caller() caller: McpCaller,
    @DefinitionBody() definition: McpServerInput & { name?: string },
  ): Promise<McpTestResult> {
    return this.discovery.test(caller, definition);
  }
}
