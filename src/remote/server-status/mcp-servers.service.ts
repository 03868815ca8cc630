import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpWriteOptions } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { Secrets } from '../../registry/credentials/configuration/secrets';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { presentServer } from '../../registry/servers/present-server';
import { configurationKeysOf } from '../../registry/servers/rules/configuration-key-rules';
import { variableFor } from '../../registry/servers/rules/key-space';
import { requireServer, requireWholeView } from '../../registry/servers/server-access';
import type {
  McpSecretStatus,
  McpServer,
  McpServerInput,
} from '../../registry/servers/server-definition';
import { ServerDefinitions } from '../../registry/servers/server-definitions';
import type { Server } from '../../registry/servers/server.entity';
import { CatalogBuilder } from '../catalog/catalog-builder';

/** A tenant's servers: each one's definition, with the status that discovery has found. */
@Injectable()
export class McpServersService {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly definitions: ServerDefinitions,
    private readonly catalog: CatalogBuilder,
    private readonly secrets: Secrets,
  ) {}

  /** The tenant's servers, by name. */
  async list(caller: McpCaller): Promise<McpServer[]> {
    requireWholeView(caller);
    const servers = await this.repository.list(caller.tenantId);
    const statusOf = await this.catalog.statusesOf(caller, servers);
    return servers.map((server) => presentServer(caller, server, statusOf(server)));
  }

  /** One server with its status. Throws `not_found` if the tenant has none of this name. */
  async get(caller: McpCaller, name: string): Promise<McpServer> {
    requireWholeView(caller);
    return this.withStatus(
      caller,
      requireServer(name, await this.repository.find(caller.tenantId, name)),
    );
  }

  /** Creates or replaces a server. Its tools are discovered in the background. */
  async save(
    caller: McpCaller,
    name: string,
    definition: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    return this.withStatus(caller, await this.definitions.save(caller, name, definition, options));
  }

  /** Changes only the fields given. A map is replaced as a whole. */
  async update(
    caller: McpCaller,
    name: string,
    fields: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    return this.withStatus(caller, await this.definitions.update(caller, name, fields, options));
  }

  /** Deletes a server, with its tools and OAuth grants. */
  remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    return this.definitions.remove(caller, name, options);
  }

  /** Which of the server's configuration keys have a value on this replica. */
  async checkSecrets(caller: McpCaller, name: string): Promise<McpSecretStatus[]> {
    requireRole(caller, 'admin');
    const { definition } = requireServer(name, await this.repository.find(caller.tenantId, name));
    return Promise.all(
      configurationKeysOf(definition).map(async ({ field, key }) => {
        const resolved = await this.secrets.read(caller.tenantId, key).then(Boolean, () => false);
        return { field, key, variable: variableFor(key), resolved };
      }),
    );
  }

  private async withStatus(caller: McpCaller, server: Server): Promise<McpServer> {
    const statusOf = await this.catalog.statusesOf(caller, [server]);
    return presentServer(caller, server, statusOf(server));
  }
}
