import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { parse, serialize } from 'cookie';
import { SECOND } from '../../../../core/common/duration';
import { randomSecret } from '../../../../core/encryption/sealing';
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

  /** Starts a sign-in with a new secret, and sets the cookie to that secret if the start succeeds. */
  async setAfter<Result>(
    reply: HttpReply,
    server: string,
    start: (secret: string) => Promise<Result>,
  ): Promise<Result> {
    const secret = randomSecret();
    const started = await start(secret);
    const cookie = serialize(this.nameFor(server), secret, {
      path: '/',
      httpOnly: true,
      secure: this.secure,
      // A strict cookie would stay behind when the issuer sends the browser back.
      sameSite: 'lax',
      maxAge: FLOW_LIFETIME / SECOND,
    });
    this.host.httpAdapter.appendHeader(reply, 'set-cookie', cookie);
    return started;
  }

  read(request: HttpRequest, server: string): string | undefined {
    return parse(rawRequest(request).headers.cookie ?? '')[this.nameFor(server)];
  }

  /** With `__Host-`, a page on a neighbouring subdomain cannot plant the cookie. */
  private nameFor(server: string): string {
    return `${this.secure ? '__Host-' : ''}mcp_oauth_${server}`;
  }
}
