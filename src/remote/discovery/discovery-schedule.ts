import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { SECOND } from '../../core/common/duration';
import { EventBus } from '../../core/events/event-bus';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { ConnectorDefinitions } from '../../registry/connectors/connector-definitions';
import { DiscoveryRunner } from './discovery-runner';
import { LEASE, LeaseRepository, type ListingKey } from './lease.repository';
import { followListChanges } from './list-changes';
import { logFailure } from './log-failure';

/** Decides when servers are listed: when due, when saved, and when they say that they changed. */
@Injectable()
export class DiscoverySchedule implements OnApplicationBootstrap, OnModuleDestroy {
  /** Lists a server as if it had announced a change, within the same rate, and resolves after that. */
  readonly relist: (key: ListingKey) => Promise<void>;

  private readonly stops: (() => void)[] = [];

  constructor(
    private readonly runner: DiscoveryRunner,
    private readonly leases: LeaseRepository,
    private readonly connectors: ConnectorDefinitions,
    private readonly events: EventBus,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {
    this.relist = followListChanges(events, (key) =>
      runner.run(key, { force: true }).catch(logFailure),
    );
  }

  onApplicationBootstrap(): void {
    if (!this.settings.enabled) return;
    const { refreshInterval } = this.settings;
    this.events.on('server.changed', ({ tenantId, serverId, connectionId }, local) => {
      if (local && connectionId) this.start({ tenantId, serverId, owner: TENANT_OWNER.id });
    });
    this.events.on('grant.changed', (key, local) => local && this.start(key));

    const interval = Math.min(SECOND, Math.max(refreshInterval / 4, 10));
    this.stops.push(
      this.tasks.start({ name: 'discovery', interval, run: () => this.startDue() }),
      this.tasks.start({
        name: 'discovery-leases',
        interval: LEASE / 3,
        run: () => this.runner.renewLeases(),
      }),
    );
    // Not awaited: discovery never delays start-up.
    this.leases
      .makeDueAfterStart(refreshInterval)
      .then(() => this.startDue())
      .catch(logFailure);
  }

  async onModuleDestroy(): Promise<void> {
    for (const stop of this.stops) stop();
    await this.runner.stop().catch(logFailure);
  }

  private async startDue(): Promise<void> {
    for (const key of await this.leases.due([...this.connectors.sharedCopies.keys()]))
      this.start(key);
  }

  private start(key: ListingKey): void {
    this.runner.run(key).catch(logFailure);
  }
}
