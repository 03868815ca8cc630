import { McpCatalogError, limitExceeded } from '../../core/common/errors';
import { namesClash } from './server-access';
import { type Server, type ServerKey, isPersonal } from './server.entity';

export const MAX_SERVERS_PER_USER = 50;

export interface RosterEntry extends Pick<Server, 'userId' | 'name'> {
  isConnector: boolean;
}

/** The names of a tenant's servers, to check that there is room for another. It is valid only while the tenant's lock is held. */
export class ServerRoster {
  constructor(
    private readonly entries: RosterEntry[],
    private readonly highestDeletedVersion: number,
  ) {}

  has({ userId, name }: ServerKey): boolean {
    return this.entries.some((entry) => entry.name === name && entry.userId === userId);
  }

  /**
   * Counts a new server in, or throws if there is no room for it. Its version is raised above that of
   * every deleted server, so that none of their ETags matches it.
   */
  admit(server: Server, maxServers: number): void {
    const { userId, name, connector } = server;
    if (!connector) this.requireRoom(server, maxServers);
    // A connector that every tenant has was shown with its version before it had a row.
    if (connector?.isChosen !== false) server.version += this.highestDeletedVersion;
    this.entries.push({ userId, name, isConnector: connector !== null });
  }

  private requireRoom(server: Server, maxServers: number): void {
    const own = this.entries.filter(({ isConnector }) => !isConnector);
    const ofOwner = own.filter(({ userId }) => userId === server.userId).map(({ name }) => name);
    const [overlapping] = ofOwner.filter((name) => namesClash(name, server.name)).toSorted();
    if (overlapping) throw nameClash(server.name, overlapping);
    const [used, kind] = isPersonal(server)
      ? [own.filter(({ userId }) => userId !== '').length, 'personal servers']
      : [ofOwner.length, 'servers'];
    if (used >= maxServers) {
      throw limitExceeded(
        `This tenant already has ${used} ${kind}. Delete one, or raise maxServersPerTenant.`,
        60,
      );
    }
    if (isPersonal(server) && ofOwner.length >= MAX_SERVERS_PER_USER) {
      const message = `You already have ${ofOwner.length} personal servers. Delete one first.`;
      throw limitExceeded(message, 60);
    }
  }
}

export function nameClash(name: string, other: string): McpCatalogError {
  return new McpCatalogError(
    'conflict',
    `The tools of "${name}" could not be told from those of "${other}", since ` +
      'one name starts with the other and an underscore. Choose another name.',
  );
}
