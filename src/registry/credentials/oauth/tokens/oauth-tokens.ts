import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../../../core/common/collections';
import type { CredentialOwner } from '../../../../core/common/credential-owner';
import type { Server } from '../../../servers/server.entity';
import { rethrowMasked } from '../masked-errors';
import { type Authorizer, RenewingAuthorizer, type TokenSource } from './authorizer';
import { MachineTokens } from './machine-tokens';
import { SignedInTokens } from './signed-in-tokens';

const MAX_CACHED_MACHINE_TOKENS = 10_000;

/** Gives each connection its access to a server that has `oauthEnabled`. */
@Injectable()
export class OAuthTokens {
  /**
   * Client-credentials tokens by connection id, so that reconnecting to a failing server needs no
   * new token.
   */
  private readonly machines = new LRUCache<string, Authorizer>({ max: MAX_CACHED_MACHINE_TOKENS });

  constructor(
    private readonly signedIn: SignedInTokens,
    private readonly machine: MachineTokens,
  ) {}

  /** The result keeps a token in memory, so whoever holds it must drop it on `grant.changed`. */
  authorizer(server: Server, owner: CredentialOwner): Authorizer {
    if (server.definition.oauthAuthorizationMode === 'AuthorizationCode') {
      return authorizerOf(server, this.signedIn.source(server, owner));
    }
    const create = () => authorizerOf(server, this.machine.source(server));
    return entryOf(this.machines, server.connectionId, create);
  }

  /** A hash of the client's secret or key, for a server whose tokens are issued on that alone. */
  credentialHash(server: Server): Promise<string | undefined> {
    return this.machine.credentialHash(server);
  }
}

function authorizerOf(server: Server, source: TokenSource): Authorizer {
  const masked = rethrowMasked(server);
  return new RenewingAuthorizer({
    next: (refusal) => source.next(refusal).catch(masked),
    widen: (scopes) => source.widen(scopes).catch(masked),
  });
}
