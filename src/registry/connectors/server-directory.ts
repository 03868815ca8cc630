import { Injectable } from '@nestjs/common';
import { HOST, McpCaller } from '../../core/common/caller';
import { HOUR } from '../../core/common/duration';
import { Settings } from '../../core/options/settings';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { isShownTo, namesClash, requireServer, switchedOffByHost } from '../servers/server-access';
import { ServerWriter } from '../servers/server-writer';
import { Server, ServerKey, isPersonal, tenantServerKey } from '../servers/server.entity';
import { Connector, needsTenantsCredentials } from './connector';
import { ConnectorDefinitions } from './connector-definitions';
import { newInstallation, upToDate } from './installation';

/** For this long, a row that a newer deploy has written is left alone by the replicas that it replaces. */
const DEPLOY_TIME = HOUR;

/**
 * Which servers a tenant has: its own, its users' and its connectors. A connector needs a row only
 * once something is stored about it, and that row follows the option when it is next read. So a
 * start-up does no work for each tenant.
 */
@Injectable()
export class ServerDirectory {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly writer: ServerWriter,
    private readonly connectors: ConnectorDefinitions,
    private readonly settings: Settings,
  ) {}

  /** All of them, by name, whoever may use them. It may write, so never call it in a transaction. */
  async list(tenantId: string): Promise<Server[]> {
    const rows = await this.repository.list(tenantId);
    const { own, stored, usable } = this.partition(rows);
    if (usable.length === 0) return own;
    const installed = await Promise.all(
      usable.map((it) => this.installed(tenantId, it, stored.get(it.name))),
    );
    return [...own, ...installed.filter((it) => it !== undefined)].toSorted(
      (a, b) => Number(a.name > b.name) - Number(a.name < b.name),
    );
  }

  /**
   * The servers of `list`, in no order, and the rows of connectors that the tenant no longer has. It
   * stores nothing, so it cannot bring back a row of a tenant that is being removed.
   */
  async peek(tenantId: string): Promise<Record<'servers' | 'withdrawn', Server[]>> {
    const { own, stored, usable } = this.partition(await this.repository.list(tenantId));
    const installed = usable.flatMap(
      (it) => installationFrom(tenantId, it, stored.get(it.name)) ?? [],
    );
    for (const { name } of installed) stored.delete(name);
    return { servers: [...own, ...installed], withdrawn: [...stored.values()] };
  }

  /** The tenant's own servers whose names clash with a connector's. If there are none, its installation, if it has one. */
  async around(tenantId: string, connector: Connector): Promise<Server[]> {
    const rows = await this.repository.listClashing(tenantId, connector.name);
    const { own, stored } = this.partition(rows);
    if (own.length > 0) return own;
    const installed = await this.installed(tenantId, connector, stored.get(connector.name));
    return installed ? [installed] : [];
  }

  /** The server of the whole tenant that has this name, whoever may use it. */
  find(tenantId: string, name: string): Promise<Server | undefined> {
    return this.findByKey(tenantServerKey(tenantId, name));
  }

  async findByKey(key: ServerKey): Promise<Server | undefined> {
    const connector = key.userId === '' && this.connectors.byName.get(key.name);
    if (connector)
      return (await this.around(key.tenantId, connector)).find(({ name }) => name === key.name);
    const row = await this.repository.findByKey(key);
    return row?.connector ? undefined : row;
  }

  /** The tenant's server of this name if the caller is shown it, and otherwise the caller's own. */
  async findFor(caller: McpCaller, name: string): Promise<Server | undefined> {
    const { tenantId, userId } = caller;
    const shared = await this.find(tenantId, name);
    return shared && isShownTo(caller, shared)
      ? shared
      : this.findByKey({ tenantId, userId, name });
  }

  /** The same server with a row that is up to date, for something that must refer to one. */
  async stored(server: Server): Promise<Server> {
    const connector = this.connectors.of(server);
    return connector
      ? requireServer(server.name, await this.store(server.tenantId, connector))
      : server;
  }

  /** Whether discovery may contact a server as this row describes it. A row that is out of date is replaced. */
  async mayReach(row: Server): Promise<boolean> {
    if (switchedOffByHost(row, this.settings)) return false;
    if (row.tenantId === HOST) return this.connectors.sharedCopies.has(row.id);
    if (!row.connector) return true;
    const connector = this.connectors.of(row);
    const current = connector && (await this.installed(row.tenantId, connector, row));
    return current?.connectionId === row.connectionId;
  }

  /** The tenant's and its users' own servers, its connectors' rows by name, and the connectors that it can have. */
  private partition(rows: Server[]) {
    const own = rows.filter((row) => !row.connector);
    const stored = new Map(rows.filter((row) => row.connector).map((row) => [row.name, row]));
    const usable = [...this.connectors.byName.values()].filter((it) => !serverInTheWay(it, own));
    return { own, stored, usable };
  }

  private async installed(tenantId: string, connector: Connector, row?: Server) {
    const server = installationFrom(tenantId, connector, row);
    if (!server || server === row || !this.settings.enabled) return server;
    // Only a row with listings, sign-ins or keys of its own has to be written.
    const mustBeStored = row
      ? !(row.connector?.sharedId && connector.sharedCopy)
      : !connector.sharedCopy && !needsTenantsCredentials(connector);
    return mustBeStored ? this.store(tenantId, connector) : server;
  }

  private async store(tenantId: string, connector: Connector): Promise<Server | undefined> {
    let server: Server | undefined;
    await this.writer.write(null, tenantServerKey(tenantId, connector.name), (row) => {
      server = installationFrom(tenantId, connector, row);
      if (server && server !== row) server.updatedAt = new Date();
      return server ?? row;
    });
    return server;
  }
}

/** What a tenant has of a connector, given the row of that name. Undefined if it is not installed. */
export function installationFrom(
  tenantId: string,
  connector: Connector,
  row?: Server,
): Server | undefined {
  if (!row) return connector.installed ? newInstallation(tenantId, connector) : undefined;
  if (!row.connector || !(row.connector.isChosen || connector.installed)) return undefined;
  const isFromNewerDeploy =
    row.connector.deployedAt > connector.deployedAt && Date.now() - +row.updatedAt < DEPLOY_TIME;
  return isFromNewerDeploy ? row : upToDate(row, connector);
}

/** The tenant's own server that keeps a connector out, since their tools' names would clash. */
export function serverInTheWay({ name }: Connector, servers: Server[]): Server | undefined {
  return servers.find(
    (server) => !server.connector && !isPersonal(server) && namesClash(server.name, name),
  );
}
