import { McpCaller } from '../../../core/common/caller';
import { McpCatalogError, hasCode, messageOf, neverRan } from '../../../core/common/errors';
import { scrub } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import type { Identity } from '../../../registry/connectors/identity-headers';
import { OwnerCredentials } from '../../../registry/credentials/credentials';
import type { ServerProfile } from '../connection';
import { listAll } from '../paging';
import { Availability } from '../pool/availability';
import type { CredentialWatch } from '../pool/credential-watch';
import { RemoteCall } from '../remote-call';
import { HttpTransport, type SavedTransport } from '../transport/http-transport';
import { Refusal, castsDoubtOnSession, sessionGone } from '../transport/refusal';
import { type SessionPlan, openSession } from './open-session';
import type { Session, SessionListener } from './session';
import { StatefulSession } from './stateful-session';

const UNKNOWN_OUTCOME = ' The outcome is unknown: check whether it ran before repeating it.';
const SESSION_LIMIT_ADVICE =
  ' Each user needs a session beside the one in which tools are discovered. If the server allows too few, and keeps nothing private in them, set sessionScope: "Shared".';

/** What all the sessions with one server and one owner's credentials have in common. */
export interface ConnectionPlan extends Omit<SessionPlan, 'signal' | 'listener' | 'identity'> {
  identify: OwnerCredentials['identify'];
  availability: Availability;
  /** A handshake's Retry-After. It holds back new sessions and discovery, but not calls in open ones. */
  handshakePause: Availability;
  credentials: CredentialWatch;
  /** How often the server has said, in any session, that its tools changed. */
  toolChanges: number;
  /** Whether the last handshake led to a session that can hold state. Undefined before the first. */
  keepsSessions?: boolean;
  /** What the last handshake agreed on. */
  protocolVersion?: string;
}

/**
 * Returns a user's stored session. If there is none, it calls `handshake` and stores the result.
 */
export type SessionSource = (handshake: () => Promise<Session>) => Promise<Session>;

type Work<Result> = (session: Session) => Promise<Result>;

/** Gives each operation a live session: one handshake for all who wait, and a new one when needed. */
export class SessionKeeper {
  listener!: SessionListener;
  /** Set if these sessions are stored. */
  source: SessionSource | undefined;
  current: Session | undefined;
  /** A session that the server may have forgotten. It is tested before its next request. */
  suspect: Session | undefined;
  /** Once this is set, a session is closed as soon as no operation uses it. */
  retired = false;

  /** When the last operation ended. */
  usedAt = performance.now();

  /**
   * Paces this keeper's own handshakes. A server that has no room for another session still serves
   * those that it has, so its refusal must not fail the requests in them.
   */
  readonly handshakes = new Availability();

  private opening: Promise<Session> | undefined;
  private handshake: AbortController | undefined;
  /** The last session for which this replica made the handshake. */
  private lastOpened: Session | undefined;
  private waiting = 0;
  private running = 0;

  private readonly identity: Identity | undefined;
  private readonly belongsToUser: boolean;

  /** `caller` is the user whose sessions these are, and undefined for discovery's. */
  constructor(
    private readonly plan: ConnectionPlan,
    private readonly caller: McpCaller | undefined,
  ) {
    this.belongsToUser = caller !== undefined;
    this.identity = plan.identify && { headers: [], tokens: [] };
  }

  get isBusy(): boolean {
    return this.running > 0;
  }

  /** False if the server is known to hand out no session ids. */
  get expectsSessionId(): boolean {
    const { keepsSessions, remembered } = this.plan;
    return keepsSessions !== false && remembered !== 'sse' && remembered !== 'stateless';
  }

  get secretsHash(): string | undefined {
    return this.plan.credentials.hash;
  }

  /** Makes a stored session usable on this replica. */
  resume(saved: SavedTransport, profile: ServerProfile): Promise<StatefulSession> {
    const transport = new HttpTransport(this.plan.endpoint, profile.dialect, this.identity);
    return new StatefulSession(transport.restore(saved), this.listener).resume(profile);
  }

  /** Runs `work`, once more if the server had forgotten the session. */
  async run<Result>(call: RemoteCall, work: Work<Result>, evenIfDown = false): Promise<Result> {
    const { availability, credentials, identify } = this.plan;
    this.running++;
    try {
      availability.check(evenIfDown);
      if (!this.current || evenIfDown) this.plan.handshakePause.check(evenIfDown);
      if (!this.current) this.handshakes.check(evenIfDown);
      if (this.identity && identify)
        Object.assign(this.identity, await call.wait(identify(this.caller)));
      const reading = this.current && credentials.beforeRequest();
      if (reading) await call.wait(reading);
      for (let attempt = 0; ; attempt++) {
        let session = this.current;
        if (session) session.operations++;
        else session = await this.join(call);
        try {
          // Discovery passes `evenIfDown`, and needs no test: its own listing shows a lost session.
          if (session === this.suspect && !evenIfDown && !(await this.survives(session, call))) {
            throw sessionGone();
          }
          const result = await work(session);
          availability.succeeded();
          return result;
        } catch (error) {
          if (call.withheld) throw call.withheld.error;
          let expired = error instanceof Refusal && error.sessionExpired;
          if (!expired && session.transport.inSession && castsDoubtOnSession(error)) {
            this.suspect = session;
            if (call.onlyReads && attempt === 0) expired = !(await this.survives(session, call));
          }
          if (expired) this.drop(session);
          // The redirect that we remember may have been temporary, such as one to a maintenance
          // page.
          if (error instanceof Refusal) this.plan.endpoint.forgetRedirect();
          // The replacement for a lost session may be a stored one that is lost too, so that case
          // gets a third attempt.
          const mayRepeat = attempt === 0 || (attempt === 1 && session !== this.lastOpened);
          if (expired && mayRepeat && !call.sent) continue;
          // A refused request or a caller's short deadline does not mean that the server is down,
          // so neither starts a back-off.
          const skipsBackOff =
            call.stopped || (error instanceof Refusal && error.code !== 'server_busy');
          if (!skipsBackOff) availability.failed(error);
          throw error;
        } finally {
          session.operations--;
          this.closeIfDone(session);
        }
      }
    } catch (error) {
      throw call.withheld && !call.sent ? error : this.explain(error, call);
    } finally {
      this.running--;
      this.usedAt = performance.now();
    }
  }

