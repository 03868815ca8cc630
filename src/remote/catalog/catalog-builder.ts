import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { entryOf } from '../../core/common/collections';
import { type CredentialOwner, TENANT_OWNER } from '../../core/common/credential-owner';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { Settings } from '../../core/options/settings';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { switchedOffByHost } from '../../registry/servers/server-access';
import { credentialOwner, isPerUser } from '../../registry/servers/server-definition';
import { type Server, isPersonal, listedAs } from '../../registry/servers/server.entity';
import { type ToolSource, catalogLimit, leftOutWarning, serversPastLimit } from './catalog-limit';
import type { CatalogServer } from './catalog-tool';
import { CodeTools } from './code-tools';
import { statusOfListing, statusWithoutListing } from './listing-status';
import { type Listing, isCurrent } from './listing.entity';
import { ListingRepository } from './listing.repository';
import { type MaskedTool, toolMasker } from './masked-tools';
import { READ_RESOURCE } from './read-resource-tool';
import type { ListedTool } from './tool-checks';
import type { ToolOutline } from './tool-list';
import { ToolListRepository } from './tool-list.repository';
import { ToolLists } from './tool-lists';
import { toolNamer } from './tool-names';
import { selectTools } from './tool-selection';
import type { WeakValues } from './weak-values';

/** A tenant's servers and listings, from which any of its users' catalogs can be planned. */
export interface CatalogRows {
  tenantId: string;
  servers: Server[];
  /** By owner, then by server id. */
  listings: Map<string, Map<string, Listing>>;
}

/** A server in one user's catalog, before any of its tools is loaded. */
export interface ServerPlan {
  entry: CatalogServer;
  /** Missing if it serves no tools, or if they do not fit. */
  source?: ToolSource;
}

/** Turns stored rows into what a user sees of each server: its status and its named tools. */
@Injectable()
export class CatalogBuilder {
  constructor(
    private readonly servers: ServerDirectory,
    private readonly listings: ListingRepository,
    private readonly storedLists: ToolListRepository,
    private readonly toolLists: ToolLists,
    private readonly codeTools: CodeTools,
    private readonly memory: MemoryBudget,
    private readonly settings: Settings,
  ) {}

  /**
   * Reads statuses from the database and not from a cached catalog, so that `lastListedAt` is
   * current. It loads only the outlines of tool lists.
   */
  async statusesOf({ tenantId, userId }: McpCaller, servers: Server[]) {
    const plans = await this.planSome(tenantId, userId, servers);
    const lists = plans.flatMap(({ source }) => (source ? [source.listed, source.pinned] : []));
    const needed = lists.filter((list) => list !== undefined);
    const outlines = await this.toolLists.outlines({ tenantId }, needed);
    const size = needed.reduce((sum, list) => sum + list.outlineSize, 0);
    await Turns.of(this.memory, tenantId, size).each(plans, ({ entry, source }) => {
      if (!source) return;
      const pinned = outlines.get(entry.server.pinnedListHash);
      this.choose(entry, outlines.get(source.listed.hash) ?? [], pinned);
    });
    const statuses = new Map(plans.map(({ entry }) => [entry.server.id, entry.status]));
    return (server: Server) => statuses.get(server.id)!;
  }

  async readRows(tenantId: string, servers: Server[], owners?: string[]): Promise<CatalogRows> {
    const listings: CatalogRows['listings'] = new Map();
    for (const listing of await this.listings.find(tenantId, { servers, owners })) {
      entryOf(listings, listing.owner, () => new Map()).set(listing.serverId, listing);
    }
    return { tenantId, servers, listings };
  }

  /** Decides from stored sizes alone which servers' tools are in this user's catalog. */
  async plan({ tenantId, servers, listings }: CatalogRows, userId: string): Promise<ServerPlan[]> {
    const found = servers.map((server) => {
      const owner =
        userId === TENANT_OWNER.id ? TENANT_OWNER : credentialOwner(server.definition, userId);
      return this.emptyEntry(server, owner, listings.get(owner.id)?.get(listedAs(server).serverId));
    });
    const sizes = await this.toolLists.sizes(
      { tenantId },
      found.flatMap(({ entry, listHash }) =>
        listHash ? [listHash, entry.server.pinnedListHash] : [],
      ),
    );
    const plans = found.map(({ entry, listHash }): ServerPlan => {
      const { server } = entry;
      const listed = sizes.get(listHash);
      return {
        entry,
        source: listed && { server, listed, pinned: sizes.get(server.pinnedListHash) },
      };
    });

    const limit = catalogLimit(this.memory);
    const past = serversPastLimit(
      plans.flatMap(({ source }) => source ?? []),
      limit,
    );
    return plans.map(({ entry, source }) => {
      if (!source || !past.has(entry.server.id)) return { entry, source };
      entry.leftOut = leftOutWarning(source, limit);
      entry.status.warnings.push(entry.leftOut);
      return { entry };
    });
  }

