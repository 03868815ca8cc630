import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { noSuch } from '../../core/common/errors';
import { McpWriteOptions } from '../../core/common/preconditions';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { Connector } from '../../registry/connectors/connector';
import { ConnectorDefinitions } from '../../registry/connectors/connector-definitions';
import { ServerDirectory, serverInTheWay } from '../../registry/connectors/server-directory';
import { ConnectorInstaller } from '../../registry/editing/connector-installer';
import { isAmong, isShownTo, requireWholeView } from '../../registry/servers/server-access';
import {
  McpServer,
  McpServerInput,
  McpServerStatus,
  takesSignIn,
} from '../../registry/servers/server-definition';
import { ConnectorSettings } from '../../registry/servers/server.entity';
import { CatalogBuilder } from '../catalog/catalog-builder';
import { ServerPresenter } from './server-presenter';

/** A connector as the gallery shows it. */
export interface McpConnector {
  name: string;
  title: string;
  description: string | null;
  /** Whether the tenant has it. It is then among the tenant's servers, under the same name. */
  installed: boolean;
  /** True if every tenant has it. It can then be switched off, but not removed. */
  alwaysInstalled: boolean;
  /** The headers whose values an admin enters to install it. */
  tenantHeaders: string[];
  /** The headers whose values each user enters. */
  userHeaders: string[];
  /** Who has to sign in, if anyone does: an admin for the whole tenant, or each user. */
  signIn: 'Tenant' | 'User' | null;
  /** The tenant's own server that keeps this connector from being installed, by its name. */
  conflict: string | null;
  /** Null unless it is installed. */
  status: McpServerStatus | null;
}

/** What an admin may send to install a connector: the keys that it asks for, and stricter settings. */
export type McpConnectorInput = Partial<
  Pick<McpServerInput, keyof ConnectorSettings | 'secretHeaders'>
>;

/** The gallery of servers that the host provides. */
@Injectable()
export class McpConnectorsService {
  constructor(
    private readonly connectors: ConnectorDefinitions,
    private readonly directory: ServerDirectory,
    private readonly installer: ConnectorInstaller,
    private readonly builder: CatalogBuilder,
    private readonly presenter: ServerPresenter,
  ) {}

  /** Every connector, in the host's order. Below admin, one that the caller may not use is left out. */
  async list(caller: McpCaller): Promise<McpConnector[]> {
    requireWholeView(caller);
    const servers = await this.directory.list(caller.tenantId);
    const installed = servers.filter((server) => server.connector);
    const statusOf = await this.builder.statusesOf(caller, installed);
    return [...this.connectors.byName.values()].flatMap((connector) => {
      const { name, title, tenantHeaders, definition } = connector;
      const server = installed.find((it) => it.name === name);
      if (!hasRole(caller, 'admin') && !isAmong(caller, (server?.definition ?? definition).access))
        return [];
      const other = serverInTheWay(connector, servers);
      return {
        name,
        title,
        description: definition.description,
        installed: server !== undefined,
        alwaysInstalled: connector.installed,
        tenantHeaders: [...tenantHeaders],
        userHeaders: [...definition.userHeaders],
        signIn: takesSignIn(definition) ? definition.oauthGrantOwner : null,
        conflict: other && isShownTo(caller, other) ? other.name : null,
        status: server ? statusOf(server) : null,
      };
    });
  }

  /** Installs a connector, or changes the keys and settings given if it is installed. Returns it as a server. */
  async install(
    caller: McpCaller,
    name: string,
    input: McpConnectorInput = {},
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    const connector = this.find(caller, name);
    return this.presenter.one(
      caller,
      await this.installer.write(caller, { connector, body: input, options, kind: 'install' }),
    );
  }

  /** Removes an installed connector, with its sign-ins and entered keys. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    await this.installer.remove(caller, this.find(caller, name), options);
  }

  private find(caller: McpCaller, name: string): Connector {
    requireRole(caller, 'admin');
    const connector = this.connectors.byName.get(name);
    if (connector) return connector;
    throw noSuch('connector', name);
  }
}
