import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { type Change, ChangeFeed } from '../../../core/events/change-feed';
import { EventBus, type EventMap } from '../../../core/events/event-bus';

/** Changes within this many milliseconds travel together. */
const DEBOUNCE_TIME = 200;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    'gateway.list.changed': EventMap['list.changed'];
  }
}

/** Only the replica that listens to a server hears of new resources and prompts. It tells the rest. */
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

/** The same for repeats of one announcement. */
export function changeKey({ serverId, kind, owner }: EventMap['list.changed']): string {
  return `${serverId} ${kind} ${owner}`;
}
