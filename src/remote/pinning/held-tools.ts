import { Injectable } from '@nestjs/common';
import AsyncLock from 'async-lock';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { McpCatalogError } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { ChangeFeed } from '../../core/events/change-feed';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { requireServer } from '../../registry/servers/server-access';
import { Server } from '../../registry/servers/server.entity';
import { type PinState, acceptedWith, heldTools } from './pin-state';
import { PinStore } from './pin-store';
import { AcceptToolsDto, type McpHeldTool } from './pins.dto';

/** Shows the tools that `pinTools` holds back on a server, and accepts them. It checks no role. */
@Injectable()
export class HeldTools {
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    private readonly servers: McpServerRepository,
    private readonly directory: ServerDirectory,
    private readonly store: PinStore,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly memory: MemoryBudget,
  ) {}

  async list(server: Server): Promise<McpHeldTool[]> {
    if (!server.definition.pinTools) return [];
    // One at a time, since each answer has its own copy of every held definition.
    return this.locks.acquire(server.tenantId, async () =>
      this.heldTools(server, await this.store.read(server)),
    );
  }

  /** Returns what is still held. */
  async accept(caller: McpCaller, found: Server, input: AcceptToolsDto): Promise<McpHeldTool[]> {
    const { name } = found;
    const { tenantId, userId } = caller;
    const { versions } = parseDto(AcceptToolsDto, input);
    await this.directory.stored(found);
    return this.servers.inTurn(tenantId, async (tx) => {
      const row = await this.servers.findByKey(found, tx);
      const server = requireServer(name, row?.id === found.id ? row : undefined);
      if (!server.definition.pinTools) {
        throw new McpCatalogError('conflict', 'This server holds no tools back: pinTools is off.');
      }
      const state = await this.store.read(server, tx);
      if (!versions.every((version) => state.served.has(version))) {
        throw new McpCatalogError(
          'conflict',
          'The server no longer lists one of these versions, so none was accepted. Read the held tools again.',
        );
      }
      const wanted = new Set(versions);
      const held = await this.heldTools(server, state);
      const chosen = held.filter((tool) => wanted.has(tool.version));
      if (chosen.length === 0) return held;

      const accepted = acceptedWith(state, new Set(chosen.map((tool) => tool.version)));
      await this.store.write(tx, server, accepted);
      const entry = { tenantId, userId, action: 'tool.accepted', target: name };
      await this.audit.record(
        tx,
        ...chosen.map(({ originalName: tool, isInstructions, version, diff }) =>
          isInstructions
            ? { ...entry, action: 'tool.instructions.accepted', details: { version, diff } }
            : { ...entry, details: { tool, version, diff } },
        ),
      );
      await this.feed.publish(tx, [
        'tools.changed',
        { tenantId, serverId: server.id, server: name, owner: TENANT_OWNER.id },
      ]);
      return this.heldTools(server, { ...state, accepted });
    });
  }

  private heldTools(server: Server, state: PinState): Promise<McpHeldTool[]> {
    return heldTools(server, state, Turns.of(this.memory, server.tenantId, state.size));
  }
}
