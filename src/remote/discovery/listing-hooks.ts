import { Injectable } from '@nestjs/common';
import { isPerUser } from '../../registry/servers/server-definition';
import { ServerHooks } from '../../registry/servers/server-hooks';
import { LeaseRepository } from './lease.repository';

/**
 * Resets a server's listings in the transaction that changes how it is reached, or who is signed
 * in.
 */
@Injectable()
export class ListingHooks {
  constructor(leases: LeaseRepository, hooks: ServerHooks) {
    hooks.onCreate((tx, servers) => leases.startServers(tx, servers));
    hooks.onWrite('listings', async (tx, before, after) => {
      if (after && after.connectionId !== before.connectionId)
        await leases.restartServer(tx, after);
    });
    hooks.onGrant((tx, server, owner, connected) =>
      connected || !isPerUser(server.definition)
        ? leases.restart(tx, server, [owner], connected ? 'pending' : 'needs_authorization')
        : leases.remove(tx, server, owner),
    );
  }
}
