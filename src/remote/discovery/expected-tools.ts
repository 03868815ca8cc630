import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DAY, SECOND } from '../../core/common/duration';
import { misconfigured } from '../../core/common/errors';
import { listedAs } from '../../registry/servers/server.entity';
import { ListingRepository } from '../catalog/listing.repository';
import { checkTools } from '../catalog/tool-checks';
import type { ConnectionTarget, ExpectedTool } from '../connections/connection';
import { DiscoverySchedule } from './discovery-schedule';
import { unstableToolMessage } from './unstable-tools';
import { VersionSets } from './version-sets';

/** A call that will not be sent waits no longer than this for the catalog to catch up. */
const LONGEST_WAIT = 5 * SECOND;

/** Lets a connection compare a session's tools with the catalog's, and report a difference. */
@Injectable()
export class ExpectedTools {
  /**
   * For each tool, the first version that a session was found to lack. A call that finds its
   * version clears it. If a second version is missing too, the tool is unstable.
   */
  private readonly firstMissed = new LRUCache<string, string>({ max: 10_000, ttl: DAY });

  constructor(
    private readonly schedule: DiscoverySchedule,
    private readonly listings: ListingRepository,
    private readonly versionSets: VersionSets,
  ) {}

  of({ server, owner }: ConnectionTarget, version: string): ExpectedTool {
    const listing = { ...listedAs(server), owner: owner.id };
    const keyOf = (toolName: string) => JSON.stringify([server.connectionId, owner.id, toolName]);
    return {
      version,
      versionsOf: ({ items, memory }) =>
        memory.keepDuring(async (turns) =>
          this.versionSets.of((await checkTools(items, turns)).list),
        ),
      onFound: (toolName) => {
        if (this.firstMissed.size > 0) this.firstMissed.delete(keyOf(toolName));
      },
      onMissing: (toolName) => {
        const first = this.firstMissed.get(keyOf(toolName)) ?? version;
        this.firstMissed.set(keyOf(toolName), first);
        return first === version ? 'changed' : 'unstable';
      },
      relist: () =>
        Promise.race([
          this.schedule.relist(listing),
          sleep(LONGEST_WAIT, undefined, { ref: false }),
        ]),
      reportUnstable: async (toolName) => {
        const message = unstableToolMessage(toolName);
        await this.listings.addWarning(listing, message);
        return misconfigured(message);
      },
    };
  }
}
