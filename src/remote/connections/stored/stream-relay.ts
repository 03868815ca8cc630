import { SECOND } from '../../../core/common/duration';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { within } from '../../../core/common/waiting';
import type { SessionListener } from '../sessions/session';
import type { QuestionClaim } from '../transport/calls-in-flight';
import type { HttpTransport } from '../transport/http-transport';
import { relatedTaskId } from '../transport/running-tasks';
import type { Mail, Peers } from './peers';

/** Each message that is passed on is a write to the database. */
const MAX_PER_SECOND = 20;
const MAX_NOTIFICATION_BYTES = 16 * 1024;
const MAX_QUESTION_BYTES = 256 * 1024;
/** A replica that has not said by now whether a question is its own has died. */
const CLAIM_WAIT = 2 * SECOND;
const CHANGE = /^notifications\/(\w+\/list_changed|resources\/updated)$/;

/**
 * A server gives a session one GET stream, or sends each message on only one. So the replica that
 * gets a message passes it on to the others that are in the session.
 */
export class StreamRelay {
  private secondBegan = -Infinity;
  private passed = 0;
  private gapTimer: NodeJS.Timeout | undefined;
  private questions = 0;
  private readonly asking = new Map<number, (seat: number, claim: QuestionClaim) => void>();

  constructor(
    private readonly transport: HttpTransport,
    private readonly listener: SessionListener,
    private readonly peers: Peers,
    private readonly readSeats: () => Promise<number[]>,
  ) {}

  onStreamMessage(message: JsonObject, bytes: number): void {
    const { transport, peers } = this;
    const { id, method, params } = message;
    if (method === 'elicitation/create' && id !== undefined) {
      return void this.route(message, bytes).catch(() => this.decline(message));
    }
    transport.receive(message, bytes);
    if (!peers.any || id !== undefined || typeof method !== 'string') return;
    const isChange = CHANGE.test(method);
    const isOthersProgress =
      method === 'notifications/progress' &&
      isObject(params) &&
      !transport.calls.awaitsProgress(params);
    if (!isChange && !isOthersProgress && method !== 'notifications/cancelled') return;
    if (bytes <= MAX_NOTIFICATION_BYTES && this.hasRoom())
      void peers.tell({ type: 'message', message });
    else if (isChange) this.reportGap();
  }

  /** Has the others read their lists and resources again, at most once a second. */
  reportGap(): void {
    if (this.gapTimer) return;
    this.gapTimer = setTimeout(() => {
      this.gapTimer = undefined;
      if (!this.transport.closed) void this.peers.tell({ type: 'gap' });
    }, SECOND).unref();
  }

  receive(mail: Mail): void {
    if (mail.type === 'message') this.transport.receive(mail.message, 0);
    else if (mail.type === 'gap') this.listener.onGap();
    else if (mail.type === 'claim') this.asking.get(mail.question)?.(mail.from, mail.claim);
    else if (mail.type === 'whose') {
      const claim = this.transport.calls.claimOn(mail.taskId);
      void this.peers.tell({ type: 'claim', question: mail.question, claim }, [mail.from]);
    }
  }

  /** Gives a question to the replica with its task, or with the only call that could have caused it. */
  private async route(message: JsonObject, bytes: number): Promise<void> {
    const { transport, peers } = this;
    const taskId = relatedTaskId(message.params);
    const own = transport.calls.claimOn(taskId);
    if (own === 'task') return transport.receive(message, bytes);
    if (bytes > MAX_QUESTION_BYTES || !this.hasRoom()) return this.decline(message);

    const claims = [...(await this.askOthers(taskId)).set(peers.seat, own)];
    const possible = claims.filter(([, claim]) => claim !== 'none');
    const [seat] =
      possible.find(
        ([, claim]) => claim === 'task' || (claim === 'call' && possible.length === 1),
      ) ?? [];
    if (seat === undefined) this.decline(message);
    else if (seat === peers.seat) transport.receive(message, bytes);
    else await peers.tell({ type: 'message', message }, [seat]);
  }

  private async askOthers(taskId: string | undefined): Promise<Map<number, QuestionClaim>> {
    // The row is read, since the news that a replica has joined may be slower than its first call.
    const others = (await this.readSeats()).filter((seat) => seat !== this.peers.seat);
    const claims = new Map<number, QuestionClaim>();
    if (others.length === 0) return claims;
    const question = this.questions++;
    const answered = new Promise<void>((resolve) =>
      this.asking.set(question, (seat, claim) => {
        if (claims.set(seat, claim).size === others.length) resolve();
      }),
    );
    void this.peers.tell({ type: 'whose', question, taskId }, others);
    await within(CLAIM_WAIT, answered, () => {});
    this.asking.delete(question);
    return claims;
  }

  /** A question that belongs to no call is declined. */
  private decline({ id }: JsonObject): void {
    void this.transport.notify({ jsonrpc: '2.0', id, result: { action: 'decline' } });
  }

  private hasRoom(): boolean {
    const now = performance.now();
    if (now - this.secondBegan >= SECOND) [this.secondBegan, this.passed] = [now, 0];
    return ++this.passed <= MAX_PER_SECOND;
  }
}
