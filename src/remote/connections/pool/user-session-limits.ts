import { Injectable } from '@nestjs/common';
import { Groups } from '../../../core/common/collections';
import { MINUTE } from '../../../core/common/duration';
import { McpCatalogError } from '../../../core/common/errors';
import { Settings } from '../../../core/options/settings';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import type { Channel } from './channel';

type Limit = 'maxUserSessions' | 'maxUserSessionsPerServer';

/** Bounds the users' sessions on this replica, in number and in time. It never ends a busy one. */
@Injectable()
export class UserSessionLimits {
  /** Every user's channel, with the function that ends it. */
  private readonly channels = new Map<Channel, () => void>();
  private readonly byServer = new Groups<Channel>();
  private readonly byTenant = new Groups<Channel>();

  constructor(
    private readonly limits: Settings,
    tasks: PeriodicTasks,
  ) {
    const interval = Math.min(limits.sessionIdleTimeout / 4, MINUTE);
    tasks.start({ name: 'idle-sessions', interval, run: () => this.endIdle() });
  }

  /** Makes room for the channel, or throws. */
  admit(channel: Channel, end: () => void): void {
    const { id, tenantId } = channel.target.server;
    const ofServer = this.byServer.of(id);
    if (ofServer.size >= this.limits.maxUserSessionsPerServer) {
      this.evict([ofServer], 'maxUserSessionsPerServer');
    } else if (this.channels.size >= this.limits.maxUserSessions) {
      // The tenant with the most sessions loses one, so that no tenant can end all the others'.
      const tenants = this.byTenant.keys().map((key) => this.byTenant.of(key));
      this.evict(
        tenants.toSorted((a, b) => b.size - a.size),
        'maxUserSessions',
      );
    }
    this.channels.set(channel, end);
    this.byServer.add(id, channel);
    this.byTenant.add(tenantId, channel);
  }

  end(channel: Channel): void {
    const { id, tenantId } = channel.target.server;
    this.channels.get(channel)?.();
    this.channels.delete(channel);
    this.byServer.delete(id, channel);
    this.byTenant.delete(tenantId, channel);
  }

  /** Ends the channel that has been idle longest, in the first group that has an idle one. */
  private evict(groups: ReadonlySet<Channel>[], limit: Limit): void {
    for (const group of groups) {
      const idle = [...group].filter((channel) => channel.isIdle);
      if (idle.length === 0) continue;
      return this.end(idle.reduce((a, b) => (b.sessions.usedAt < a.sessions.usedAt ? b : a)));
    }
    const message = `All ${this.limits[limit]} user sessions are in use. Try again, or raise ${limit}.`;
    throw new McpCatalogError('unavailable', message, { retryAfter: 1 });
  }

  private endIdle(): void {
    const cutOff = performance.now() - this.limits.sessionIdleTimeout;
    for (const channel of this.channels.keys()) {
      if (channel.isIdle && channel.sessions.usedAt <= cutOff) this.end(channel);
    }
  }
}
