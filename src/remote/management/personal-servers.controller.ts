import { Param } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpWriteOptions } from '../../core/common/preconditions';
import { JsonBody } from '../../core/http/parameters';
import { Preconditions, withETag } from '../../core/http/preconditions';
import { Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpServer } from '../../registry/servers/server-definition';
import { McpPersonalServersService, PersonalServerSwitch } from './mcp-personal-servers.service';

@McpController('personal-servers')
export class PersonalServersController {
  constructor(private readonly servers: McpPersonalServersService) {}

  /** List all users' personal servers. */
  @Route('GET', '', 'admin')
  list(@Caller() caller: McpCaller): Promise<McpServer[]> {
    return this.servers.list(caller);
  }

  /** Disable a user's personal server, or enable it again. */
  @Route('PATCH', ':id', 'admin')
  async update(
    @Caller() caller: McpCaller,
    @Param('id') id: string,
    @JsonBody() body: PersonalServerSwitch,
    @Preconditions() options: McpWriteOptions,
  ): Promise<Answer<McpServer>> {
    return withETag(await this.servers.update(caller, id, body, options));
  }

  /** Delete a user's personal server. */
  @Route('DELETE', ':id', 'admin')
  remove(
    @Caller() caller: McpCaller,
    @Param('id') id: string,
    @Preconditions() options: McpWriteOptions,
  ): Promise<void> {
    return this.servers.remove(caller, id, options);
  }
}
