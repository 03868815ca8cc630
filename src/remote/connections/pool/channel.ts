import type { EventBus } from '../../../core/events/event-bus';
import type { ConnectionTarget, SessionUser } from '../connection';
import { SeenTools } from '../sessions/seen-tools';
import type { Session } from '../sessions/session';
import { type ConnectionPlan, SessionKeeper } from '../sessions/session-keeper';
import { ChangeFollower } from './change-follower';

/**
 * Holds one session with a server at a time, for one user or for discovery. Its watches carry over
 * to the next session when that one is lost.
 */
export class Channel {
  readonly sessions: SessionKeeper;
  readonly follower: ChangeFollower;
  readonly seenTools: SeenTools;

  /** The session that was open when the catalog last changed. */
  private sessionBeforeChange: Session | undefined;

  /**
   * `user` is undefined for discovery's channel, which also serves users who need no session of
   * their own.
   */
  constructor(
    readonly target: ConnectionTarget,
    readonly user: SessionUser | undefined,
    plan: ConnectionPlan,
    events: EventBus,
  ) {
    const belongsToUser = user !== undefined;
    const { timeout } = plan;
    this.sessions = new SessionKeeper(plan, user?.caller);
    this.seenTools = new SeenTools(plan);
    this.follower = new ChangeFollower(
      target,
      this.sessions,
      this.seenTools,
      belongsToUser,
      timeout,
      events,
    );
  }

  get isIdle(): boolean {
    return !this.sessions.isBusy && !this.follower.isWatching;
  }

  get predatesCatalog(): boolean {
    return (
      this.sessionBeforeChange !== undefined && this.sessionBeforeChange === this.sessions.current
    );
  }

  onCatalogChanged(): void {
    this.seenTools.forget();
    this.sessionBeforeChange = this.sessions.current;
  }

  /** Ends the session when its requests have finished. Later requests and watches get a new one. */
  startOver(): void {
    const session = this.sessions.current;
    if (session) this.follower.onLost(session.transport);
  }

  /** Stops keeping a session open. Requests still work, but their session ends with them. */
  retire(): void {
    this.follower.stop();
    this.sessions.retire();
  }

  close(): void {
    this.retire();
    this.sessions.close();
  }
}
