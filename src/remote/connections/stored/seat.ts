import { SECOND } from '../../../core/common/duration';
import type { JsonObject } from '../../../core/common/json/json';
import type { RequestId } from '../../../core/common/mcp-types';
import type { Mailboxes } from '../../../core/events/mailboxes';
import type { SessionKeeper } from '../sessions/session-keeper';
import type { StatefulSession } from '../sessions/stateful-session';
import type { SessionSharing } from '../transport/session-sharing';
import { type Mail, Peers } from './peers';
import type { SessionRecord, SessionStore } from './session-store';
import type { Departure, SessionRow } from './stored-session.repository';
import { StreamRelay } from './stream-relay';

/** Small enough that the ids of 200 seats fit in the 32 bits that some servers read them into. */
const IDS_PER_SEAT = 10_000_000;
/** Some balancers set a new cookie in every reply, which must not cost a write for every call. */
const COOKIE_WRITE_INTERVAL = SECOND;

interface SeatContext {
  store: SessionStore;
  mailboxes: Mailboxes;
  keeper: SessionKeeper;
  onLeft: () => void;
}

/** This replica's part in a stored session, from when it opens or joins it until it leaves. */
export class Seat implements SessionSharing {
  readonly peers: Peers;
  /** Set once the session has ended. It resolves when the user's slot is free for the next. */
  ending: Promise<void> | undefined;

  private readonly relay: StreamRelay;
  private cookiePause: NodeJS.Timeout | undefined;
  private savingCookies = Promise.resolve();
  private hasLeft = false;

  constructor(
    private readonly row: SessionRow,
    private readonly record: SessionRecord,
    readonly session: StatefulSession,
    private readonly context: SeatContext,
  ) {
    const { store, mailboxes, keeper } = context;
    this.peers = new Peers(mailboxes, record.mail, row, (mail) => this.receive(mail));
    const readSeats = () => store.rows.seatsOf(row.id);
    this.relay = new StreamRelay(session.transport, keeper.listener, this.peers, readSeats);
    session.transport.sharing = this;
  }

  get id(): string {
    return this.row.id;
  }

  get hasPeers(): boolean {
    return this.peers.any;
  }

  /** For how many milliseconds the session has not been used on this replica. */
  get idleFor(): number {
    const { isBusy, usedAt } = this.context.keeper;
    return isBusy ? 0 : Math.round(performance.now() - usedAt);
  }

  requestId(own: number): RequestId {
    const seat = this.row.lastSeat;
    return own < IDS_PER_SEAT ? seat * IDS_PER_SEAT + own : `${seat}-${own}`;
  }

  onStreamMessage(message: JsonObject, bytes: number): void {
    this.relay.onStreamMessage(message, bytes);
  }

  onStreamGap(): void {
    this.relay.reportGap();
  }

  onStreamClosed(): void {
    void this.peers.tell({ type: 'streamClosed', mustStayOpen: this.session.isPinged });
  }

  onCookiesChanged(): void {
    if (this.cookiePause || !this.saveCookies()) return;
    this.cookiePause = setTimeout(() => {
      this.cookiePause = undefined;
      this.onCookiesChanged();
    }, COOKIE_WRITE_INTERVAL).unref();
  }

  end(): void {
    // If this fails, the next replica to find the session lost ends it.
    if (!this.hasLeft) this.ending ??= this.context.store.end(this.id).catch(() => {});
  }

  /** The session was ended elsewhere. Calls under way finish in it. */
  onEnded(): void {
    this.ending ??= Promise.resolve();
    this.context.keeper.listener.onLost(this.session.transport);
  }

  async leave(): Promise<boolean> {
    if (this.hasLeft) return false;
    const departure = await this.depart();
    // If this fails, the session is ended when its lease runs out.
    return this.context.store.rows.leave(departure).catch(() => false);
  }

  /** Does all that leaving takes but the change to the row, for which it returns the values. */
  async depart(): Promise<Departure> {
    const { idleFor } = this;
    this.saveCookies();
    this.hasLeft = true;
    clearTimeout(this.cookiePause);
    this.context.onLeft();
    this.session.close();
    const farewell = this.ending ?? this.peers.tell({ type: 'left', idleFor });
    this.peers.close();
    await Promise.all([farewell, this.savingCookies]);
    const keepFor = this.context.store.idleTime - idleFor;
    return { id: this.id, seat: this.row.lastSeat, keepFor };
  }

  /** False if there was nothing to save. */
  private saveCookies(): boolean {
    const { transport } = this.session;
    const cookies = transport.cookies?.takeChanges() ?? [];
    if (cookies.length === 0 || this.ending || this.hasLeft) return false;
    const { store } = this.context;
    void this.peers.tell({ type: 'cookies', cookies });
    const sealed = store.seal(this.row, { ...this.record, transport: transport.save()! });
    // If this fails, the next change saves all the cookies again.
    this.savingCookies = this.savingCookies
      .then(() => store.rows.reseal(this.id, sealed))
      .catch(() => {});
    return true;
  }

  private receive(mail: Mail): void {
    const { session } = this;
    const { keeper } = this.context;
    if (mail.type === 'cookies') session.transport.restoreCookies(mail.cookies);
    else if (mail.type === 'streamClosed') session.takeStream(mail.mustStayOpen);
    else if (mail.type === 'left') {
      keeper.usedAt = Math.max(keeper.usedAt, performance.now() - mail.idleFor);
    } else this.relay.receive(mail);
  }
}
