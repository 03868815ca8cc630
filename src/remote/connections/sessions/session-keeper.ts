import { McpCatalogError, messageOf, neverRan } from '../../../core/common/errors';
import { scrub } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import type { Availability } from '../pool/availability';
import type { RemoteCall } from '../remote-call';
import { Refusal } from '../transport/refusal';
import { type SessionPlan, openSession } from './open-session';
import type { Session, SessionListener } from './session';

const UNKNOWN_OUTCOME = ' The outcome is unknown: check whether it ran before repeating it.';

/** What all the sessions with one server and one owner's credentials have in common. */
export interface ConnectionPlan extends Omit<SessionPlan, 'signal' | 'listener'> {
  availability: Availability;
  /** How often the server has said, in any session, that its tools changed. */
  toolChanges: number;
  /** Whether the last handshake led to a session that can hold state. Undefined before the first. */
  keepsSessions?: boolean;
  /** What the last handshake agreed on. */
  protocolVersion?: string;
}

type Work<Result> = (session: Session) => Promise<Result>;

/** Gives each operation a live session: one handshake for all who wait, and a new one when needed. */
export class SessionKeeper {
  listener!: SessionListener;
  current: Session | undefined;
  /** Once set, no session outlives the operations that use it. */
  retired = false;

  /** When the last operation ended. */
  usedAt = performance.now();

  private opening: Promise<Session> | undefined;
  private handshake: AbortController | undefined;
  private waiting = 0;
  private running = 0;

  /** A user's handshake takes the secrets and a redirect as they are known, and asks for neither. */
  constructor(
    private readonly plan: ConnectionPlan,
    private readonly isPersonal: boolean,
  ) {}

  get isBusy(): boolean {
    return this.running > 0;
  }

  /** Runs `work`, once more if the server had forgotten the session. */
  async run<Result>(call: RemoteCall, work: Work<Result>, insist = false): Promise<Result> {
    const { availability } = this.plan;
    this.running++;
    try {
      availability.check(insist);
      for (let attempt = 0; ; attempt++) {
        let session = this.current;
        if (session) session.users++;
        else session = await this.join(call);
        try {
          const result = await work(session);
          availability.succeeded();
          return result;
        } catch (error) {
          const expired = error instanceof Refusal && error.sessionExpired;
          if (expired) this.drop(session);
          // A redirect may have led to a page that only stood in for the server for a while.
          if (error instanceof Refusal) this.plan.endpoint.forgetRedirect();
          if (expired && attempt === 0 && !call.sent) continue;
          // One request's refusal, or one caller's short deadline, says nothing of the server.
          const isOwn = call.stopped || (error instanceof Refusal && error.code !== 'server_busy');
          if (!isOwn) availability.failed(error);
          throw error;
        } finally {
          session.users--;
          this.closeIfDone(session);
        }
      }
    } catch (error) {
      throw this.explain(error, call);
    } finally {
      this.running--;
      this.usedAt = performance.now();
    }
  }

  /** Takes a session out of use. Operations under way finish on it. */
  drop(session: Session): void {
    if (this.current === session) this.current = undefined;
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

  private closeIfDone(session: Session): void {
    if (session.users > 0) return;
    if (this.current === session && (!this.retired || this.waiting > 0)) return;
    if (this.current === session) this.current = undefined;
    session.close();
  }

  /** Waits for the shared handshake, and counts the call among the new session's users. */
  private async join(call: RemoteCall): Promise<Session> {
    if (call.stopped) throw call.failure();
    this.waiting++;
    try {
      const session = await call.wait((this.opening ??= this.open()));
      session.users++;
      return session;
    } finally {
      this.waiting--;
      if (this.retired) this.retire();
    }
  }

  private async open(): Promise<Session> {
    const { signal } = (this.handshake = new AbortController());
    try {
      const session = await this.shakeHands(signal);
      this.plan.keepsSessions = session.transport.inSession;
      this.plan.protocolVersion = session.profile.protocolVersion;
      this.plan.remembered = session.profile.dialect;
      this.current = session;
      this.listener.onOpened(session);
      this.closeIfDone(session);
      return session;
    } catch (error) {
      if (signal.aborted) throw new McpCatalogError('unavailable', 'The connection was closed.');
      this.plan.availability.failed(error);
      throw error;
    } finally {
      this.opening = this.handshake = undefined;
    }
  }

  private async shakeHands(signal: AbortSignal): Promise<Session> {
    const { endpoint } = this.plan;
    if (!this.isPersonal || endpoint.revision === 0) {
      await endpoint.reload();
      endpoint.forgetRedirect();
    }
    const { revision } = endpoint;
    const plan = { signal, listener: this.listener, ...this.plan };
    const session = await openSession(plan);
    if (endpoint.revision === revision) return session;
    // A credential changed meanwhile, so this session may belong to the account before.
    session.close();
    return openSession(plan);
  }

  /** Only our own errors leave here, and none claims that a call never ran once part of it has. */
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
