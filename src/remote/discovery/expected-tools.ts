import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { SECOND } from '../../core/common/duration';
import { contentHash } from '../../core/common/json/json';
import { checkTools } from '../catalog/tool-checks';
import type { ConnectionTarget, ExpectedTool } from '../connections/connection';
import { DiscoverySchedule } from './discovery-schedule';

/** A call that will not be sent waits no longer than this for the catalog to catch up. */
const LONGEST_WAIT = 5 * SECOND;

/** Lets a connection compare a session's tools with the catalog's, and report a difference. */
@Injectable()
export class ExpectedTools {
  /** So that a thousand users' sessions with the same tools hold one set between them. */
  private readonly sets = new LRUCache<string, ReadonlySet<string>>({ max: 200 });

  constructor(private readonly schedule: DiscoverySchedule) {}

  of({ server, owner }: ConnectionTarget, version: string): ExpectedTool {
    return {
      version,
      versionsOf: this.versionsOf,
      onMissing: () =>
        Promise.race([
          this.schedule.relist({ tenantId: server.tenantId, serverId: server.id, owner: owner.id }),
          sleep(LONGEST_WAIT, undefined, { ref: false }),
        ]),
    };
  }

  private readonly versionsOf = (items: unknown[]): ReadonlySet<string> => {
    const versions = checkTools(items).tools.map((tool) => tool.version);
    return entryOf(this.sets, contentHash(versions), () => new Set(versions));
  };
}
