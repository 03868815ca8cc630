import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { type Change, ChangeFeed } from '../../../core/events/change-feed';
import { EventBus, type EventMap } from '../../../core/events/event-bus';

/** Changes within this many milliseconds are broadcast together. */
const DEBOUNCE_TIME = 200;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    'gateway.list.changed': EventMap['list.changed'];
  }
}

/**
 * Tells the other replicas that a server's resources or prompts have changed, since only the
 * replica that is connected to the server hears of it.
 */
@Injectable()
export class ListChangeRelay implements OnModuleDestroy {
  private readonly pending = new Map<string, EventMap['list.changed']>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly feed: ChangeFeed,
    events: EventBus,
  ) {
    events.on('list.changed', (event, local) => {
      if (!local || event.kind === 'tools') return;
      this.pending.set(changeKey(event), event);
      this.timer ??= setTimeout(() => this.broadcast(), DEBOUNCE_TIME).unref();
    });
    events.on('gateway.list.changed', (event, local) => {
      if (!local) events.emit('list.changed', event, false);
    });
  }

  onModuleDestroy(): void {
    clearTimeout(this.timer);
  }

  private broadcast(): void {
    const changes = [...this.pending.values()].map((event): Change => [
      'gateway.list.changed',
      event,
    ]);
    this.pending.clear();
    this.timer = undefined;
    // If this fails, the other replicas' lists expire by themselves.
    this.feed.broadcast(...changes).catch(() => {});
  }
}

/** A key that is equal for repeats of the same announcement. */
export function changeKey({ serverId, kind, owner }: EventMap['list.changed']): string {
  return `${serverId} ${kind} ${owner}`;
}
