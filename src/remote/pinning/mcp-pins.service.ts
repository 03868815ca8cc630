import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { requireServer } from '../../registry/servers/server-access';
import { Server } from '../../registry/servers/server.entity';
import { HeldTools } from './held-tools';
import { AcceptToolsDto, McpHeldTool } from './pins.dto';

/** Shows the tools that `pinTools` holds back, and accepts them. */
@Injectable()
export class McpPinsService {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly held: HeldTools,
  ) {}

  /** The new and changed tools that `pinTools` holds back on this server, for any user. */
  async listHeld(caller: McpCaller, name: string): Promise<McpHeldTool[]> {
    return this.held.list(await this.find(caller, name));
  }

  /** Lets these exact versions into the catalog, all or none. Returns what is still held. */
  async accept(caller: McpCaller, name: string, input: AcceptToolsDto): Promise<McpHeldTool[]> {
    return this.held.accept(caller, await this.find(caller, name), input);
  }

  private async find(caller: McpCaller, name: string): Promise<Server> {
    requireRole(caller, 'admin');
    return requireServer(name, await this.directory.find(caller.tenantId, name));
  }
}
