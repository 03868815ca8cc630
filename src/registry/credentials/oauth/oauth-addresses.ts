import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../../core/common/errors';
import { Settings } from '../../../core/options/settings';
import { RoutePrefix } from '../../../core/tenancy/route-prefix';
import type { Server } from '../../servers/server.entity';
import { signInAdvice } from '../missing-credentials';

/** Where a server's OAuth routes are. No address is ever taken from a request. */
@Injectable()
export class OAuthAddresses {
  constructor(
    private readonly settings: Settings,
    private readonly prefix: RoutePrefix,
  ) {}

  /** Throws `oauth_not_configured` without `oauthCallbackBaseUri`. */
  requireBase(): string {
    if (this.settings.oauthCallbackBaseUri) return this.settings.oauthCallbackBaseUri;
    throw new McpCatalogError(
      'oauth_not_configured',
      'OAuth is not configured. Set the options oauthCallbackBaseUri and encryptionKeys.',
    );
  }

  callback(name: string): string {
    return this.requireBase() + this.path(name, 'callback');
  }

  clientMetadata(name: string): string {
    return this.requireBase() + this.path(name, 'client-metadata.json');
  }

  /** The error for an owner who has to sign in. `why` follows the server's name. */
  signInRequired(server: Server, why: string): McpCatalogError {
    return new McpCatalogError(
      'authorization_required',
      `"${server.name}" ${why}. ${signInAdvice(server)}`,
    );
  }

  private path(name: string, route: string): string {
    return `${this.prefix.path}/api/mcp-servers/${name}/oauth/${route}`;
  }
}
