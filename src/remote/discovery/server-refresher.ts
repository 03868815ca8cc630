import { Injectable } from '@nestjs/common';
import { HOST, McpCaller } from '../../core/common/caller';
import { within } from '../../core/common/waiting';
import { Settings } from '../../core/options/settings';
import { SecretChanges } from '../../registry/servers/secret-changes';
import { Server } from '../../registry/servers/server.entity';
import { CatalogBuilder } from '../catalog/catalog-builder';
import { ListingRepository } from '../catalog/listing.repository';
import { DiscoveryRunner } from './discovery-runner';
import { DiscoverySchedule } from './discovery-schedule';
import { ListingKey } from './lease.repository';

export interface McpRefreshResult {
  /** The discovered tools that the caller now sees, on the server named or on all. */
  toolCount: number;
  /** The servers that could not be listed, and why. Left out if there are none. */
  failures?: { server: string; error: string }[];
}

/** Lists stored servers on request. It checks no role. */
@Injectable()
export class ServerRefresher {
  constructor(
    private readonly listings: ListingRepository,
    private readonly runner: DiscoveryRunner,
    private readonly schedule: DiscoverySchedule,
    private readonly builder: CatalogBuilder,
    private readonly secretChanges: SecretChanges,
    private readonly settings: Settings,
  ) {}

  async refresh(caller: McpCaller, servers: Server[]): Promise<McpRefreshResult> {
    if (this.settings.enabled) {
      await this.secretChanges.announce(servers);
      const listings = await this.listings.find(caller.tenantId, { servers });
      await Promise.all(listings.map((listing) => this.list(listing)));
    }
    const statusOf = await this.builder.statusesOf(caller, servers);
    const toolCount = servers.reduce((sum, server) => sum + statusOf(server).toolCount, 0);
    const failures = servers.flatMap((server) => {
      const { state, error } = statusOf(server);
      return error && state !== 'disabled' ? [{ server: server.name, error }] : [];
    });
    return failures.length > 0 ? { toolCount, failures } : { toolCount };
  }

  /** A shared connector is listed at a limited rate, since every tenant can ask for it. */
  private list(key: ListingKey): Promise<unknown> {
    if (key.tenantId !== HOST) return this.runner.run(key, { force: true });
    return within(this.settings.connectionTimeout, this.schedule.relist(key), () => {});
  }
}
