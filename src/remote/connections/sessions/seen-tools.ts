import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode, messageOf, neverRan } from '../../../core/common/errors';
import type { ExpectedTool } from '../connection';
import { listAll } from '../paging';
import { RemoteCall } from '../remote-call';
import { Refusal } from '../transport/refusal';
import type { Session } from './session';
import type { ConnectionPlan } from './session-keeper';

/**
 * How long a session's list is trusted if it lacks the wanted version, or if we would not notice a
 * restart of the server. Otherwise it is trusted until a change is reported.
 */
const SHORT_LIFE = SECOND;
/** If a server keeps reporting changes while it is listed, the last of this many lists is used. */
const MAX_LISTS_PER_CALL = 3;
/**
 * A larger set of versions is held weakly. Once `VersionSets` drops it, the session lists again.
 */
const MAX_KEPT_VERSIONS = 500;

interface SessionListing {
  /** How many changes, known or possible, there had been when the list was asked for. */
  changes: number;
  /** Set while the list is being read. */
  coming?: Promise<ReadonlySet<string>>;
  found?: ReturnType<typeof foundNow>;
}

/** Which versions of tools each session has shown. Calls that need to know share one listing. */
export class SeenTools {
  private readonly listings = new WeakMap<Session, SessionListing>();
  private possibleChanges = 0;

  constructor(private readonly plan: ConnectionPlan) {}

  private get changes(): number {
    return this.possibleChanges + this.plan.toolChanges;
  }

  /** Distrusts this channel's list, because the tools may have changed without our hearing of it. */
  forget(): void {
    this.possibleChanges++;
  }

  /**
   * Distrusts every session's list. A server may tell only one session of a change that holds for
   * all.
   */
  forgetInAllSessions(): void {
    this.plan.toolChanges++;
  }

  /** True if no request is needed to say that the session has this version. */
  knows(session: Session, version: string): boolean {
    return this.remembered(session, version)?.has(version) === true;
  }

  async shows(session: Session, expected: ExpectedTool, call: RemoteCall): Promise<boolean> {
    const remembered = this.remembered(session, expected.version);
    if (remembered) return remembered.has(expected.version);
    for (let lists = 1; ; lists++) {
      const last = this.listings.get(session);
      const listing = last?.coming ? last : this.startListing(session, expected);
      const versions = await call.wait(listing.coming!);
      const isCurrent = listing.changes === this.changes;
      if (isCurrent || lists === MAX_LISTS_PER_CALL) return versions.has(expected.version);
    }
  }

  /** For a listing that discovery is about to make. Returns the function that takes its result. */
  beginListing(session: Session): (versions: ReadonlySet<string>) => void {
    const { changes } = this;
    return (versions) => {
      this.listings.set(session, { changes, found: foundNow(versions) });
    };
  }

  private remembered(session: Session, version: string): ReadonlySet<string> | undefined {
    const listing = this.listings.get(session);
    if (!listing?.found || listing.changes !== this.changes) return undefined;
    const { kept, at } = listing.found;
    const versions = kept instanceof WeakRef ? kept.deref() : kept;
    if (!versions) return undefined;
    const lasts = session.noticesRestart && versions.has(version);
    return lasts || performance.now() - at < SHORT_LIFE ? versions : undefined;
  }

  private startListing(session: Session, expected: ExpectedTool): SessionListing {
    const list = async (call: RemoteCall) => {
      // Listening comes first, so that no change falls between the list and the stream.
      await call.wait(session.listen());
      const versions = await expected.versionsOf(await listAll(session, 'tools', call));
      listing.found = foundNow(versions);
      listing.coming = undefined;
      return versions;
    };
    const listing: SessionListing = {
      changes: this.changes,
      // The listing has its own deadline, since one caller's cancellation must not fail the others.
      coming: RemoteCall.within({ timeout: this.plan.timeout }, list).catch((error: unknown) => {
        this.listings.delete(session);
        throw asNeverRan(error);
      }),
    };
    this.listings.set(session, listing);
    return listing;
  }
}

function foundNow(versions: ReadonlySet<string>) {
  const kept = versions.size > MAX_KEPT_VERSIONS ? new WeakRef(versions) : versions;
  return { kept, at: performance.now() };
}

/** Turns a failed listing into an error that says the call was not sent, so its approval is kept. */
function asNeverRan(error: unknown): unknown {
  if (neverRan(error) || hasCode(error, 'oauth_failed')) return error;
  const cause = error instanceof McpCatalogError ? ` ${messageOf(error)}` : '';
  const message = `The call was not sent, since the tool's definition could not be checked.${cause}`;
  return new Refusal('server_unreachable', message, {}, 0);
}
