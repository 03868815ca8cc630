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
import { requireRole } from '../../core/tenancy/roles';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { requireServer } from '../../registry/servers/server-access';
import { Server } from '../../registry/servers/server.entity';
import { type PinState, acceptedWith, heldTools } from './pin-state';
import { PinStore } from './pin-store';
import { AcceptToolsDto, type McpHeldTool } from './pins.dto';

/** Shows the tools that `pinTools` holds back, and accepts them. */
@Injectable()
export class McpPinsService {
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    private readonly servers: McpServerRepository,
    private readonly store: PinStore,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly memory: MemoryBudget,
  ) {}

  /** The new and changed tools that `pinTools` holds back on this server, for any user. */
  async listHeld(caller: McpCaller, name: string): Promise<McpHeldTool[]> {
    requireRole(caller, 'admin');
    const server = requireServer(name, await this.servers.find(caller.tenantId, name));
    if (!server.definition.pinTools) return [];
    // One at a time, since each answer has its own copy of every held definition.
    return this.locks.acquire(caller.tenantId, async () =>
      this.heldTools(server, await this.store.read(server)),
    );
  }

  /** Lets these exact versions into the catalog, all or none. Returns what is still held. */
  async accept(caller: McpCaller, name: string, input: AcceptToolsDto): Promise<McpHeldTool[]> {
    requireRole(caller, 'admin');
    const { tenantId, userId } = caller;
    const { versions } = parseDto(AcceptToolsDto, input);
    return this.servers.inTurn(tenantId, async (tx) => {
      const server = requireServer(name, await this.servers.find(tenantId, name, tx));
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
        ...chosen.map(({ originalName: tool, version, diff }) => ({
          ...entry,
          details: { tool, version, diff },
        })),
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
