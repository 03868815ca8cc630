import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { McpWriteOptions } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { Secrets } from '../../registry/credentials/configuration/secrets';
import { ServerDefinitions } from '../../registry/editing/server-definitions';
import { isShownTo, requireServer, requireWholeView } from '../../registry/servers/server-access';
import type {
  McpSecretStatus,
  McpServer,
  McpServerInput,
} from '../../registry/servers/server-definition';
import { ServerPresenter } from './server-presenter';

/** A tenant's servers: each one's definition, with the status that discovery has found. */
@Injectable()
export class McpServersService {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly definitions: ServerDefinitions,
    private readonly presenter: ServerPresenter,
    private readonly secrets: Secrets,
  ) {}

  /** The tenant's servers, by name. Below admin, only those that the caller may use. */
  async list(caller: McpCaller): Promise<McpServer[]> {
    requireWholeView(caller);
    const servers = await this.directory.list(caller.tenantId);
    return this.presenter.all(
      caller,
      servers.filter((server) => isShownTo(caller, server)),
    );
  }

  /** One server with its status. Throws `not_found` if the tenant has none of this name. */
  async get(caller: McpCaller, name: string): Promise<McpServer> {
    requireWholeView(caller);
    const server = await this.directory.find(caller.tenantId, name);
    return this.presenter.one(
      caller,
      requireServer(name, server && isShownTo(caller, server) ? server : undefined),
    );
  }

  /** Creates or replaces a server. Its tools are discovered in the background. */
  async save(
    caller: McpCaller,
    name: string,
    definition: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    return this.presenter.saved(
      caller,
      await this.definitions.save(caller, name, definition, options),
    );
  }

  /** Changes only the fields given. A map is replaced as a whole. */
  async update(
    caller: McpCaller,
    name: string,
    fields: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    return this.presenter.one(caller, await this.definitions.update(caller, name, fields, options));
  }

  /** Deletes a server, with its tools, sign-ins and entered keys. */
  remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    return this.definitions.remove(caller, name, options);
  }

  /** Which of the server's configuration keys have a value on this replica. */
  async checkSecrets(caller: McpCaller, name: string): Promise<McpSecretStatus[]> {
    requireRole(caller, 'admin');
    return this.secrets.statusesOf(
      requireServer(name, await this.directory.find(caller.tenantId, name)),
    );
  }
}
