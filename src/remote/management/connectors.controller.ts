import { Param } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpWriteOptions } from '../../core/common/preconditions';
import { JsonBody } from '../../core/http/parameters';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpServer } from '../../registry/servers/server-definition';
import { McpConnector, McpConnectorInput, McpConnectorsService } from './mcp-connectors.service';

@McpController('connectors')
export class ConnectorsController {
  constructor(private readonly connectors: McpConnectorsService) {}

  /** List the connectors that this application offers. */
  @Route('GET', '', 'reader')
  list(@Caller() caller: McpCaller): Promise<McpConnector[]> {
    return this.connectors.list(caller);
  }

  /** Install a connector, or change its keys and settings. */
  @Route('PUT', ':name', 'admin')
  async install(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() input: McpConnectorInput,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.connectors.install(caller, name, input, options));
  }

  /** Remove an installed connector. */
  @Route('DELETE', ':name', 'admin')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.connectors.remove(caller, name, options);
  }
}
