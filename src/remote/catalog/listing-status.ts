import { Settings } from '../../core/options/settings';
import { awaitedCredentials } from '../../registry/credentials/missing-credentials';
import { withoutEndpointSecrets } from '../../registry/servers/endpoint-masks';
import { switchedOffByHost } from '../../registry/servers/server-access';
import { McpServerStatus, emptyStatus } from '../../registry/servers/server-definition';
import { Server } from '../../registry/servers/server.entity';
import { Listing } from './listing.entity';

export function statusOfListing(listing: Listing, { definition }: Server): McpServerStatus {
  const { state, listedAt, profile, error, warnings } = listing;
  // Every role reads the status, and a stored text may repeat the endpoint.
  const masked = (text: string) => withoutEndpointSecrets(text, definition.endpoint);
  return {
    state,
    toolCount: 0,
    lastListedAt: listedAt?.toISOString() ?? null,
    protocolVersion: profile?.protocolVersion ?? null,
    error: error && masked(error),
    warnings: warnings.map(masked),
  };
}

export function statusWithoutListing(server: Server, settings: Settings): McpServerStatus {
  const reason = switchedOffByHost(server, settings);
  if (reason) return emptyStatus('disabled', reason);
  if (!server.definition.enabled)
    return emptyStatus('disabled', server.disabledBy && 'An admin has disabled this server.');
  const awaited = awaitedCredentials(server);
  return awaited ? emptyStatus('needs_authorization', awaited) : emptyStatus('pending');
}
