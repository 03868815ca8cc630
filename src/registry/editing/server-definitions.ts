import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { McpWriteOptions } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { Connector } from '../connectors/connector';
import { ConnectorDefinitions } from '../connectors/connector-definitions';
import { locked } from '../connectors/connector-settings';
import { ServerDirectory } from '../connectors/server-directory';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { isServerName } from '../servers/rules/server-rules';
import { namesClash } from '../servers/server-access';
import { McpServerInput } from '../servers/server-definition';
import { nameClash } from '../servers/server-roster';
import { Server, tenantServerKey } from '../servers/server.entity';
import { ConnectorInstaller } from './connector-installer';
import { OwnServers, SavedServer } from './own-servers';

/** What admins write about the tenant's servers, whether those are its own or connectors. */
@Injectable()
export class ServerDefinitions {
  constructor(
    private readonly own: OwnServers,
    private readonly installer: ConnectorInstaller,
    private readonly connectors: ConnectorDefinitions,
    private readonly directory: ServerDirectory,
    private readonly repository: McpServerRepository,
  ) {}

  /** Creates or replaces a server. Its tools are discovered in the background. */
  async save(
    caller: McpCaller,
    name: string,
    body: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<SavedServer> {
    requireRole(caller, 'admin');
    const connector = await this.installedAs(caller, name);
    if (connector) {
      const write = { connector, body, options, kind: 'replace' } as const;
      return { server: await this.installer.write(caller, write) };
    }
    const key = tenantServerKey(caller.tenantId, name);
    this.own.requireAllowed(key);
    await this.requireNoClash(caller, name);
    // The new server may replace the row that an earlier deploy's connector has left behind. If the
    // connector is still on offer, someone may install it meanwhile, so only the row seen here may go.
    const isOffered = this.connectors.byName.has(name);
    const leftover = isOffered ? await this.repository.findByKey(key) : undefined;
    return this.own.save(
      caller,
      { key, body, options },
      ({ id }) => !isOffered || id === leftover?.id,
    );
  }

  /** Changes only the fields given. A map is replaced as a whole. */
  async update(
    caller: McpCaller,
    name: string,
    body: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<Server> {
    requireRole(caller, 'admin');
    const connector = await this.installedAs(caller, name);
    if (connector)
      return this.installer.write(caller, { connector, body, options, kind: 'update' });
    return this.own.update(caller, { key: tenantServerKey(caller.tenantId, name), body, options });
  }

  /** Deletes a server, with its tools, sign-ins and entered keys. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    requireRole(caller, 'admin');
    const connector = await this.installedAs(caller, name);
    if (connector) return this.installer.remove(caller, connector, options);
    return this.own.remove(caller, tenantServerKey(caller.tenantId, name), options);
  }

  /** The server that saving this body would leave, for a test. */
  async draft(caller: McpCaller, body: McpServerInput & { name?: string }) {
    requireRole(caller, 'admin');
    const name = body?.name ?? '';
    if (await this.installedAs(caller, name))
      throw locked('it cannot be tested with another definition. Refresh it instead.');
    return this.own.draft(tenantServerKey(caller.tenantId, name), body);
  }

  private async installedAs({ tenantId }: McpCaller, name: string): Promise<Connector | undefined> {
    const connector = this.connectors.byName.get(name);
    return connector && (await this.directory.find(tenantId, name))?.connector
      ? connector
      : undefined;
  }

  /** A new server must not push an installed connector out. */
  private async requireNoClash(caller: McpCaller, name: string): Promise<void> {
    for (const other of this.connectors.byName.keys()) {
      const isNear = other !== name && isServerName(name) && namesClash(other, name);
      if (isNear && (await this.installedAs(caller, other))) throw nameClash(name, other);
    }
  }
}
