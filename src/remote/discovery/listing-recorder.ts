import { Injectable, Logger } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { AuditRepository, type NewAuditEntry } from '../../core/audit/audit.repository';
import { Batcher } from '../../core/common/batcher';
import { excerpt } from '../../core/common/text';
import { Database, type Transaction } from '../../core/database/database';
import { type Change, ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import type { Listing } from '../catalog/listing.entity';
import { toolMasker } from '../catalog/masked-tools';
import { type ToolList, ToolListRepository } from '../catalog/tool-list.repository';
import { selectTools } from '../catalog/tool-selection';
import { type Claim, LeaseRepository, keyOf } from './lease.repository';
import { type ListingResult, listingAfter } from './listing-transition';
import { toolChanges } from './tool-drift';

const MAX_BATCH = 100;
/** The audit trail is kept for ever, so one listing adds at most this much of a server's text. */
const MAX_DIFF_BYTES = 64 * 1024;

interface FinishedAttempt {
  claim: Claim;
  result: ListingResult;
}

interface ListingUpdate {
  claim: Claim;
  before: Listing;
  after: ReturnType<typeof listingAfter>;
  /** Set if it differs from the list before. */
  newList?: ToolList;
}

/** Stores what discovery finds, many results to a transaction, and tells of what changed. */
@Injectable()
export class ListingRecorder {
  private readonly logger = new Logger('McpDiscovery');
  private readonly batcher = new Batcher<FinishedAttempt>(
    (attempts) => this.database.transaction((tx) => this.write(tx, attempts)),
    MAX_BATCH,
  );

  constructor(
    private readonly database: Database,
    private readonly leases: LeaseRepository,
    private readonly toolLists: ToolListRepository,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  record(claim: Claim, result: ListingResult): Promise<void> {
    return this.batcher.add({ claim, result });
  }

  drain(): Promise<void> {
    return this.batcher.drain();
  }

  private async write(tx: Transaction, attempts: FinishedAttempt[]): Promise<void> {
    const newest = newestOfEachListing(attempts);
    const current = await this.leases.lockCurrent(
      tx,
      newest.map(({ claim }) => claim),
    );
    const updates = newest.flatMap(({ claim, result }): ListingUpdate[] => {
      const before = current.get(claim.attempt);
      if (!before) return [];
      const isNew = 'list' in result && result.list.hash !== before.listHash;
      const after = listingAfter(before, result, this.settings);
      return [{ claim, before, after, newList: isNew ? result.list : undefined }];
    });

    const changed = updates.filter((update) => update.newList);
    const oldLists = await this.toolLists.load(
      changed.map(({ before }) => before.listHash),
      tx,
    );
    await this.toolLists.store(
      tx,
      changed.flatMap(({ newList }) => newList ?? []),
    );
    await this.leases.record(
      tx,
      updates.map(({ claim, after }) => ({ ...after, attempt: claim.attempt })),
    );
    await this.audit.record(
      tx,
      ...changed.flatMap((update) =>
        this.auditEntries(update, oldLists.get(update.before.listHash)),
      ),
    );
    await this.feed.publish(tx, ...updates.flatMap(eventsOf));
    tx.afterCommit(() => updates.forEach((update) => this.log(update)));
  }

  /** Only tools that pass the filters and the cap are audited, which bounds what a server can add. */
  private auditEntries({ claim, newList }: ListingUpdate, oldList?: ToolList): NewAuditEntry[] {
    const { server, owner } = claim;
    const select = (list?: ToolList) =>
      selectTools(server, list?.tools ?? [], this.settings.maxToolsPerServer).selected.map(
        toolMasker(server),
      );
    const entry = { tenantId: server.tenantId, userId: null, target: server.name };
    const whose = owner.type === 'user' ? { owner: owner.id } : {};
    if (!oldList) {
      const tools = select(newList).map((tool) => tool.definition.name);
      return [{ ...entry, action: 'tools.discovered', details: { ...whose, tools } }];
    }
    let room = MAX_DIFF_BYTES;
    return toolChanges(select(oldList), select(newList)).map(({ kind, diff, ...change }) => {
      const bytes = Buffer.byteLength(JSON.stringify(diff));
      const shown = bytes <= room ? { diff } : { diff: [], diffOmitted: true };
      if (bytes <= room) room -= bytes;
      return { ...entry, action: `tool.${kind}`, details: { ...whose, ...change, ...shown } };
    });
  }

  /** Logs one line for each change of state, however often a server fails in the same way. */
  private log({ claim: { server }, before, after, newList }: ListingUpdate): void {
    const who = () => `Server "${server.name}" of tenant "${excerpt(server.tenantId)}"`;
    if (after.state !== before.state) {
      if (after.error) this.logger.warn(`${who()} is ${after.state}. ${after.error}`);
      else if (before.error) this.logger.log(`${who()} is ready again.`);
    }
    if (!newList) return;
    const selection = selectTools(server, newList.tools, this.settings.maxToolsPerServer);
    const warnings = [...after.warnings, ...selection.warnings];
    if (warnings.length > 0) this.logger.warn(`${who()}: ${warnings.join(' ')}`);
  }
}

function newestOfEachListing(attempts: FinishedAttempt[]): FinishedAttempt[] {
  const inOrder = attempts.toSorted((a, b) => Number(a.claim.attempt) - Number(b.claim.attempt));
  const key = ({ claim }: FinishedAttempt) =>
    keyOf({ serverId: claim.server.id, owner: claim.owner.id });
  return [...new Map(inOrder.map((attempt) => [key(attempt), attempt])).values()];
}

/**
 * The events for one result. There are none if nothing changed, so that cached catalogs stay valid.
 */
function eventsOf({ claim: { server, owner }, before, after }: ListingUpdate): Change[] {
  const about = {
    tenantId: server.tenantId,
    serverId: server.id,
    server: server.name,
    owner: owner.id,
  };
  const served = (listing: Listing) =>
    listing.serving && stringify([listing.listHash, listing.profile]);
  const changes: Change[] = [];
  if (served(before) !== served(after)) changes.push(['tools.changed', about]);
  if (before.state !== after.state) {
    changes.push(['state.changed', { ...about, state: after.state, previous: before.state }]);
  }
  return changes;
}
