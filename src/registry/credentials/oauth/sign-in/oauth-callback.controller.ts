import { Get, Param, Post, Req, Res } from '@nestjs/common';
import { QueryString } from '../../../../core/http/parameters';
import { type HttpReply, type HttpRequest, send, sendJson } from '../../../../core/http/platform';
import { problemOf } from '../../../../core/http/problem';
import { OpenController } from '../../../../core/http/route';
import { McpOAuthService } from '../mcp-oauth.service';
import { OAuthCookie } from './oauth-cookie';
import { failurePage, outcomePage, pageHeaders } from './oauth-pages';
import { withOutcome } from './return-address';
import type { McpOAuthOutcome } from './sign-in-finisher';

type Query = Record<string, string>;

/** Unguarded: issuers, and the browsers that they send back, carry none of the host's credentials. */
@OpenController('api/mcp-servers/:name/oauth')
export class OAuthCallbackController {
  constructor(
    private readonly oauth: McpOAuthService,
    private readonly cookie: OAuthCookie,
  ) {}

  @Get('callback')
  callback(
    @Param('name') name: string,
    @QueryString() query: Query,
    @Req() request: HttpRequest,
    @Res() reply: HttpReply,
  ): Promise<void> {
    const browserSecret = this.cookie.read(request, name);
    return show(reply, name, this.oauth.callback(name, new URLSearchParams(query), browserSecret));
  }

  /**
   * Confirmation has its own path, because an issuer that uses `form_post` could POST to the
   * callback without the user.
   */
  @Post('confirm')
  confirm(
    @Param('name') name: string,
    @QueryString() { confirmation = '', answer }: Query,
    @Res() reply: HttpReply,
  ): Promise<void> {
    return show(reply, name, this.oauth.confirm(name, confirmation, answer === 'accept'));
  }

  @Get('client-metadata.json')
  async clientMetadata(@Param('name') name: string, @Res() reply: HttpReply): Promise<void> {
    const document = await this.oauth.clientMetadata(name);
    sendJson(reply, 200, document, { 'cache-control': 'public, max-age=3600' });
  }
}

/** A person reads the answer, so a failure is a page too. */
async function show(
  reply: HttpReply,
  name: string,
  finishing: Promise<McpOAuthOutcome>,
): Promise<void> {
  try {
    const outcome = await finishing;
    const { returnTo } = outcome;
    if (!returnTo || outcome.status === 'confirmation_required')
      return send(reply, 200, pageHeaders(returnTo), outcomePage(outcome));
    send(reply, 303, { ...pageHeaders(), location: withOutcome(returnTo, name, outcome) }, '');
  } catch (error) {
    const { status, detail } = problemOf(error);
    send(reply, status, pageHeaders(), failurePage(detail));
  }
}
