import { Param } from '@nestjs/common';
import type { McpCaller } from '../../../core/common/caller';
import { parseDto } from '../../../core/common/validation';
import { RefusesIgnoredInput } from '../../../core/http/ignored-input.guard';
import { JsonBody, QueryString, Reply } from '../../../core/http/parameters';
import type { HttpReply } from '../../../core/http/platform';
import { McpController, Route } from '../../../core/http/route';
import { Caller } from '../../../core/tenancy/tenant.guard';
import { DisconnectOptions } from './disconnect.dto';
import { McpOAuthService, type McpOAuthStatus } from './mcp-oauth.service';
import { OAuthCookie } from './sign-in/oauth-cookie';
import { StartOptions } from './sign-in/return-address';
import type { McpOAuthStart } from './sign-in/sign-in-starter';

@McpController('mcp-servers/:name/oauth')
export class OAuthController {
  constructor(
    private readonly oauth: McpOAuthService,
    private readonly cookie: OAuthCookie,
  ) {}

  /** Show the sign-in that the caller's calls to a server use. */
  @RefusesIgnoredInput()
  @Route('GET', '', 'reader')
  status(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpOAuthStatus> {
    return this.oauth.status(caller, name);
  }

  /** Start a sign-in. One that the whole tenant shares takes an admin. */
  @Route('POST', 'start', 'agent')
  start(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: StartOptions,
    @Reply() reply: HttpReply,
  ): Promise<McpOAuthStart> {
    const options = parseDto(StartOptions, body);
    return this.cookie.setAfter(reply, name, (browserSecret) =>
      this.oauth.start(caller, name, { returnTo: options.returnTo, browserSecret }),
    );
  }

  /** Remove a sign-in and revoke it. Any but the caller's own takes an admin. */
  @Route('DELETE', '', 'agent')
  disconnect(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @QueryString() options: DisconnectOptions,
  ): Promise<void> {
    return this.oauth.disconnect(caller, name, parseDto(DisconnectOptions, options));
  }
}
