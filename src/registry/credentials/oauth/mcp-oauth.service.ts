import { Injectable } from '@nestjs/common';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { McpCaller } from '../../../core/common/caller';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, invalid, limitExceeded, noSuch } from '../../../core/common/errors';
import { parseDto } from '../../../core/common/validation';
import { randomSecret } from '../../../core/encryption/sealing';
import { Settings } from '../../../core/options/settings';
import { hasRole, requireRole } from '../../../core/tenancy/roles';
import { ServerDirectory } from '../../connectors/server-directory';
import { withoutEndpointSecrets } from '../../servers/endpoint-masks';
import { isServerName } from '../../servers/rules/server-rules';
import { requireServer, requireWholeView, switchedOffByHost } from '../../servers/server-access';
import { credentialOwner, isPerUser, takesSignIn } from '../../servers/server-definition';
import { type Server, isPersonal } from '../../servers/server.entity';
import { DisconnectOptions } from './disconnect.dto';
import { GrantWriter } from './grants/grant-writer';
import { GrantRepository } from './grants/grant.repository';
import { OAuthClients } from './issuers/oauth-clients';
import { addedScopes } from './issuers/scopes';
import { isUsable } from './issuers/token-endpoint';
import { rethrowMasked } from './masked-errors';
import { OAuthAddresses } from './oauth-addresses';
import { StartOptions, readReturnAddress } from './sign-in/return-address';
import { type McpOAuthOutcome, SignInFinisher } from './sign-in/sign-in-finisher';
import { type McpOAuthStart, SignInStarter } from './sign-in/sign-in-starter';

/** Sign-ins that one user may start on one replica. Each start sends requests and stores a row. */
const MAX_STARTS_PER_MINUTE = 30;

/** The sign-in that a caller's calls to a server use. It never holds a token. */
export interface McpOAuthStatus {
  /** False without a sign-in, and once one has expired with no way to refresh it. */
  connected: boolean;
  connectedBy: string | null;
  connectedAt: string | null;
  issuer: string | null;
  /** What the sign-in asked for. */
  scopes: string[];
  /** What the server has demanded since. Signing in again asks for these too. */
  missingScopes: string[];
  /** What to register with the provider. Null without `oauthCallbackBaseUri`. */
  redirectUri: string | null;
}

/** Which server a name means. By default it is the one whose tools the caller has under that name. */
export interface McpOAuthTarget {
  /** The caller's personal server, even if one of the tenant's has the same name. */
  personal?: boolean;
}

export interface McpOAuthStartOptions extends McpOAuthTarget {
  /** Where the browser goes afterwards: a path, or a URL of this app or of `allowedOrigins`. */
  returnTo?: string;
  /** A callback that brings the same secret completes the sign-in without asking to confirm. */
  browserSecret?: string;
}

/** Starts, finishes, shows and removes OAuth sign-ins to a tenant's servers. */
@Injectable()
export class McpOAuthService {
  private readonly starts = new RateLimiterMemory({ points: MAX_STARTS_PER_MINUTE, duration: 60 });

  constructor(
    private readonly servers: ServerDirectory,
    private readonly grants: GrantRepository,
    private readonly writer: GrantWriter,
    private readonly starter: SignInStarter,
    private readonly finisher: SignInFinisher,
    private readonly clients: OAuthClients,
    private readonly addresses: OAuthAddresses,
    private readonly settings: Settings,
  ) {}

  /** Begins a sign-in: an admin's for the tenant, or an agent's own on a per-user or personal server. */
  async start(
    caller: McpCaller,
    name: string,
    options: McpOAuthStartOptions = {},
  ): Promise<McpOAuthStart> {
    const { personal, browserSecret, ...rest } = options;
    const found = await this.manageable(caller, name, { personal });
    const given = parseDto(StartOptions, rest).returnTo;
    this.requireSignIn(found);
    const returnTo =
      given === undefined
        ? given
        : readReturnAddress(given, this.addresses.requireBase(), this.settings.allowedOrigins);
    await this.starts
      .consume(JSON.stringify([caller.tenantId, caller.userId]))
      .catch(({ msBeforeNext }: RateLimiterRes) => {
        const message = `A user can start ${MAX_STARTS_PER_MINUTE} sign-ins a minute. Try again shortly.`;
        const retryAfter = Math.ceil(msBeforeNext / SECOND);
        throw limitExceeded(message, retryAfter);
      });
    const { userId } = caller;
    const server = await this.servers.stored(found);
    return this.starter
      .start(server, credentialOwner(server.definition, userId), {
        userId,
        browserSecret: browserSecret || randomSecret(),
        returnTo,
      })
      .catch(rethrowMasked(server));
  }

