import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { parse, serialize } from 'cookie';
import { SECOND } from '../../../../core/common/duration';
import { type HttpReply, type HttpRequest, rawRequest } from '../../../../core/http/platform';
import { Settings } from '../../../../core/options/settings';
import { FLOW_LIFETIME } from './flow.repository';

/** The cookie by which the callback knows the browser that started a sign-in. */
@Injectable()
export class OAuthCookie {
  private readonly secure: boolean;

  constructor(
    private readonly host: HttpAdapterHost,
    settings: Settings,
  ) {
    this.secure = settings.oauthCallbackBaseUri?.startsWith('https:') ?? false;
  }

  set(reply: HttpReply, server: string, secret: string): void {
    const cookie = serialize(this.nameFor(server), secret, {
      path: '/',
      httpOnly: true,
      secure: this.secure,
      // A strict cookie would stay behind when the issuer sends the browser back.
      sameSite: 'lax',
      maxAge: FLOW_LIFETIME / SECOND,
    });
    this.host.httpAdapter.appendHeader(reply, 'set-cookie', cookie);
  }

  read(request: HttpRequest, server: string): string | undefined {
    return parse(rawRequest(request).headers.cookie ?? '')[this.nameFor(server)];
  }

  /** With `__Host-`, a page on a neighbouring subdomain cannot plant the cookie. */
  private nameFor(server: string): string {
    return `${this.secure ? '__Host-' : ''}mcp_oauth_${server}`;
  }
}
