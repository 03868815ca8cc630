import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../../../core/common/duration';
import { ChangeFeed } from '../../../core/events/change-feed';
import type { ConnectionTarget } from '../connection';

declare module '../../../core/events/event-bus' {
  interface EventMap {
    /** The connection of this owner found that a secret has a new value, or none. */
    'secret.rotated': { serverId: string; owner: string; endsSessions: boolean };
  }
}

/** Tells a server's other connections, on every replica, of a secret that one found changed. */
@Injectable()
export class RotationAnnouncer {
  /** A secret that is new at each read is announced only once a minute. */
  private readonly recent = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });

  constructor(private readonly feed: ChangeFeed) {}

  announce({ server, owner }: ConnectionTarget, endsSessions: boolean): void {
    const key = `${server.id} ${endsSessions}`;
    if (this.recent.has(key)) return;
    this.recent.set(key, true);
    const event = { serverId: server.id, owner: owner.id, endsSessions };
    // If this fails, each replica finds out at its own next listing or 401.
    this.feed.broadcast(['secret.rotated', event]).catch(() => {});
  }
}
