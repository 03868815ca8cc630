import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../common/caller';
import { invalid } from '../common/errors';
import { requireRole } from '../tenancy/roles';
import { EventBus } from './event-bus';
import { EVENT_TYPES, type McpEvent, type McpEventType, publicEvent } from './public-events';
import { type McpWatcher, TenantWatchers } from './tenant-watchers';

export interface McpSubscribeOptions {
  /**
   * Also hear what happened on other replicas, as a cache in each must. `call.finished` is never
   * heard elsewhere. Default false.
   */
  everyReplica?: boolean;
}

/** Lets a host listen to what happens in the catalog. */
@Injectable()
export class McpEventsService {
  constructor(
    private readonly events: EventBus,
    private readonly watchers: TenantWatchers,
  ) {}

  /**
   * For the host's own code: hears every tenant, unfiltered. Only the replica where an event
   * happened hears it, so a listener that runs on all of them acts once. Returns the function that
   * unsubscribes.
   */
  subscribe<Type extends McpEventType>(
    type: Type,
    listener: (event: McpEvent<Type>) => unknown,
    { everyReplica = false }: McpSubscribeOptions = {},
  ): () => void {
    if (!EVENT_TYPES.includes(type)) {
      throw invalid([{ field: 'type', message: `must be one of ${EVENT_TYPES.join(', ')}` }]);
    }
    return this.events.on(
      type,
      (event, local) => (local || everyReplica) && listener(publicEvent(type, event)),
    );
  }

  /**
   * What this caller may see of their tenant's events, from every replica, for up to five minutes.
   * Returns the function that stops watching.
   */
  watch(caller: McpCaller, watcher: McpWatcher): () => void {
    requireRole(caller, 'reader');
    return this.watchers.add({ ...caller }, watcher);
  }
}
