import { Param } from '@nestjs/common';
import { McpCaller } from '../../../core/common/caller';
import { JsonBody, QueryString } from '../../../core/http/parameters';
import { McpController, Route } from '../../../core/http/route';
import { Caller } from '../../../core/tenancy/tenant.guard';
import { McpCredentialsService } from './mcp-credentials.service';
import { McpUserKeysStatus, RemoveUserKeysOptions, UserKeysDto } from './user-keys.dto';

@McpController('mcp-servers/:name/credentials')
export class CredentialsController {
  constructor(private readonly credentials: McpCredentialsService) {}

  /** Show whether the caller has entered their own keys for a server. */
  @Route('GET', '', 'reader')
  status(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpUserKeysStatus> {
    return this.credentials.status(caller, name);
  }

  /** Enter the caller's own keys for a server that has `userHeaders`. */
  @Route('PUT', '', 'agent')
  save(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: UserKeysDto,
  ): Promise<McpUserKeysStatus> {
    return this.credentials.save(caller, name, body);
  }

  /** Remove the caller's own keys. Another user's take an admin. */
  @Route('DELETE', '', 'agent')
  remove(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @QueryString() options: RemoveUserKeysOptions,
  ): Promise<void> {
    return this.credentials.remove(caller, name, options);
  }
}
