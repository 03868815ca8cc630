import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../../../core/common/collections';
import type { Server } from '../../../servers/server.entity';
import { rethrowMasked } from '../masked-errors';
import { type Authorizer, RenewingAuthorizer, type TokenSource } from './authorizer';
import { MachineTokens } from './machine-tokens';
import { SignedInTokens } from './signed-in-tokens';

const MAX_CACHED_MACHINE_TOKENS = 10_000;

/** Gives each connection its access to a server that has `oauthEnabled`. */
@Injectable()
export class OAuthTokens {
  /** By connection id, so that reconnecting to a failing server costs no new token. */
  private readonly machines = new LRUCache<string, Authorizer>({ max: MAX_CACHED_MACHINE_TOKENS });

  constructor(
    private readonly signedIn: SignedInTokens,
    private readonly machine: MachineTokens,
  ) {}

  /** It holds a token in memory, so its connection must be retired on `grant.changed`. */
  authorizer(server: Server, owner: string): Authorizer {
    if (server.definition.oauthAuthorizationMode === 'AuthorizationCode') {
      return authorizerOf(server, this.signedIn.source(server, owner));
    }
    const create = () => authorizerOf(server, this.machine.source(server));
    return entryOf(this.machines, server.connectionId, create);
  }
}

function authorizerOf(server: Server, source: TokenSource): Authorizer {
  const masked = rethrowMasked(server);
  return new RenewingAuthorizer({
    next: (refusal) => source.next(refusal).catch(masked),
    widen: (scopes) => source.widen(scopes).catch(masked),
  });
}
