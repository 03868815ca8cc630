import { Injectable } from '@nestjs/common';
import { McpCatalogError, hasCode, misconfigured } from '../../../../core/common/errors';
import { withoutSlash } from '../../../../core/common/text';
import { OutboundHttp } from '../../../../core/outbound/outbound-http';
import type { McpServerDefinition } from '../../../servers/server-definition';
import type { Server } from '../../../servers/server.entity';
import { ConfiguredCredentials } from '../../configuration/configured-credentials';
import { type Authority, isSameIssuer } from './authority';
import { type Demand, readDemand } from './challenge';
import { IssuerDiscovery } from './issuer-discovery';
import { OAUTH_REQUEST_TIMEOUT, OAuthHttp, obstacleOf, shown } from './oauth-http';
import { scopesOf } from './scopes';
import { loadSdk } from './sdk';

/** What a legacy SSE server, or a gateway in front of it, answers to a POST. */
const NO_SUCH_ROUTE = [403, 404, 405];

export interface Discovered {
  authority: Authority;
  /** The scopes that the first sign-in asks for. */
  scopes: string[];
  offersOfflineAccess: boolean;
}

/** Finds out who issues a server's tokens. */
@Injectable()
export class AuthorityDiscovery {
  constructor(
    private readonly http: OAuthHttp,
    private readonly issuers: IssuerDiscovery,
    private readonly outbound: OutboundHttp,
    private readonly credentials: ConfiguredCredentials,
  ) {}

  /**
   * Finds the server's issuer. If it names several, `known` is used if it is among them, and
   * otherwise the first.
   */
  async discover(server: Server, known = ''): Promise<Discovered> {
    const demand = await this.requestChallenge(server);
    const { published, obstacle } = await this.resourceMetadata(server, demand);
    const { origin, pathname } = new URL(server.definition.endpoint);
    const issuers = published?.authorization_servers ?? [];
    // An older server that publishes no resource metadata is its own issuer. If we already know an
    // issuer, missing metadata does not mean that it has changed, so its grants must stay.
    const { oauthIssuer } = server.definition;
    const issuer =
      issuers.find((one) => isSameIssuer(one, oauthIssuer ?? known)) ??
      issuers[0] ??
      (known && !oauthIssuer ? known : origin);
    const { metadata, offersOfflineAccess } = await this.issuers.describe(
      server.definition,
      issuer,
      obstacle,
    );
    const own = published?.resource ?? origin + (pathname === '/' ? '' : pathname);
    const resource = (server.definition.oauthResource ?? own) || undefined;
    const choices = [server.definition.oauthScopes, demand.scopes, published?.scopes_supported];
    const scopes = choices.map((choice) => scopesOf(choice)).find((list) => list.length > 0) ?? [];
    return { authority: { ...metadata, resource }, scopes, offersOfflineAccess };
  }

  /** True only if the server now names other issuers. A failure to find out proves nothing. */
  async hasLeft(server: Server, issuer: string, demand: Demand): Promise<boolean> {
    if (setsIssuer(server.definition)) return false;
    const found = await this.resourceMetadata(server, demand).catch(() => undefined);
    const issuers = found?.published?.authorization_servers ?? [];
    return issuers.length > 0 && !issuers.some((one) => isSameIssuer(one, issuer));
  }

  /** An MCP request without a token, for the 401 that says where the metadata is. */
  private async requestChallenge(server: Server): Promise<Demand> {
    const { url, headers } = await this.credentials.resolve(server);
    const ask = (init: RequestInit) =>
      this.outbound.fetch(url, {
        ...init,
        headers: {
          ...headers,
          accept: 'application/json, text/event-stream',
          'content-type': 'application/json',
        },
        signal: AbortSignal.timeout(OAUTH_REQUEST_TIMEOUT),
      });
    const body = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'tools/list' });
    let response = await ask({ method: 'POST', body }).catch((error: unknown) => {
      // A server that lists its tools to anyone may have many, and sends no challenge.
      if (hasCode(error, 'response_too_large')) return undefined;
      throw error;
    });
    if (response && NO_SUCH_ROUTE.includes(response.status)) {
      // A stream that is open to anyone never ends, and has no challenge either.
      if (!response.headers.has('www-authenticate'))
        response = await ask({}).catch(() => undefined);
    }
    return readDemand(response?.headers.get('www-authenticate'));
  }

  private async resourceMetadata({ definition }: Server, { resourceMetadataUrl }: Demand) {
    const sdk = await loadSdk();
    let obstacle: string | undefined;
    const published = await sdk
      .discoverOAuthProtectedResourceMetadata(
        definition.endpoint,
        { resourceMetadataUrl },
        async (address, init) => {
          const response = await this.http.fetchForSdk(address, init);
          // Many servers answer 401 at every path, which says nothing unless they pointed us there.
          if (response.status !== 401 || resourceMetadataUrl)
            obstacle ??= obstacleOf(address, response);
          return response;
        },
      )
      .catch((error: unknown) => {
        if (error instanceof McpCatalogError) throw error;
        if (!resourceMetadataUrl || setsIssuer(definition)) return undefined;
        const where = shown(resourceMetadataUrl);
        throw misconfigured(
          `${obstacle ?? `The server points to ${where}, which is not OAuth resource metadata.`} ` +
            'To do without it, set oauthIssuer.',
        );
      });
    if (!published) return { obstacle };
    const { resource } = published;
    // The SDK would not let the resource `/mcp/` cover the endpoint `/mcp`.
    const configuredResource = withoutSlash(resource);
    const request = { requestedResource: definition.endpoint, configuredResource };
    // With `oauthResource`, no token is asked for the resource that the server claims to be.
    if (definition.oauthResource !== null || sdk.checkResourceAllowed(request))
      return { published };
    throw misconfigured(
      `The server's OAuth metadata is for another resource, ${shown(resource)}. If that ` +
        'is the server you mean, make it the endpoint. Otherwise set oauthResource.',
    );
  }
}

/** Whether an admin has said who issues the tokens, which the server then has no say in. */
function setsIssuer({ oauthIssuer, oauthTokenEndpoint }: McpServerDefinition): boolean {
  return oauthIssuer !== null || oauthTokenEndpoint !== null;
}
