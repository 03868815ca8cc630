import { Param } from '@nestjs/common';
import { McpCaller } from '../../../core/common/caller';
import { parseDto } from '../../../core/common/validation';
import { JsonBody, Reply } from '../../../core/http/parameters';
import { HttpReply } from '../../../core/http/platform';
import { McpController, Route } from '../../../core/http/route';
import { Caller } from '../../../core/tenancy/tenant.guard';
import { McpOAuthService, McpOAuthStatus } from './mcp-oauth.service';
import { OAuthCookie } from './sign-in/oauth-cookie';
import { StartOptions } from './sign-in/return-address';
import { McpOAuthStart } from './sign-in/sign-in-starter';

const personal = true;

@McpController('my/mcp-servers/:name/oauth', 'PersonalOAuth')
export class PersonalOAuthController {
  constructor(
    private readonly oauth: McpOAuthService,
    private readonly cookie: OAuthCookie,
  ) {}

  /** Show the sign-in to one of the caller's own servers. */
  @Route('GET', '', 'agent')
  status(@Caller() caller: McpCaller, @Param('name') name: string): Promise<McpOAuthStatus> {
    return this.oauth.status(caller, name, { personal });
  }

  /** Start a sign-in to one of the caller's own servers. */
  @Route('POST', 'start', 'agent')
  start(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: StartOptions,
    @Reply() reply: HttpReply,
  ): Promise<McpOAuthStart> {
    const { returnTo } = parseDto(StartOptions, body);
    return this.cookie.setAfter(reply, name, (browserSecret) =>
      this.oauth.start(caller, name, { personal, returnTo, browserSecret }),
    );
  }

  /** Remove that sign-in and revoke it, and forget the issuer. */
  @Route('DELETE', '', 'agent')
  disconnect(@Caller() caller: McpCaller, @Param('name') name: string): Promise<void> {
    return this.oauth.disconnect(caller, name, { personal, all: true });
  }
}
