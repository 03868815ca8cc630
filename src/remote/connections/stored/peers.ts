import type { JsonObject } from '../../../core/common/json/json';
import type { Mailboxes } from '../../../core/events/mailboxes';
import type { QuestionClaim } from '../transport/calls-in-flight';
import type { Cookie } from '../transport/session-cookies';
import type { SessionRow } from './stored-session.repository';

type Content =
  | { type: 'joined' }
  | { type: 'left'; idleFor: number }
  | { type: 'cookies'; cookies: Cookie[] }
  /** The sender has let go of the GET stream. */
  | { type: 'streamClosed'; mustStayOpen: boolean }
  /** Something that came on the GET stream. */
  | { type: 'message'; message: JsonObject }
  /** Something on the GET stream may have been missed. */
  | { type: 'gap' }
  /** Asks whether a question could belong to one of the receiver's calls. `claim` is the answer. */
  | { type: 'whose'; question: number; taskId: string | undefined }
  | { type: 'claim'; question: number; claim: QuestionClaim };

export type Mail = Content & { from: number };

/** The other replicas in one stored session, by their seats, and the mail to and from them. */
export class Peers {
  readonly seat: number;
  /** Stops receiving. */
  readonly close: () => void;

  private readonly seats: Set<number>;
  private onFirst: (() => void) | undefined;

  constructor(
    private readonly mailboxes: Mailboxes,
    private readonly secret: string,
    { seats, lastSeat }: SessionRow,
    receive: (mail: Mail) => void,
  ) {
    this.seat = lastSeat;
    this.seats = new Set(seats.filter((seat) => seat !== lastSeat));
    this.close = mailboxes.listen(this.addressOf(lastSeat), (mail: Mail) => {
      if (mail.type === 'left') this.seats.delete(mail.from);
      if (mail.type !== 'joined') return receive(mail);
      this.seats.add(mail.from);
      this.onFirst?.();
    });
    void this.tell({ type: 'joined' });
  }

  get any(): boolean {
    return this.seats.size > 0;
  }

  /** Resolves once another replica is in the session. */
  async first(): Promise<void> {
    if (!this.any) await new Promise<void>((resolve) => (this.onFirst = resolve));
  }

  /** It never rejects. Mail is lost only during a database outage, when no call is sent either. */
  async tell(content: Content, seats: Iterable<number> = this.seats): Promise<void> {
    const mail = { ...content, from: this.seat };
    await Promise.allSettled(
      [...seats].map((seat) => this.mailboxes.send(this.addressOf(seat), mail)),
    );
  }

  private addressOf(seat: number): string {
    return `${this.secret} ${seat}`;
  }
}
