import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode, messageOf, neverRan } from '../../../core/common/errors';
import type { ExpectedTool } from '../connection';
import { listAll } from '../paging';
import { RemoteCall } from '../remote-call';
import { Refusal } from '../transport/refusal';
import type { Session } from './session';
import type { ConnectionPlan } from './session-keeper';

/**
 * For how long a list is believed if it lacks the tool, or if nothing would tell us that the server
 * was replaced.
 */
const SHORT_LIFE = SECOND;
/** A server that says "changed" without pause gets its call after this many lists. */
const MAX_LISTS_PER_CALL = 3;

interface Look {
  /** How many changes, known or possible, there had been when the list was asked for. */
  changes: number;
  versions: Promise<ReadonlySet<string>>;
  found?: { versions: ReadonlySet<string>; at: number };
}

/** Which versions of tools each session has shown. Calls that need to know share one listing. */
export class SeenTools {
  private readonly looks = new WeakMap<Session, Look>();
  private doubts = 0;

  constructor(private readonly plan: ConnectionPlan) {}

  private get changes(): number {
    return this.doubts + this.plan.toolChanges;
  }

  /** The tools may have changed without our hearing of it. */
  forget(): void {
    this.doubts++;
  }

  /** A server may tell only one session of a change that holds for all. */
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
      const last = this.looks.get(session);
      const look = last && !last.found ? last : this.look(session, expected);
      const versions = await call.wait(look.versions);
      const isCurrent = look.changes === this.changes;
      if (isCurrent || lists === MAX_LISTS_PER_CALL) return versions.has(expected.version);
    }
  }

  /** For a listing that discovery is about to make. Returns the function that takes its result. */
  beginListing(session: Session): (versions: ReadonlySet<string>) => void {
    const { changes } = this;
    return (versions) => {
      const found = { versions, at: performance.now() };
      this.looks.set(session, { changes, versions: Promise.resolve(versions), found });
    };
  }

  private remembered(session: Session, version: string): ReadonlySet<string> | undefined {
    const look = this.looks.get(session);
    if (!look?.found || look.changes !== this.changes) return undefined;
    const { versions, at } = look.found;
    const lasts = session.noticesRestart && versions.has(version);
    return lasts || performance.now() - at < SHORT_LIFE ? versions : undefined;
  }

  private look(session: Session, expected: ExpectedTool): Look {
    const list = async (call: RemoteCall) => {
      // Listening comes first, so that no change falls between the list and the stream.
      await call.wait(session.listen());
      const versions = expected.versionsOf((await listAll(session, 'tools', call)).items);
      look.found = { versions, at: performance.now() };
      return versions;
    };
    const look: Look = {
      changes: this.changes,
      // Under its own deadline, since one caller's cancellation must not fail the others.
      versions: RemoteCall.within({ timeout: this.plan.timeout }, list).catch((error: unknown) => {
        this.looks.delete(session);
        throw asNeverRan(error);
      }),
    };
    this.looks.set(session, look);
    return look;
  }
}

/** Whatever became of the listing, the call that waited for it was not sent. */
function asNeverRan(error: unknown): unknown {
  if (neverRan(error) || hasCode(error, 'oauth_failed')) return error;
  const cause = error instanceof McpCatalogError ? ` ${messageOf(error)}` : '';
  const message = `The call was not sent, since the tool's definition could not be checked.${cause}`;
  return new Refusal('server_unreachable', message, {}, 0);
}
