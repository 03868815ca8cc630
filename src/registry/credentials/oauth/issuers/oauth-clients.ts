import { Injectable } from '@nestjs/common';
import { DAY, SECOND } from '../../../../core/common/duration';
import { McpCatalogError, messageOf, misconfigured } from '../../../../core/common/errors';
import { excerpt } from '../../../../core/common/text';
import {
  hostOf,
  isLocalName,
  isPublic,
  parseAddress,
} from '../../../../core/outbound/address-rules';
import type { Server } from '../../../servers/server.entity';
import { GrantWriter } from '../grants/grant-writer';
import { OAuthAddresses } from '../oauth-addresses';
import { type Authority, type OAuthClient, forSdk } from './authority';
import { AuthorityDiscovery, type Discovered } from './authority-discovery';
import { ClientRepository, type Registration } from './client.repository';
import { OAuthHttp, shown } from './oauth-http';
import { addedScopes, scopesOf } from './scopes';
import { loadSdk } from './sdk';

/** A public client comes first, since it leaves no secret to keep or to expire. */
const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post'];

/** Decides who we are to a server's issuer, and keeps each client to the issuer that knows it. */
@Injectable()
export class OAuthClients {
  constructor(
    private readonly repository: ClientRepository,
    private readonly discovery: AuthorityDiscovery,
    private readonly writer: GrantWriter,
    private readonly addresses: OAuthAddresses,
    private readonly http: OAuthHttp,
  ) {}

  /** Discovers the issuer. If that has changed, it removes the grants of the earlier one. */
  async discover(server: Server): Promise<Discovered> {
    const known = await this.repository.issuer(server);
    const discovered = await this.discovery.discover(server, known);
    const { issuer } = discovered.authority;
    if (issuer === known) return discovered;

    if (known) await this.writer.discard(server, { issuer: known }, 'issuer_changed');
    // Otherwise a server could have the configured secret sent wherever it likes.
    if (known && server.definition.oauthClientId) {
      throw misconfigured(
        `The server now names the issuer ${shown(issuer)}, but its OAuth client belongs to ` +
          `${shown(known)}. Change oauthClientId, or disconnect everyone to accept the move.`,
      );
    }
    await this.writer.ifUnchanged(server, (tx) => this.repository.setIssuer(tx, server, issuer));
    return discovered;
  }

  /** The configured client, else our metadata document, else a dynamic registration. */
  async choose(server: Server, authority: Authority, scopes: string[]): Promise<OAuthClient> {
    const { name, definition } = server;
    if (definition.oauthClientId) return { client_id: definition.oauthClientId };
    const document = this.addresses.clientMetadata(name);
    if (authority.client_id_metadata_document_supported && isFetchable(new URL(document))) {
      return { client_id: document };
    }

    const stored = await this.repository.registration(server, authority.issuer);
    const fits =
      stored?.redirectUri === this.addresses.callback(name) &&
      addedScopes(stored.scopes, scopes).length === 0 &&
      (stored.expiresAt ?? Infinity) > Date.now() + DAY;
    if (fits) return stored.client;
    const registration = await this.register(name, authority, scopesOf(scopes, stored?.scopes));
    await this.repository.setRegistration(server, authority.issuer, registration);
    return registration.client;
  }

  /** After an issuer has stopped recognising a registered client, the next sign-in registers another. */
  async forget(server: Server, { issuer }: Authority, client: OAuthClient): Promise<void> {
    const stored = await this.repository.registration(server, issuer);
    if (stored?.client.client_id !== client.client_id) return;
    await this.repository.setRegistration(server, issuer, undefined);
  }

  /** How we describe ourselves, in the metadata document and in a registration. */
  async describe(name: string) {
    const redirectUrl = this.addresses.callback(name);
    const clientMetadata = {
      client_name: `MCP catalog at ${new URL(redirectUrl).host}`,
      redirect_uris: [redirectUrl],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
    return (await loadSdk()).resolveClientMetadata({ redirectUrl, clientMetadata });
  }

  private async register(name: string, authority: Authority, scopes: string[]) {
    const redirectUri = this.addresses.callback(name);
    const supported = authority.token_endpoint_auth_methods_supported;
    const method = AUTH_METHODS.find((one) => supported?.includes(one)) ?? 'client_secret_basic';
    const { registerClient } = await loadSdk();
    const registered = await registerClient(authority.issuer, {
      metadata: forSdk(authority),
      clientMetadata: { ...(await this.describe(name)), token_endpoint_auth_method: method },
      scope: scopes.join(' ') || undefined,
      fetchFn: this.http.fetchForSdk,
    }).catch((error: unknown) => {
      if (error instanceof McpCatalogError) throw error;
      throw misconfigured(
        `${shown(authority.issuer)} would not register a client (${excerpt(messageOf(error))}). ` +
          `Register one there with the redirect URI ${redirectUri}, and set oauthClientId.`,
      );
    });
    const { client_id, client_secret, token_endpoint_auth_method = method } = registered;
    const client = { client_id, client_secret, token_endpoint_auth_method };
    const expiresAt = (registered.client_secret_expires_at ?? 0) * SECOND || undefined;
    return { client, redirectUri, scopes, expiresAt } satisfies Registration;
  }
}

/** Whether an issuer elsewhere on the internet could read a document at this address. */
function isFetchable(url: URL): boolean {
  const address = parseAddress(hostOf(url));
  return url.protocol === 'https:' && (address ? isPublic(address) : !isLocalName(hostOf(url)));
}
