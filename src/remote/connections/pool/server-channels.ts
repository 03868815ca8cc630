import { SECOND } from '../../../core/common/duration';
import type { EventBus } from '../../../core/events/event-bus';
import type { ConnectionTarget, ExpectedTool, SessionUser } from '../connection';
import { RemoteCall } from '../remote-call';
import type { Session } from '../sessions/session';
import type { ConnectionPlan } from '../sessions/session-keeper';
import { StatefulSession } from '../sessions/stateful-session';
import type { StoredSessions } from '../stored/stored-sessions';
import { Channel } from './channel';
import type { UserSessionLimits } from './user-session-limits';

/**
 * Discovery's session is replaced at most this often. A server that shows other tools in each
 * session would otherwise change the catalog at every call.
 */
const RENEWAL_INTERVAL = 30 * SECOND;
const NEEDS_OWN_SESSION = Symbol('needs a session of its own');

type Work<Result> = (session: Session, channel: Channel) => Promise<Result>;

/** All the sessions with one server under one owner's credentials: discovery's, and each user's. */
export class ServerChannels {
  /** The pool sets this at each use, and clears it each time it looks for unused connections. */
  used = true;
  /**
   * Discovery's channel. Users share it if `sessionScope` is `Shared` or the server keeps no
   * sessions.
   */
  readonly main: Channel;

  private readonly users = new Map<string, Channel>();
  private renewedAt = -Infinity;

  constructor(
    readonly target: ConnectionTarget,
    readonly plan: ConnectionPlan,
    private readonly limits: UserSessionLimits,
    private readonly events: EventBus,
    private readonly stored: StoredSessions,
  ) {
    this.main = new Channel(target, undefined, plan, events);
  }

  get isIdle(): boolean {
    return this.main.isIdle && this.users.size === 0;
  }

  mayHaveOwnSession({ key }: SessionUser): boolean {
    return (
      this.plan.keepsSessions !== false || this.plan.identify !== undefined || this.users.has(key)
    );
  }

  /** Runs `work` in the session that is right for this user, and then ends the call. */
  async run<Result>(
    user: SessionUser | undefined,
    call: RemoteCall,
    work: Work<Result>,
  ): Promise<Result> {
    const { main } = this;
    try {
      if (user === undefined) return await main.sessions.run(call, (it) => work(it, main));
      const mayShare = !this.plan.keepsSessions && !this.plan.identify;
      if (mayShare && !this.users.has(user.key) && !main.sessions.retired) {
        // Only a handshake tells whether the server keeps sessions, and a new one may say otherwise.
        const result = await main.sessions.run<Result | typeof NEEDS_OWN_SESSION>(
          call,
          (session) =>
            session.transport.inSession ? Promise.resolve(NEEDS_OWN_SESSION) : work(session, main),
        );
        if (result !== NEEDS_OWN_SESSION) return result;
      }
      const own = this.channelOf(user);
      return await own.sessions.run(call, (session) => work(session, own));
    } finally {
      call.finish();
    }
  }

  /** Joins a user's stored session to answer its pings, which does not count as using it. */
  async attend(user: SessionUser, idleFor: number): Promise<void> {
    if (this.main.sessions.retired) return;
    const known = this.users.get(user.key)?.sessions.usedAt ?? -Infinity;
    const usedAt = Math.max(known, performance.now() - idleFor);
    const { sessions } = this.channelOf(user);
    await RemoteCall.within({ timeout: this.plan.timeout }, (call) =>
      sessions.run(call, async (session) => {
        if (session instanceof StatefulSession) session.takeStream(true);
      }),
    );
    if (!sessions.isBusy) sessions.usedAt = usedAt;
  }

  /**
   * Has each user's session tested before its next request, because the server has lost
   * discovery's.
   */
  suspectUserSessions(): void {
    for (const { sessions } of this.users.values()) sessions.suspect = sessions.current;
  }

  /** Discovery has reached the server, so users whose handshake failed need not wait any longer. */
  onReached(): void {
    for (const channel of this.users.values()) channel.sessions.handshakes.succeeded();
  }

  /**
   * Makes the sessions list their tools again. Discovery's own is left out if the change is local,
   * since that session is the one that found it.
   */
  onCatalogChanged(isLocal: boolean): void {
    for (const channel of isLocal ? this.users.values() : this.all()) channel.onCatalogChanged();
  }

  /**
   * Lists the server for the catalog, because a session lacks one of its tools. Many servers fix
   * their tools when a session begins, so discovery gets a new session for that.
   */
  async updateCatalog(channel: Channel, expected: ExpectedTool): Promise<void> {
    if (channel !== this.main && performance.now() - this.renewedAt >= RENEWAL_INTERVAL) {
      this.renewedAt = performance.now();
      this.main.startOver();
    }
    await expected.relist();
  }

  /** Replaces a user's old session if discovery's has the tool that it lacks. True if it has ended. */
  async replaceIfOutdated(channel: Channel, expected: ExpectedTool): Promise<boolean> {
    const call = new RemoteCall({ timeout: this.plan.timeout });
    const isCatalogRight = await this.run(undefined, call, (session) =>
      this.main.seenTools.shows(session, expected, call),
    ).catch(() => false);
    if (isCatalogRight && channel.predatesCatalog) channel.startOver();
    return isCatalogRight;
  }

  /**
   * Ends every session and forgets the lists and failures, since they belong to the old
   * credentials.
   */
  startOver(): void {
    for (const channel of this.all()) {
      channel.startOver();
      channel.sessions.handshakes.reset();
    }
    this.main.seenTools.forgetInAllSessions();
    this.plan.availability.reset();
    this.plan.handshakePause.reset();
    this.main.follower.announceAll();
  }

  retire(): void {
    this.main.retire();
    for (const channel of this.users.values()) this.limits.end(channel);
  }

  close(): void {
    for (const channel of this.all()) channel.close();
    this.retire();
  }

  private all(): Channel[] {
    return [this.main, ...this.users.values()];
  }

  private channelOf({ key, caller }: SessionUser): Channel {
    const known = this.users.get(key);
    if (known) return known;
    const channel = new Channel(
      this.target,
      { key, caller: { ...caller } },
      this.plan,
      this.events,
    );
    if (this.main.sessions.retired) {
      channel.retire();
      return channel;
    }
    channel.sessions.source = this.stored.sourceFor(this.target, channel.user!, channel.sessions);
    this.limits.admit(channel, () => {
      this.users.delete(key);
      channel.retire();
    });
    this.users.set(key, channel);
    return channel;
  }
}
