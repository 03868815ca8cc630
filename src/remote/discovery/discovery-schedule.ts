import { randomUUID } from 'node:crypto';
import {
  Injectable,
  Logger,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  Optional,
} from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import { SECOND } from '../../core/common/duration';
import { hasCode, messageOf } from '../../core/common/errors';
import { EventBus } from '../../core/events/event-bus';
import { Settings } from '../../core/options/settings';
import { isPerUser } from '../../registry/servers/server-definition';
import { ServerHooks } from '../../registry/servers/server-hooks';
import { DiscoveryRunner } from './discovery-runner';
import { LEASE, LeaseRepository, type ListingKey } from './lease.repository';
import { followListChanges } from './list-changes';

/** Decides when servers are listed: when due, when saved, and when they say that they changed. */
@Injectable()
export class DiscoverySchedule implements OnApplicationBootstrap, OnModuleDestroy {
  /** Resolves when the server has been listed again, at the pace of its own announcements. */
  readonly relist: (key: ListingKey) => Promise<void>;

  private readonly logger = new Logger('McpDiscovery');
  private readonly intervals: string[] = [];
  private readonly scheduler: SchedulerRegistry;

  constructor(
    private readonly runner: DiscoveryRunner,
    private readonly leases: LeaseRepository,
    private readonly events: EventBus,
    private readonly settings: Settings,
    hooks: ServerHooks,
    // The host's registry if it has one: a second ScheduleModule would run its jobs twice.
    @Optional() scheduler?: SchedulerRegistry,
  ) {
    this.scheduler = scheduler ?? new SchedulerRegistry();
    this.relist = followListChanges(events, (key) =>
      runner.run(key, { force: true }).catch(this.report),
    );
    hooks.onWrite('listings', async (tx, before, after) => {
      if (after && after.connectionId !== before?.connectionId)
        await leases.restartServer(tx, after);
    });
    hooks.onGrant((tx, server, owner, connected) =>
      connected || !isPerUser(server.definition)
        ? leases.restart(tx, server, [owner], connected ? 'pending' : 'needs_authorization')
        : leases.remove(tx, server, owner),
    );
  }

  onApplicationBootstrap(): void {
    if (!this.settings.enabled) return;
    const { refreshInterval } = this.settings;
    this.events.on('server.changed', ({ tenantId, serverId, connectionId }, local) => {
      if (local && connectionId) this.start({ tenantId, serverId, owner: TENANT_OWNER.id });
    });
    this.events.on('grant.changed', (key, local) => local && this.start(key));

    this.every(Math.min(SECOND, Math.max(refreshInterval / 4, 10)), () => this.startDue());
    this.every(LEASE / 3, () => this.runner.renewLeases());
    // Not awaited: discovery never delays start-up.
    this.leases
      .hastenAfterStart(refreshInterval)
      .then(() => this.startDue())
      .catch(this.report);
  }

  async onModuleDestroy(): Promise<void> {
    const registered = this.intervals.filter((name) => this.scheduler.doesExist('interval', name));
    for (const name of registered) this.scheduler.deleteInterval(name);
    await this.runner.stop().catch(this.report);
  }

  private every(milliseconds: number, task: () => Promise<void>): void {
    let running: Promise<void> | undefined;
    const tick = () => {
      running ??= task()
        .catch(this.report)
        .finally(() => (running = undefined));
    };
    const name = `mcp-discovery-${randomUUID()}`;
    this.intervals.push(name);
    this.scheduler.addInterval(name, setInterval(tick, milliseconds).unref());
  }

  private async startDue(): Promise<void> {
    for (const key of await this.leases.due()) this.start(key);
  }

  private start(key: ListingKey): void {
    this.runner.run(key).catch(this.report);
  }

  /** While the database is away the work stays due, and is picked up when it returns. */
  private readonly report = (error: unknown) => {
    if (!hasCode(error, 'unavailable')) this.logger.error(`Discovery failed: ${messageOf(error)}`);
  };
}
