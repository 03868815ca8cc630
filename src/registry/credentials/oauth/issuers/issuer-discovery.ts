import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { McpCatalogError, misconfigured } from '../../../../core/common/errors';
import { withoutSlash } from '../../../../core/common/text';
import type { McpServerDefinition } from '../../../servers/server-definition';
import { IssuerMetadata, isSameIssuer } from './authority';
import { OAuthHttp, jsonOf, obstacleOf, shown } from './oauth-http';
import { quirksOf } from './provider-quirks';
import { loadSdk } from './sdk';

const OffersOfflineAccess = z.object({
  scopes_supported: z.array(z.string()).refine((scopes) => scopes.includes('offline_access')),
});

const BY_HAND = 'set oauthIssuer, oauthAuthorizationEndpoint and oauthTokenEndpoint';

export interface DescribedIssuer {
  metadata: IssuerMetadata;
  offersOfflineAccess: boolean;
}

/** Finds an issuer's endpoints, in its metadata and in the fields that an admin has set in place of that. */
@Injectable()
export class IssuerDiscovery {
  constructor(private readonly http: OAuthHttp) {}

  /**
   * `named` is the issuer that the server points to. `obstacle` says what kept us from reading the
   * server's own metadata, if anything did.
   */
  async describe(
    definition: McpServerDefinition,
    named: string,
    obstacle?: string,
  ): Promise<DescribedIssuer> {
    const { oauthIssuer, oauthAuthorizationEndpoint, oauthTokenEndpoint } = definition;
    const found = oauthTokenEndpoint
      ? await this.ofTokenEndpoint(oauthTokenEndpoint, oauthIssuer, named)
      : await this.published(oauthIssuer ?? named, named, obstacle);
    const { metadata } = found;
    if (oauthAuthorizationEndpoint) {
      metadata.authorization_endpoint = oauthAuthorizationEndpoint;
      metadata.code_challenge_methods_supported ??= ['S256'];
    }
    return found;
  }

  /**
   * A sign-in's answer is accepted if it comes from the issuer, and its code then goes to the token
   * endpoint. So the two must belong together, or the code could be sent to a stranger.
   */
  private async ofTokenEndpoint(
    endpoint: string,
    trusted: string | null,
    named: string,
  ): Promise<DescribedIssuer> {
    const issuer = trusted ?? (isSameOrigin(named, endpoint) ? named : new URL(endpoint).origin);
    const isIssuers = isSameOrigin(issuer, endpoint);
    const found = await this.published(issuer, named).catch((error: unknown) => {
      if (!(error instanceof McpCatalogError)) throw error;
      if (!isIssuers && error.code === 'server_unreachable') throw error;
      return { metadata: { issuer, token_endpoint: issuer }, offersOfflineAccess: false };
    });
    if (isIssuers || isSameOrigin(found.metadata.token_endpoint, endpoint))
      return withTokenEndpoint(found, endpoint);
    throw misconfigured(
      `oauthTokenEndpoint is neither at the origin of ${shown(issuer)} nor at one that its ` +
        'metadata names. Correct it, or leave oauthIssuer out.',
    );
  }

  /** The metadata of `issuer`. Some providers publish the right one only where the server points. */
  private async published(issuer: string, named: string, obstacle?: string) {
    if (!isSameIssuer(issuer, named)) {
      const found = await this.read(named).catch(() => undefined);
      // Anyone can claim to be the issuer, so this counts only if secrets would go to the issuer itself.
      if (
        found &&
        isSameIssuer(found.metadata.issuer, issuer) &&
        isSameOrigin(found.metadata.token_endpoint, issuer)
      ) {
        return withTokenEndpoint(found, found.metadata.token_endpoint);
      }
    }
    const found = await this.read(issuer, obstacle);
    if (isSameIssuer(found.metadata.issuer, issuer)) return found;
    throw misconfigured(
      `The OAuth metadata of ${shown(issuer)} names another issuer, ` +
        `${shown(found.metadata.issuer)}, so it is not trusted. If you trust that one, make it ` +
        'oauthIssuer. Or set oauthAuthorizationEndpoint and oauthTokenEndpoint.',
    );
  }

  private async read(issuer: string, obstacle?: string): Promise<DescribedIssuer> {
    const { buildDiscoveryUrls } = await loadSdk();
    for (const { url } of buildDiscoveryUrls(this.http.requireSecure(issuer))) {
      const response = await this.http.fetch(url, { headers: { accept: 'application/json' } });
      // Some hosts answer 403 for whatever they do not have, so the other addresses are still tried.
      obstacle ??= obstacleOf(url, response);
      const document = response.ok ? await jsonOf(response) : undefined;
      const { data: metadata } = IssuerMetadata.safeParse(document);
      if (!metadata) continue;
      const { issuerAliases, unlistedPkce } = quirksOf(issuer);
      if (issuerAliases) metadata.issuer = withoutSlash(issuer);
      if (unlistedPkce) metadata.code_challenge_methods_supported ??= ['S256'];
      return { metadata, offersOfflineAccess: OffersOfflineAccess.safeParse(document).success };
    }
    throw misconfigured(
      obstacle
        ? `${obstacle} If that cannot be changed, ${BY_HAND}.`
        : `${shown(issuer)} publishes no OAuth metadata. If the server takes OAuth, ${BY_HAND}. ` +
            'If it takes an API key, turn oauthEnabled off and use headerConfigurationKeys.',
    );
  }
}

/** A revocation carries the client's secret and a token too, so it may go to no other origin. */
function withTokenEndpoint(found: DescribedIssuer, token_endpoint: string): DescribedIssuer {
  const metadata = { ...found.metadata, token_endpoint };
  if (!isSameOrigin(metadata.revocation_endpoint ?? '', token_endpoint))
    delete metadata.revocation_endpoint;
  return { ...found, metadata };
}

function isSameOrigin(a: string, b: string): boolean {
  return URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;
}
