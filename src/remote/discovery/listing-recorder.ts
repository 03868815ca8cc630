import { Injectable, Logger } from '@nestjs/common';
import AsyncLock from 'async-lock';
import { stringify } from 'safe-stable-stringify';
import { AuditRepository, type NewAuditEntry } from '../../core/audit/audit.repository';
import { Batcher } from '../../core/common/batcher';
import { excerpt } from '../../core/common/text';
import { Database, type Transaction } from '../../core/database/database';
import { type Change, ChangeFeed } from '../../core/events/change-feed';
import { Settings } from '../../core/options/settings';
import type { Listing } from '../catalog/listing.entity';
import type { CheckedTools } from '../catalog/tool-checks';
import type { ToolList } from '../catalog/tool-list';
import { ToolListRepository, type ToolListRow } from '../catalog/tool-list.repository';
import { ToolLists } from '../catalog/tool-lists';
import { selectTools } from '../catalog/tool-selection';
import { type Claim, LeaseRepository, keyOfClaim } from './lease.repository';
import { ListingAudit } from './listing-audit';
import { type ListingResult, listingAfter } from './listing-transition';

const MAX_BATCH = 100;
/** A longer list is stored ahead of its batch, so that no transaction holds the database for long. */
const MAX_BATCHED_BYTES = 96 * 1024;

interface FinishedAttempt {
  claim: Claim;
  result: ListingResult;
  /** The list that the result was compared with. */
  oldHash: string | null;
  auditEntries: NewAuditEntry[];
  /** Set if the list is new, and is to be stored with the batch. */
  row?: ToolListRow;
  /** Set by the batch if the listing has another list by now. Nothing was then written. */
  overtakenBy?: { listHash: string | null };
}

interface ListingUpdate {
  claim: Claim;
  before: Listing;
  after: ReturnType<typeof listingAfter>;
  /** The tool list, only if it differs from the previous one. */
  newList?: ToolList;
  attempt: FinishedAttempt;
}

/** Stores what discovery finds, many results to a transaction, and tells of what changed. */
@Injectable()
export class ListingRecorder {
  private readonly logger = new Logger('McpDiscovery');
  private readonly locks = new AsyncLock({ maxPending: Infinity });
  private readonly batcher = new Batcher<FinishedAttempt>(
    (attempts) => this.database.transaction((tx) => this.write(tx, attempts)),
    MAX_BATCH,
  );

  constructor(
    private readonly database: Database,
    private readonly leases: LeaseRepository,
    private readonly storedLists: ToolListRepository,
    private readonly toolLists: ToolLists,
    private readonly listingAudit: ListingAudit,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
  ) {}

  async record(claim: Claim, result: ListingResult, oldHash = claim.listHash): Promise<void> {
    const attempt: FinishedAttempt = { claim, result, oldHash, auditEntries: [] };
    if ('list' in result && result.list.hash !== oldHash) await this.prepare(attempt, result);
    await this.batcher.add(attempt);
    if (attempt.overtakenBy) await this.record(claim, result, attempt.overtakenBy.listHash);
  }

  drain(): Promise<void> {
    return this.batcher.drain();
  }

  /** Does the long work on a new list before the transaction, which other tenants' results share. */
  private async prepare(attempt: FinishedAttempt, { list, bytes }: CheckedTools): Promise<void> {
    const { claim, oldHash } = attempt;
    const { tenantId } = claim.server;
    const isLarge = bytes > MAX_BATCHED_BYTES;
    const work = async () => {
      attempt.auditEntries = await this.listingAudit.entries(claim, list, oldHash);
      const row = await this.toolLists.rowOf(tenantId, list);
      if (isLarge) await this.storedLists.store([row]);
      else attempt.row = row;
    };
    // The old list may be of any size, so a tenant compares only one at a time.
    await (isLarge || oldHash !== null ? this.locks.acquire(tenantId, work) : work());
  }

  private async write(tx: Transaction, attempts: FinishedAttempt[]): Promise<void> {
    const newest = newestOfEachListing(attempts);
    const current = await this.leases.lockCurrent(
      tx,
      newest.map(({ claim }) => claim),
    );
    const updates = newest.flatMap((attempt): ListingUpdate[] => {
      const { claim, result } = attempt;
      const before = current.get(claim.attempt);
      if (!before) return [];
      const isNew = 'list' in result && result.list.hash !== before.listHash;
      attempt.overtakenBy = isNew && before.listHash !== attempt.oldHash ? before : undefined;
      if (attempt.overtakenBy) return [];
      const after = listingAfter(before, result, this.settings);
      return [{ claim, before, after, newList: isNew ? result.list : undefined, attempt }];
    });

    const changed = updates.filter((update) => update.newList).map(({ attempt }) => attempt);
    const rows = new Map(changed.flatMap(({ row }) => (row ? [[row.hash, row] as const] : [])));
    await this.storedLists.store([...rows.values()], tx);
    await this.leases.record(
      tx,
      updates.map(({ claim, after }) => ({ ...after, attempt: claim.attempt })),
    );
    await this.audit.record(tx, ...changed.flatMap(({ auditEntries }) => auditEntries));
    await this.feed.publish(tx, ...updates.flatMap(eventsOf));
    tx.afterCommit(() => updates.forEach((update) => this.log(update)));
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
  return [...new Map(inOrder.map((attempt) => [keyOfClaim(attempt.claim), attempt])).values()];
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