  /** Takes a session out of use, on every replica. Operations under way finish on it. */
  drop(session: Session): void {
    session.transport.sharing?.end();
    if (this.current === session) this.current = undefined;
    if (this.suspect === session) this.suspect = undefined;
    this.closeIfDone(session);
  }

  retire(): void {
    this.retired = true;
    if (this.current) this.closeIfDone(this.current);
    else if (this.waiting === 0) this.handshake?.abort();
  }

  /** Ends everything at once. */
  close(): void {
    this.retired = true;
    this.handshake?.abort();
    this.current?.close();
    this.current = undefined;
  }

  /** Tests a session by listing its tools, which does no harm. */
  private async survives(session: Session, call: RemoteCall): Promise<boolean> {
    const { timeout } = this.plan;
    try {
      await call.wait(RemoteCall.within({ timeout }, (trial) => listAll(session, 'tools', trial)));
    } catch (error) {
      if (call.stopped || hasCode(error, 'server_busy')) throw error;
      return false;
    }
    if (this.suspect === session) this.suspect = undefined;
    return true;
  }

  private closeIfDone(session: Session): void {
    if (session.operations > 0) return;
    if (this.current === session && (!this.retired || this.waiting > 0)) return;
    if (this.current === session) this.current = undefined;
    session.close();
  }

  /** Waits for the shared handshake, and counts the call among the new session's operations. */
  private async join(call: RemoteCall): Promise<Session> {
    if (call.stopped) throw call.failure();
    this.waiting++;
    try {
      const session = await call.wait((this.opening ??= this.open()));
      session.operations++;
      return session;
    } finally {
      this.waiting--;
      if (this.retired) this.retire();
    }
  }

  private async open(): Promise<Session> {
    const { signal } = (this.handshake = new AbortController());
    try {
      await this.plan.credentials.beforeRequest();
      const handshake = async () =>
        (this.lastOpened = await this.openWithCurrentCredentials(signal));
      const session = await (this.source ? this.source(handshake) : handshake());
      this.plan.keepsSessions = session.transport.inSession;
      this.plan.protocolVersion = session.profile.protocolVersion;
      this.plan.remembered = session.profile.dialect;
      this.current = session;
      this.handshakes.reset();
      this.listener.onOpened(session);
      this.closeIfDone(session);
      return session;
    } catch (error) {
      if (signal.aborted) throw new McpCatalogError('unavailable', 'The connection was closed.');
      throw this.handshakeFailed(error);
    } finally {
      this.opening = this.handshake = undefined;
    }
  }

  /** Records the failure, and returns the error for those who waited. */
  private handshakeFailed(error: unknown): unknown {
    const isRefusal = error instanceof Refusal;
    const mayBeLimit =
      this.belongsToUser && isRefusal && hasCode(error, 'server_unreachable', 'server_busy');
    const failure = mayBeLimit
      ? new McpCatalogError(error.code, error.message + SESSION_LIMIT_ADVICE, error.details)
      : error;
    if (hasCode(error, 'server_busy')) this.plan.handshakePause.failed(failure);
    else if (this.belongsToUser || isRefusal) this.handshakes.failed(failure);
    else this.plan.availability.failed(failure);
    return failure;
  }

  private async openWithCurrentCredentials(signal: AbortSignal): Promise<Session> {
    const { endpoint } = this.plan;
    if (!this.belongsToUser) endpoint.forgetRedirect();
    const { revision } = endpoint;
    const plan = { signal, listener: this.listener, identity: this.identity, ...this.plan };
    const session = await openSession(plan);
    if (endpoint.revision === revision) return session;
    // A credential changed during the handshake, so this session may belong to the old account.
    session.close();
    return openSession(plan);
  }

  /**
   * Turns any failure into a coded error without secrets. If part of the call has run, the code
   * never claims that it did not.
   */
  private explain(error: unknown, call: RemoteCall): McpCatalogError {
    if (error instanceof McpCatalogError) {
      const code = call.sent && neverRan(error) ? 'server_failed' : error.code;
      const advice = code === 'outcome_unknown' && call.forUser ? UNKNOWN_OUTCOME : '';
      return new McpCatalogError(code, error.message + advice, error.details);
    }
    const reason = excerpt(scrub(messageOf(error), this.plan.endpoint.secrets()));
    return new McpCatalogError('server_failed', `The exchange with the server failed: ${reason}`);
  }
}
