import { Injectable } from '@nestjs/common';
import type { Sql, Transaction } from '../../core/database/database';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { ServerHooks } from '../../registry/servers/server-hooks';
import type { Server } from '../../registry/servers/server.entity';
import { ListingRepository } from '../catalog/listing.repository';
import type { ListedTool } from '../catalog/tool-checks';
import { ToolListRepository, toolList } from '../catalog/tool-list.repository';
import { toolNamer } from '../catalog/tool-names';
import { selectTools } from '../catalog/tool-selection';
import { type PinState, acceptedWith } from './pin-state';

/** Reads and writes a server's accepted tools, and keeps them in step with its `pinTools`. */
@Injectable()
export class PinStore {
  constructor(
    private readonly servers: McpServerRepository,
    private readonly listings: ListingRepository,
    private readonly toolLists: ToolListRepository,
    private readonly settings: Settings,
    hooks: ServerHooks,
  ) {
    hooks.onWrite('pins', async (tx, before, after) => {
      if (!before || !after || before.definition.pinTools === after.definition.pinTools) return;
      await this.write(tx, after, await this.acceptedOnSwitch(tx, before, after));
    });
  }

  async read(server: Server, sql?: Sql): Promise<PinState> {
    const { id, tenantId, connectionId, pinnedListHash } = server;
    const listings = await this.listings.find(tenantId, { serverIds: [id] }, sql);
    const hashes = listings.map((listing) => listing.listHash);
    const lists = await this.toolLists.load([pinnedListHash, ...hashes], sql);
    const toolsOf = (hash: string | null) => lists.get(hash)?.tools ?? [];

    const served = listings.filter((it) => it.serving && it.connectionId === connectionId);
    const offered: PinState['offered'] = new Map();
    for (const tools of new Set(served.map((listing) => toolsOf(listing.listHash)))) {
      const originals = tools.map((tool) => tool.definition.name);
      const nameOf = toolNamer(server.name, originals);
      for (const tool of selectTools(server, tools, this.settings.maxToolsPerServer).selected) {
        offered.set(tool.version, { ...tool, name: nameOf(tool.definition.name) });
      }
    }
    const listed = new Set([...new Set(hashes)].flatMap(toolsOf).map((tool) => tool.version));
    return { accepted: toolsOf(pinnedListHash), offered, listed };
  }

  /**
   * Stores the accepted tools. It also updates `server`, because the answer to a save is built from
   * it.
   */
  async write(tx: Transaction, server: Server, accepted: ListedTool[]): Promise<void> {
    const list = accepted.length > 0 ? toolList(accepted) : undefined;
    if (list) await this.toolLists.store(tx, [list]);
    server.pinnedListHash = list?.hash ?? null;
    await this.servers.update(tx, server);
  }

  /** Switching pinning on accepts what is being served, unless the same save drops those tools. */
  private async acceptedOnSwitch(tx: Transaction, before: Server, after: Server) {
    if (!after.definition.pinTools || after.connectionId !== before.connectionId) return [];
    const state = await this.read(before, tx);
    return acceptedWith(state, new Set(state.offered.keys()));
  }
}
