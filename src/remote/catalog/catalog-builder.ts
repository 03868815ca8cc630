import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { type CredentialOwner, TENANT_OWNER } from '../../core/common/credential-owner';
import { REMOTE_SERVERS_OFF, Settings } from '../../core/options/settings';
import { withoutEndpointSecrets } from '../../registry/servers/endpoint-masks';
import {
  type McpServerStatus,
  credentialOwner,
  emptyStatus,
  isPerUser,
} from '../../registry/servers/server-definition';
import type { Server } from '../../registry/servers/server.entity';
import type { CatalogServer } from './catalog-tool';
import { CodeTools } from './code-tools';
import type { Listing } from './listing.entity';
import { ListingRepository } from './listing.repository';
import { type MaskedTool, toolMasker } from './masked-tools';
import { READ_RESOURCE } from './read-resource-tool';
import type { ListedTool } from './tool-checks';
import { type ToolList, ToolListRepository } from './tool-list.repository';
import { toolNamer } from './tool-names';
import { selectTools } from './tool-selection';

/** A tenant's rows, from which any of its users' catalogs can be built without another query. */
export interface CatalogRows {
  servers: Server[];
  /** By owner, then by server id. */
  listings: Map<string, Map<string, Listing>>;
  lists: Map<string | null, ToolList>;
}

/** Turns stored rows into what a user sees of each server: its status and its named tools. */
@Injectable()
export class CatalogBuilder {
  constructor(
    private readonly listings: ListingRepository,
    private readonly toolLists: ToolListRepository,
    private readonly codeTools: CodeTools,
    private readonly settings: Settings,
  ) {}

  /**
   * Reads statuses from the database and not from a cached catalog, so that `lastListedAt` is
   * current.
   */
  async statusesOf({ tenantId, userId }: McpCaller, servers: Server[]) {
    const rows = await this.readRows(tenantId, servers, [TENANT_OWNER.id, userId]);
    return (server: Server) =>
      this.build(rows, server, credentialOwner(server.definition, userId)).status;
  }

  async readRows(tenantId: string, servers: Server[], owners?: string[]): Promise<CatalogRows> {
    const serverIds = servers.map((server) => server.id);
    const found = await this.listings.find(tenantId, { serverIds, owners });
    const lists = await this.toolLists.load([
      ...found.map((listing) => (listing.serving ? listing.listHash : null)),
      ...servers.map((server) => server.pinnedListHash),
    ]);
    const listings: CatalogRows['listings'] = new Map();
    for (const listing of found) {
      const ofOwner = listings.get(listing.owner) ?? new Map<string, Listing>();
      listings.set(listing.owner, ofOwner.set(listing.serverId, listing));
    }
    return { servers, listings, lists };
  }

  build({ listings, lists }: CatalogRows, server: Server, owner: CredentialOwner): CatalogServer {
    const row = listings.get(owner.id)?.get(server.id);
    const isOn = this.settings.enabled && server.definition.enabled;
    const listing = isOn && row?.connectionId === server.connectionId ? row : undefined;
    const entry: CatalogServer = {
      server,
      owner,
      dialect: listing?.profile?.dialect ?? null,
      status: listing ? statusOf(listing, server) : this.statusWithoutListing(server),
      capabilities: (listing?.serving && listing.profile?.capabilities) || {},
      tools: [],
      held: [],
    };
    if (listing?.serving) {
      const listed = lists.get(listing.listHash)?.tools ?? [];
      this.addTools(entry, listed, lists.get(server.pinnedListHash)?.tools ?? []);
    }
    return entry;
  }

  private addTools(
    entry: CatalogServer,
    listed: readonly ListedTool[],
    pinned: readonly ListedTool[],
  ) {
    const { server, status, tools, held } = entry;
    const { pinTools, requiresApproval } = server.definition;
    const { maxToolsPerServer } = this.settings;
    const originals = listed.map((tool) => tool.definition.name);
    const nameOf = toolNamer(server.name, originals);

    const add = ({ definition, version, maskedHash }: MaskedTool, kind: 'remote' | 'resource') => {
      const name = nameOf(definition.name);
      if (this.codeTools.byName.has(name)) {
        status.warnings.push(`The tool ${name} is hidden by a code tool of the same name.`);
      } else {
        tools.push({
          kind,
          name,
          definition,
          version,
          maskedHash,
          requiresApproval,
          source: entry,
        });
      }
    };

    const { selected, warnings, admits } = selectTools(server, listed, maxToolsPerServer);
    const accepted = new Set(pinned.map((tool) => tool.version));
    for (const tool of selected.map(toolMasker(server))) {
      if (pinTools && !accepted.has(tool.version)) held.push(tool);
      else add(tool, 'remote');
    }
    status.toolCount = tools.length;
    status.warnings.push(...warnings);
    if (held.length > 0) {
      status.warnings.push(
        `New or changed tools that wait for an admin to accept them: ${held.length}.`,
      );
    }

    const reader = READ_RESOURCE.definition.name;
    if (entry.capabilities.resources && !originals.includes(reader) && admits(reader)) {
      add(READ_RESOURCE, 'resource');
    }
  }

  private statusWithoutListing({ name, definition }: Server): McpServerStatus {
    if (!this.settings.enabled) return emptyStatus('disabled', REMOTE_SERVERS_OFF);
    if (!definition.enabled) return emptyStatus('disabled');
    if (!isPerUser(definition)) return emptyStatus('pending');
    const error = `Connect your own account first, in the console or with POST mcp-servers/${name}/oauth/start.`;
    return emptyStatus('needs_authorization', error);
  }
}

function statusOf(listing: Listing, { definition }: Server): McpServerStatus {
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