  /** Loads the planned servers' tools. Those that every user sees alike are kept in `shared`. */
  async build(tenantId: string, plans: ServerPlan[], shared: WeakValues<CatalogServer>) {
    const keyOf = ({ server, leftOut }: CatalogServer) => `${server.id} ${leftOut !== undefined}`;
    const built = plans.map(({ entry }) => shared.get(keyOf(entry)));
    const unbuilt = plans.filter((_, index) => !built[index]);
    const listed = unbuilt.flatMap(({ source }) => source?.listed ?? []);
    const pinned = unbuilt.flatMap(({ source }) => source?.pinned ?? []);
    const lists = await this.toolLists.load({ tenantId }, listed);
    const pins = await this.toolLists.outlines({ tenantId }, pinned);

    const turns = Turns.of(
      this.memory,
      tenantId,
      listed.reduce((sum, { size }) => sum + size, 0),
    );
    await turns.each(unbuilt, async ({ entry, source }) => {
      const { server } = entry;
      const tools = source && lists.get(source.listed.hash);
      if (tools) await this.addTools(entry, tools, pins.get(server.pinnedListHash), turns);
      if (!isPerUser(server.definition)) shared.set(keyOf(entry), entry);
    });
    return plans.map(({ entry }, index) => built[index] ?? entry);
  }

  /** Whether a server fits depends on all the others, but they are read only if some may not fit. */
  private async planSome(tenantId: string, userId: string, servers: Server[]) {
    const owners = [TENANT_OWNER.id, userId];
    const plans = await this.plan(await this.readRows(tenantId, servers, owners), userId);
    if (!plans.some(({ source }) => source)) return plans;
    const total = await this.storedLists.totalSize(tenantId, owners);
    if (total <= catalogLimit(this.memory)) return plans;

    const ids = new Set(servers.map(({ id }) => id));
    const others = (await this.servers.list(tenantId)).filter(
      (server) => !ids.has(server.id) && (!isPersonal(server) || server.userId === userId),
    );
    const all = await this.plan(
      await this.readRows(tenantId, [...servers, ...others], owners),
      userId,
    );
    return all.slice(0, servers.length);
  }

  private emptyEntry(server: Server, owner: CredentialOwner, row?: Listing) {
    const isOn = server.definition.enabled && !switchedOffByHost(server, this.settings);
    const listing = isOn && row && isCurrent(row, server) ? row : undefined;
    const entry: CatalogServer = {
      server,
      owner,
      dialect: listing?.profile?.dialect ?? null,
      status: listing
        ? statusOfListing(listing, server)
        : statusWithoutListing(server, this.settings),
      capabilities: (listing?.serving && listing.profile?.capabilities) || {},
      tools: [],
    };
    return { entry, listHash: listing?.serving ? listing.listHash : null };
  }

  private addTools(
    entry: CatalogServer,
    listed: readonly ListedTool[],
    pinned: readonly ToolOutline[] | undefined,
    turns: Turns,
  ): Promise<void> {
    const { requiresApproval } = entry.server.definition;
    const mask = toolMasker(entry.server);
    entry.listed = listed;
    const { chosen, instructions } = this.choose(entry, listed, pinned);
    entry.instructions = instructions && mask(instructions).definition.description;
    return turns.each(chosen, ({ name, tool }) => {
      const kind = tool === READ_RESOURCE ? 'resource' : 'remote';
      const { definition, version, maskedHash }: MaskedTool = kind === 'remote' ? mask(tool) : tool;
      entry.tools.push({
        kind,
        name,
        definition,
        version,
        maskedHash,
        requiresApproval,
        source: entry,
      });
    });
  }

  /**
   * Returns the tools that a server offers, under their catalog names, and its instructions. It
   * also adds the tool count and warnings to the server's status.
   */
  private choose<Tool extends ToolOutline>(
    { server, status, capabilities }: CatalogServer,
    listed: readonly Tool[],
    pinned: readonly ToolOutline[] = [],
  ) {
    const originals = listed.map((tool) => tool.definition.name);
    const nameOf = toolNamer(server.name, originals);
    const chosen: { name: string; tool: Tool | ListedTool }[] = [];
    const add = (tool: Tool | ListedTool) => {
      const name = nameOf(tool.definition.name);
      if (!this.codeTools.byName.has(name)) chosen.push({ name, tool });
      else status.warnings.push(`The tool ${name} is hidden by a code tool of the same name.`);
    };

    const { selected, instructions, warnings, admits } = selectTools(
      server,
      listed,
      this.settings.maxToolsPerServer,
    );
    const accepted = new Set(pinned.map((tool) => tool.version));
    const isServed = (tool: Tool) => !server.definition.pinTools || accepted.has(tool.version);
    const served = selected.filter(isServed);
    served.forEach(add);
    status.toolCount = chosen.length;
    status.warnings.push(...warnings);
    const held = selected.length - served.length;
    const who = isPersonal(server) ? 'you' : 'an admin';
    if (held > 0)
      status.warnings.push(`New or changed tools that wait for ${who} to accept them: ${held}.`);
    const holdsInstructions = instructions && !isServed(instructions);
    if (holdsInstructions)
      status.warnings.push(`Its new or changed instructions wait for ${who} to accept them.`);

    const reader = READ_RESOURCE.definition.name;
    if (capabilities.resources && !originals.includes(reader) && admits(reader)) add(READ_RESOURCE);
    return { chosen, instructions: holdsInstructions ? undefined : instructions };
  }
}
