import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import type { Transaction } from '../../core/database/database';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { ServerHooks } from '../../registry/servers/server-hooks';
import type { Server } from '../../registry/servers/server.entity';
import { catalogLimit, mebibytes } from '../catalog/catalog-limit';
import { isCurrent } from '../catalog/listing.entity';
import { ListingRepository } from '../catalog/listing.repository';
import { type ListedTool, toolSize } from '../catalog/tool-checks';
import { type ListSize, toolList } from '../catalog/tool-list';
import { ToolListRepository } from '../catalog/tool-list.repository';
import { ToolLists } from '../catalog/tool-lists';
import { toolNamer } from '../catalog/tool-names';
import { selectTools } from '../catalog/tool-selection';
import { type PinState, acceptedWith } from './pin-state';

/** Reads and writes a server's accepted tools, and keeps them in step with its `pinTools`. */
@Injectable()
export class PinStore {
  constructor(
    private readonly servers: McpServerRepository,
    private readonly listings: ListingRepository,
    private readonly storedLists: ToolListRepository,
    private readonly toolLists: ToolLists,
    private readonly memory: MemoryBudget,
    private readonly settings: Settings,
    hooks: ServerHooks,
  ) {
    hooks.onWrite('pins', async (tx, before, after) => {
      if (!after || before.definition.pinTools === after.definition.pinTools) return;
      await this.write(tx, after, await this.acceptedOnSwitch(tx, before, after));
    });
  }

  /**
   * Loads only the lists that have a tool which is not accepted, one at a time. It keeps such tools
   * while they and the accepted ones fit in a catalog.
   */
  async read(server: Server, tx?: Transaction): Promise<PinState> {
    const { tenantId, pinnedListHash } = server;
    const reader = { tenantId, tx };
    const listings = await this.listings.find(tenantId, { servers: [server] }, tx);
    const hashes = new Set(listings.map((listing) => listing.listHash));
    const serving = listings.filter((it) => it.serving && isCurrent(it, server));
    const servedHashes = new Set(serving.map((listing) => listing.listHash));
    const sizes = await this.toolLists.sizes(reader, [pinnedListHash, ...hashes]);
    const limit = catalogLimit(this.memory);
    const load = async (list?: ListSize) =>
      (list && (await this.toolLists.load(reader, [list])).get(list.hash)) ?? [];

    const pinned = sizes.get(pinnedListHash);
    this.requireRoom(pinned?.size ?? 0);
    const accepted = await load(pinned);
    const acceptedVersions = new Set(accepted.map((tool) => tool.version));
    const state: PinState = {
      accepted,
      held: new Map(),
      served: new Set(),
      listed: new Set(),
      size: 0,
    };
    for (const list of [...hashes].flatMap((hash) => sizes.get(hash) ?? [])) {
      const outline = (await this.toolLists.outlines(reader, [list])).get(list.hash) ?? [];
      for (const { version } of outline)
        if (acceptedVersions.has(version)) state.listed.add(version);
      if (!servedHashes.has(list.hash)) continue;

      const fresh = new Set<string>();
      for (const { version } of selectTools(server, outline, this.settings.maxToolsPerServer)
        .tracked) {
        if (acceptedVersions.has(version)) state.served.add(version);
        else if (!state.held.has(version)) fresh.add(version);
      }
      if (fresh.size === 0 || list.size > limit || state.size >= limit) continue;
      const nameOf = toolNamer(
        server.name,
        outline.map((tool) => tool.definition.name),
      );
      const layouts = new Set<string>();
      await Turns.of(this.memory, tenantId, list.size).each(await load(list), (tool) => {
        if (!fresh.has(tool.version) || state.size >= limit) return;
        state.size += toolSize(tool.definition, layouts);
        state.held.set(tool.version, { ...tool, name: nameOf(tool.definition.name) });
        state.served.add(tool.version);
      });
    }
    return state;
  }

  /**
   * Stores the accepted tools. It also updates `server`, because the answer to a save is built from
   * it.
   */
  async write(tx: Transaction, server: Server, accepted: ListedTool[]): Promise<void> {
    const layouts = new Set<string>();
    const size = accepted.reduce((sum, tool) => sum + toolSize(tool.definition, layouts), 0);
    this.requireRoom(size);
    const list = accepted.length > 0 ? toolList(accepted, size) : undefined;
    if (list) await this.storedLists.store([await this.toolLists.rowOf(server.tenantId, list)], tx);
    server.pinnedListHash = list?.hash ?? null;
    await this.servers.update(tx, server);
  }

  private requireRoom(size: number): void {
    const limit = catalogLimit(this.memory);
    if (size <= limit) return;
    throw new McpCatalogError(
      'conflict',
      `This server's accepted tools need ${mebibytes(size)} of memory, and a tenant's catalog is limited to ${mebibytes(limit)} (a share of maxMemoryBytes). Raise that, or switch pinTools off and pin fewer tools.`,
    );
  }

  /** Switching pinning on accepts what is being served, unless the same save drops those tools. */
  private async acceptedOnSwitch(tx: Transaction, before: Server, after: Server) {
    if (!after.definition.pinTools || after.connectionId !== before.connectionId) return [];
    // When the host pins a shared connector, its tools are held from the deploy on. The tenant's row
    // follows only later, and must not accept whatever is listed by then.
    if (after.connector?.sharedId && after.connector.revision !== before.connector?.revision)
      return [];
    const state = await this.read(before, tx);
    return acceptedWith(state, new Set(state.held.keys()));
  }
}
