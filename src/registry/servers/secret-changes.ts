import { Injectable } from '@nestjs/common';
import { ChangeFeed } from '../../core/events/change-feed';
import { configurationKeysOf } from './rules/configuration-key-rules';
import type { Server } from './server.entity';

declare module '../../core/events/event-bus' {
  interface EventMap {
    /** The values of these servers' configuration keys may have changed. */
    'secrets.changed': { serverIds: string[] };
  }
}

export function hasSecrets({ definition }: Server): boolean {
  return configurationKeysOf(definition).length > 0 || definition.userHeaders.length > 0;
}

/** Tells every replica to read a server's secrets again. They are not in the database, so no other event covers them. */
@Injectable()
export class SecretChanges {
  constructor(private readonly feed: ChangeFeed) {}

  async announce(servers: Server[]): Promise<void> {
    const serverIds = servers.filter(hasSecrets).map(({ id }) => id);
    if (serverIds.length > 0) await this.feed.broadcast(['secrets.changed', { serverIds }]);
  }
}
