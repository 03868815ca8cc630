import { MINUTE } from '../../../core/common/duration';
import { InFlight } from '../../../core/common/in-flight';
import type { JsonObject } from '../../../core/common/json/json';
import type { RemoteCall } from '../remote-call';
import type { PendingRequest } from './pending-request';
import { type RunningTask, relatedTaskId } from './running-tasks';

/** How long a call that we gave up on is assumed to go on running at the server. */
const ABANDONED_CALL_LIFE = 10 * MINUTE;

/**
 * Which of a transport's calls could have caused a question that came outside any request's stream:
 * the task that it names, exactly one call, one of several, or none.
 */
export type QuestionClaim = 'task' | 'call' | 'unclear' | 'none';

/** One transport's open requests and running tasks. It knows which call each message belongs to. */
export class CallsInFlight {
  readonly pending = new InFlight<unknown, PendingRequest>();
  tasks: Set<RunningTask> | undefined;
  private abandonedCallUntil = 0;

  abandoned({ call }: { call: RemoteCall }): void {
    if (call.forUser) this.abandonedCallUntil = Date.now() + ABANDONED_CALL_LIFE;
  }

  claimOn(taskId: string | undefined): QuestionClaim {
    if (this.taskWithId(taskId)) return 'task';
    const { length } = this.usersCalls();
    if (length > 1 || this.abandonedCallUntil > Date.now()) return 'unclear';
    return length === 1 ? 'call' : 'none';
  }

  awaitsProgress({ progressToken }: JsonObject): boolean {
    return this.reporting(progressToken) !== undefined;
  }

  /** The call whose progress comes with this token. */
  reporting(token: unknown): RemoteCall | undefined {
    return (this.find(token) ?? this.taskReporting(token))?.call;
  }

  /**
   * Calls share a session, perhaps those of several users, so a question outside any request's
   * stream is given to a call only if no other call could have caused it.
   */
  ownerOf(
    via: PendingRequest | undefined,
    params: unknown,
    inSession: boolean,
  ): RemoteCall | undefined {
    const taskId = relatedTaskId(params);
    const task = this.taskWithId(taskId);
    if (task) return task.call;
    if (via) return via.call;
    // Without a session, the GET stream also carries messages about other replicas' calls, so none
    // can be matched to a call.
    return inSession && this.claimOn(taskId) === 'call' ? this.usersCalls()[0] : undefined;
  }

  /** Some servers echo a numeric id as a string. */
  find(id: unknown): PendingRequest | undefined {
    return (
      this.pending.get(id) ?? (typeof id === 'string' ? this.pending.get(Number(id)) : undefined)
    );
  }

  private taskWithId(taskId: string | undefined): RunningTask | undefined {
    return [...(this.tasks ?? [])].find(({ id }) => id === taskId);
  }

  private usersCalls(): RemoteCall[] {
    const calls = new Set(
      [...this.pending.values(), ...(this.tasks ?? [])].map(({ call }) => call),
    );
    return [...calls].filter(({ forUser }) => forUser);
  }

  private taskReporting(token: unknown): RunningTask | undefined {
    if (typeof token !== 'string' && typeof token !== 'number') return undefined;
    const task = [...(this.tasks ?? [])].find(({ progressToken }) => progressToken === `${token}`);
    if (task) task.reportsProgress = true;
    return task;
  }
}
