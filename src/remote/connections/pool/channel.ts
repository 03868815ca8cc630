import { hasCode } from '../../../core/common/errors';
import type { EventBus } from '../../../core/events/event-bus';
import type { ConnectionTarget } from '../connection';
import { listAll } from '../paging';
import { RemoteCall } from '../remote-call';
import { SeenTools } from '../sessions/seen-tools';
import type { Session } from '../sessions/session';
import { type ConnectionPlan, SessionKeeper } from '../sessions/session-keeper';
import { sessionGone } from '../transport/refusal';
import { ChangeFollower } from './change-follower';

/** One session with a server at a time, and what carries over to the next when it is lost. */
export class Channel {
  readonly sessions: SessionKeeper;
  readonly follower: ChangeFollower;
  readonly seenTools: SeenTools;
  /** A session that the server may have forgotten without saying so in a way that we know. */
  doubted: Session | undefined;

  /** The session that was open when the catalog last changed. */
  private predating: Session | undefined;

  /** `userId` is undefined for the channel of discovery, which shared requests use too. */
  constructor(
    readonly target: ConnectionTarget,
    readonly userId: string | undefined,
    private readonly plan: ConnectionPlan,
    events: EventBus,
  ) {
    const isPersonal = userId !== undefined;
    const { timeout } = plan;
    this.sessions = new SessionKeeper(plan, isPersonal);
    this.seenTools = new SeenTools(plan);
    this.follower = new ChangeFollower(
      target,
      this.sessions,
      this.seenTools,
      isPersonal,
      timeout,
      events,
    );
  }

  get isIdle(): boolean {
    return !this.sessions.isBusy && !this.follower.isWatching;
  }

  get predatesCatalog(): boolean {
    return this.predating !== undefined && this.predating === this.sessions.current;
  }

  onCatalogChanged(): void {
    this.seenTools.forget();
    this.predating = this.sessions.current;
  }

  /** Tries a doubted session with a request that does no harm, and has it replaced if that fails. */
  async settleDoubt(session: Session, call: RemoteCall): Promise<void> {
    const { timeout } = this.plan;
    try {
      await call.wait(RemoteCall.within({ timeout }, (trial) => listAll(session, 'tools', trial)));
    } catch (error) {
      throw call.stopped || hasCode(error, 'server_busy') ? error : sessionGone();
    }
    this.doubted = undefined;
  }

  /** Ends the session once its operations have. Later ones, and watches, get a new one. */
  startOver(): void {
    const session = this.sessions.current;
    if (session) this.follower.onLost(session.transport);
  }

  /** Calls in flight finish, and so do later ones, but nothing stays open for them. */
  retire(): void {
    this.follower.stop();
    this.sessions.retire();
  }

  close(): void {
    this.retire();
    this.sessions.close();
  }
}
