import type { IncomingMessage, ServerResponse } from 'node:http';
import { type CanActivate, type ExecutionContext, Injectable, Optional } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { timerDelay } from '../../core/common/duration';
import { McpCatalogError } from '../../core/common/errors';
import { KEY_PREFIX } from './api-key';
import { ApiKeyVerifier } from './api-key-verifier';
import { TokenVerifier } from './token-verifier';

export interface SignedInRequest extends IncomingMessage {
  caller?: McpCaller;
}

/** The standalone server's part as a host: it finds the caller behind an API key or a JWT. */
@Injectable()
export class CredentialsGuard implements CanActivate {
  constructor(
    private readonly keys: ApiKeyVerifier,
    @Optional() private readonly tokens?: TokenVerifier,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const http = context.switchToHttp();
    const request = http.getRequest<SignedInRequest>();
    const { authorization = '', 'x-api-key': apiKey } = request.headers;
    const credential = /^bearer\s+(\S+)$/i.exec(authorization)?.[1] ?? String(apiKey ?? '');

    if (credential.startsWith(KEY_PREFIX)) {
      request.caller = await this.keys.verify(credential, http.getResponse());
    } else if (credential && this.tokens) {
      const { caller, endsAt } = await this.tokens.verify(credential);
      request.caller = caller;
      if (mayStayOpen(request)) cutOffAt(endsAt, http.getResponse());
    } else {
      const message = `Send an API key as "Authorization: Bearer ${KEY_PREFIX}...".`;
      throw new McpCatalogError('unauthenticated', message);
    }
    return true;
  }
}

/** These are the streams that go on until their client leaves. A call ends by itself, and may finish. */
function mayStayOpen({ method, headers }: IncomingMessage): boolean {
  return method === 'GET' || headers['mcp-method'] === 'subscriptions/listen';
}

/** Without this, someone whom the issuer has since shut out would go on getting events. */
function cutOffAt(time: number, response: ServerResponse): void {
  if (response.closed) return;
  const timer = setTimeout(() => response.destroy(), timerDelay(time - Date.now()));
  response.once('close', () => clearTimeout(timer));
}