  /** Takes the query of the redirect from the issuer. It needs no caller, since its state says who started the sign-in. */
  callback(name: string, query: URLSearchParams, browserSecret?: string): Promise<McpOAuthOutcome> {
    return this.finisher.callback(name, query, browserSecret);
  }

  /** Answers a callback's `confirmation_required`, once. */
  confirm(name: string, confirmation: string, accepted: boolean): Promise<McpOAuthOutcome> {
    return this.finisher.confirm(name, confirmation, accepted);
  }

  /** Removes a sign-in, if there is one, and revokes it where the issuer allows. */
  async disconnect(
    caller: McpCaller,
    name: string,
    { personal, ...options }: DisconnectOptions & McpOAuthTarget = {},
  ): Promise<void> {
    const server = await this.manageable(caller, name, { personal });
    const { all, userId } = parseDto(DisconnectOptions, options);
    const concernsOthers = all || (userId ?? caller.userId) !== caller.userId;
    if (concernsOthers && !isPersonal(server)) requireRole(caller, 'admin');
    if (userId && (all || !isPerUser(server.definition))) {
      throw invalid([{ field: 'userId', message: 'is only for a per-user server, without all' }]);
    }
    const owner = all ? undefined : credentialOwner(server.definition, userId ?? caller.userId);
    await this.writer.disconnect(server, owner, caller.userId);
  }

  /** The sign-in that this caller's calls to the server use. */
  async status(
    caller: McpCaller,
    name: string,
    target: McpOAuthTarget = {},
  ): Promise<McpOAuthStatus> {
    requireRole(caller, 'reader');
    const server = await this.visible(caller, name, target);
    const row = await this.grants.find(server, credentialOwner(server.definition, caller.userId));
    const { tokens, scopes = [] } = row ? this.grants.open(server, row) : {};
    const shown = (text: string) =>
      hasRole(caller, 'admin') && !server.connector
        ? text
        : withoutEndpointSecrets(text, server.definition.endpoint);
    return {
      connected: tokens !== undefined && (tokens.refresh !== undefined || isUsable(tokens.access)),
      connectedBy: row?.connectedBy ?? null,
      connectedAt: row?.connectedAt.toISOString() ?? null,
      issuer: row ? shown(row.issuer) : null,
      scopes: scopes.map(shown),
      missingScopes: addedScopes(scopes, row?.demandedScopes ?? []).map(shown),
      redirectUri: this.settings.oauthCallbackBaseUri ? this.addresses.callback(name) : null,
    };
  }

  /** The client ID metadata document. It is public, so it is the same whether or not a server exists. */
  async clientMetadata(name: string): Promise<object> {
    if (!isServerName(name)) throw noSuch('server', name);
    return {
      client_id: this.addresses.clientMetadata(name),
      ...(await this.clients.describe(name)),
    };
  }

  /** A caller that is confined to a toolset still has to sign in to a per-user server. */
  private async visible(
    caller: McpCaller,
    name: string,
    { personal }: McpOAuthTarget,
  ): Promise<Server> {
    const { tenantId, userId } = caller;
    const server = await (personal
      ? this.servers.findByKey({ tenantId, userId, name })
      : this.servers.findFor(caller, name));
    if (!server || !isPerUser(server.definition)) requireWholeView(caller);
    return requireServer(name, server);
  }

  private async manageable(
    caller: McpCaller,
    name: string,
    target: McpOAuthTarget,
  ): Promise<Server> {
    requireRole(caller, 'agent');
    const server = await this.visible(caller, name, target);
    if (!isPerUser(server.definition) && !isPersonal(server)) requireRole(caller, 'admin');
    return server;
  }

  private requireSignIn(server: Server): void {
    const { name, definition } = server;
    if (!takesSignIn(definition)) {
      throw new McpCatalogError(
        'oauth_not_configured',
        `"${name}" takes no sign-in, which needs oauthEnabled and the mode AuthorizationCode.`,
      );
    }
    this.addresses.requireBase();
    if (definition.enabled && !switchedOffByHost(server, this.settings)) return;
    throw new McpCatalogError('server_disabled', `"${name}" is disabled. Enable it first.`);
  }
}
