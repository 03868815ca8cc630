import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { scrub } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import { MAX_ANSWER_WAIT, MAX_EXTENSION, RemoteCall } from '../remote-call';
import { Refusal, invalidReply, remoteCode } from '../transport/refusal';
import { RELATED_TASK, type RunningTask } from '../transport/running-tasks';
import type { Session } from './session';

const DEFAULT_POLL_INTERVAL = SECOND;
const SHORTEST_POLL_INTERVAL = 100;
/** The task goes on at the server, so a few polls in a row may fail. */
const MAX_FAILED_POLLS = 3;
const ENDED: unknown[] = ['completed', 'failed', 'cancelled'];

/** Calls a tool as a task of protocol 2025-11-25, and returns what a plain call would have. */
export async function callAsTask(
  session: Session,
  params: JsonObject & { _meta: JsonObject },
  call: RemoteCall,
): Promise<JsonObject> {
  const ttl = Math.ceil(call.options.timeout * MAX_EXTENSION + MAX_ANSWER_WAIT);
  const created = await session.request('tools/call', { ...params, task: { ttl } }, call);
  // A server may have the result at once.
  if (!isObject(created.task)) return created;
  call.sent = true;
  const id = created.task.taskId;
  if (typeof id !== 'string') throw invalidReply('its task has no id');
  const progressToken = String(params._meta.progressToken);
  const task = { id, call, progressToken, reportsProgress: false };
  return new TaskFollower(session, task, created.task).result();
}

class TaskFollower {
  private lastMessage: unknown;
  private reports = 0;

  constructor(
    private readonly session: Session,
    private readonly task: RunningTask,
    /** What the server last said of the task. */
    private state: JsonObject,
  ) {}

  async result(): Promise<JsonObject> {
    const { session, task } = this;
    const tasks = (session.transport.tasks ??= new Set()).add(task);
    try {
      // Polling goes on while `tasks/result` is open, which is where the task's questions arrive.
      await task.call.wait(new Promise<void>((ready, fail) => void this.poll(ready).catch(fail)));
      return withoutTask(await session.request('tasks/result', { taskId: task.id }, task.call));
    } catch (error) {
      if (!ENDED.includes(this.state.status)) this.cancel();
      throw this.explain(error);
    } finally {
      tasks.delete(task);
    }
  }

  /** Calls `onReady` once the task has a result or a question. It stops when the call is over. */
  private async poll(onReady: () => void): Promise<void> {
    const { call } = this.task;
    const signal = call.over;
    for (let failures = 0; ;) {
      this.report();
      const hasEnded = ENDED.includes(this.state.status);
      if (hasEnded || this.state.status === 'input_required') onReady();
      if (hasEnded) return;
      await sleep(this.pollInterval(), undefined, { signal });
      try {
        this.state = await this.ask('tasks/get', signal);
        failures = 0;
        call.restartClock();
      } catch (error) {
        const isFinal = error instanceof Refusal ? error.sessionExpired : remoteCode(error);
        if (isFinal || ++failures > MAX_FAILED_POLLS) throw error;
      }
    }
  }

  /** The server's own interval, unless the call would time out between two polls. */
  private pollInterval(): number {
    const { pollInterval } = this.state;
    const wanted = typeof pollInterval === 'number' ? pollInterval : DEFAULT_POLL_INTERVAL;
    return Math.max(Math.min(wanted, this.task.call.options.timeout / 2), SHORTEST_POLL_INTERVAL);
  }

  /** Gives each new status message as progress, unless the server reports progress itself. */
  private report(): void {
    const { statusMessage: message } = this.state;
    const { call, reportsProgress } = this.task;
    if (reportsProgress || typeof message !== 'string' || message === this.lastMessage) return;
    this.lastMessage = message;
    this.session.transport.tell(call.options.onProgress, { progress: this.reports++, message });
  }

  private cancel(): void {
    this.session.transport.abandoned(this.task);
    this.ask('tasks/cancel').catch(() => {});
  }

  private ask(method: string, signal?: AbortSignal): Promise<JsonObject> {
    const { id: taskId, call } = this.task;
    return RemoteCall.within({ timeout: call.options.timeout, signal }, (asking) =>
      this.session.request(method, { taskId }, asking),
    );
  }

  /** A task that did not complete often has no result, and gives its reason only in its status. */
  private explain(error: unknown): unknown {
    const { status, statusMessage } = this.state;
    if (!hasCode(error, 'server_failed') || (status !== 'failed' && status !== 'cancelled')) {
      return error;
    }
    const secrets = this.session.transport.endpoint.secrets();
    const reason =
      typeof statusMessage === 'string' ? ` ("${excerpt(scrub(statusMessage, secrets))}")` : '';
    const ending = status === 'failed' ? 'failed' : 'was cancelled';
    const message = `The server's task ${ending}${reason}. ${error.message}`;
    return new McpCatalogError('server_failed', message, error.details);
  }
}

/** The caller made a plain call, and could do nothing with the task's id. */
function withoutTask({ _meta, ...result }: JsonObject): JsonObject {
  const { [RELATED_TASK]: _task, ...meta } = isObject(_meta) ? _meta : ({} as JsonObject);
  return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
}
