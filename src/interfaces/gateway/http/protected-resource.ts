import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import {
  type HttpReply,
  type HttpRequest,
  rawRequest,
  sendJson,
} from '../../../core/http/platform';
import { Settings } from '../../../core/options/settings';
import { RoutePrefix } from '../../../core/tenancy/route-prefix';
import { PublicAddress } from './public-address';

const WELL_KNOWN = '/.well-known/oauth-protected-resource';

/** Tells a client where to get a token (RFC 9728), if the host names its authorization servers. */
@Injectable()
export class ProtectedResource implements OnModuleInit {
  constructor(
    private readonly settings: Settings,
    private readonly prefix: RoutePrefix,
    private readonly address: PublicAddress,
    private readonly host: HttpAdapterHost,
  ) {}

  /**
   * Adds the routes directly and not through a controller, because clients look for them at the
   * root, outside every prefix and guard.
   */
  onModuleInit(): void {
    const adapter = this.host.httpAdapter as HttpAdapterHost['httpAdapter'] | undefined;
    if (this.settings.authorizationServers.length === 0) return;
    for (const suffix of ['', '/toolsets/:name', '/servers/:name']) {
      const path = `${WELL_KNOWN}${this.prefix.path}/gateway${suffix}`;
      adapter?.get(path, (request: HttpRequest, reply: HttpReply) => this.describe(request, reply));
    }
  }

  /** The value of `WWW-Authenticate` on a 401. */
  challenge(request: HttpRequest): string {
    const parameters = [];
    if (/^bearer /i.test(rawRequest(request).headers.authorization ?? '')) {
      parameters.push('error="invalid_token"');
    }
    if (this.settings.authorizationServers.length > 0) {
      const url = new URL(this.address.of(request) + WELL_KNOWN + requestedPath(request));
      parameters.push(`resource_metadata="${url.href.replaceAll('"', '%22')}"`);
    }
    if (this.scopes.length > 0) parameters.push(`scope="${this.scopes.join(' ')}"`);
    return `Bearer ${parameters.join(', ')}`.trim();
  }

  /** MCP leaves `offline_access` to the client, since a resource has no need of refresh tokens. */
  private get scopes(): string[] {
    return this.settings.gatewayScopes.filter((scope) => scope !== 'offline_access');
  }

  private describe(request: HttpRequest, reply: HttpReply): void {
    const metadata = {
      resource: this.address.of(request) + requestedPath(request).slice(WELL_KNOWN.length),
      authorization_servers: this.settings.authorizationServers,
      ...(this.scopes.length > 0 && { scopes_supported: this.scopes }),
      bearer_methods_supported: ['header'],
    };
    sendJson(reply, 200, metadata, { 'access-control-allow-origin': '*' });
  }
}

/** The path as the client wrote it. `pathOf` would give the route's pattern on Fastify. */
function requestedPath(request: HttpRequest): string {
  return (rawRequest(request).url ?? '').replace(/\?.*/, '');
}
