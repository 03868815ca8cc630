import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../../core/common/errors';
import { Settings } from '../../../core/options/settings';
import { RoutePrefix } from '../../../core/tenancy/route-prefix';
import { isPerUser } from '../../servers/server-definition';
import type { Server } from '../../servers/server.entity';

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
  signInRequired({ name, definition }: Server, why: string): McpCatalogError {
    const who = isPerUser(definition) ? 'Connect your own account' : 'An admin can connect it';
    return new McpCatalogError(
      'authorization_required',
      `"${name}" ${why}. ${who} in the console, or with POST ${this.path(name, 'start')} and ` +
        'the authorizationUri that it returns.',
    );
  }

  private path(name: string, route: string): string {
    return `${this.prefix.path}/api/mcp-servers/${name}/oauth/${route}`;
  }
}
