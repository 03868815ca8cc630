import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode } from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import { scrub } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import { RemoteCall } from '../remote-call';
import { Refusal, invalidReply, remoteCode } from '../transport/refusal';
import type { Session } from './session';

const DEFAULT_POLL_INTERVAL = SECOND;
const SHORTEST_POLL_INTERVAL = 100;
/** The task goes on at the server, so a few requests about it in a row may fail. */
const MAX_FAILURES = 3;
const ENDED: unknown[] = ['completed', 'failed', 'cancelled'];

/** Polls the task with which a server has answered a call, under 2025-11-25 or 2026-07-28. */
export class TaskFollower {
  readonly id: string;
  /** Set once the server has reported progress itself. */
  reportsProgress = false;
  private lastMessage: unknown;
  private reports = 0;

  constructor(
    private readonly session: Session,
    readonly call: RemoteCall,
    /** What the server last said of the task. */
    public state: JsonObject,
  ) {
    call.sent = true;
    if (typeof state.taskId !== 'string') throw invalidReply('its task has no id');
    this.id = state.taskId;
  }

  get hasEnded(): boolean {
    return ENDED.includes(this.state.status);
  }

  /**
   * Calls `onState` now and after each poll, until the task has ended. It rejects once the call is
   * over.
   */
  async poll(onState: () => void): Promise<void> {
    for (;;) {
      this.report();
      onState();
      if (this.hasEnded) return;
      await this.pause();
      await this.refresh();
    }
  }

  async refresh(): Promise<void> {
    this.state = await this.request('tasks/get');
    this.call.restartClock();
  }

  /** Sends a request about the task, and repeats it after a failure that may pass. */
  async request(method: string, params?: JsonObject): Promise<JsonObject> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.send(method, params, this.call.over);
      } catch (error) {
        if (isFinal(error) || failures > MAX_FAILURES) throw error;
        await this.pause(hasCode(error, 'server_busy') ? error.details.retryAfter : 0);
      }
    }
  }

  /** Cancels the task if it still runs, and returns the error for its call. */
  giveUp(error: unknown): unknown {
    if (this.hasEnded) return this.explain(error);
    this.session.transport.calls.abandoned(this);
    this.send('tasks/cancel').catch(() => {});
    return error;
  }

  /** Waits for the server's own interval, unless the call would time out between two polls. */
  private pause(retryAfter = 0): Promise<void> {
    const named = this.state.pollIntervalMs ?? this.state.pollInterval;
    const wanted = typeof named === 'number' ? named : DEFAULT_POLL_INTERVAL;
    const interval = Math.min(wanted, this.call.options.timeout / 2);
    const delay = Math.max(interval, SHORTEST_POLL_INTERVAL, retryAfter * SECOND);
    return sleep(delay, undefined, { signal: this.call.over });
  }

  /** Gives each new status message as progress, unless the server reports progress itself. */
  private report(): void {
    const { statusMessage: message } = this.state;
    if (this.reportsProgress || typeof message !== 'string' || message === this.lastMessage) return;
    this.lastMessage = message;
    const progress = { progress: this.reports++, message };
    this.session.transport.tell(this.call.options.onProgress, progress);
  }

  private send(method: string, params?: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
    const { timeout, onReplySize } = this.call.options;
    // Under 2026-07-28 the last poll brings the call's result.
    const bringsResult = method === 'tasks/get' && this.session.profile.dialect === 'stateless';
    const options = { timeout, signal, ...(bringsResult && { onReplySize }) };
    return RemoteCall.within(options, (asking) =>
      this.session.request(method, { ...params, taskId: this.id }, asking),
    );
  }

  /** A task that did not complete often has no result, and gives its reason only in its status. */
  private explain(error: unknown): unknown {
    const { status, statusMessage } = this.state;
    if (!hasCode(error, 'server_failed') || status === 'completed') return error;
    const secrets = this.session.transport.endpoint.secrets();
    const reason =
      typeof statusMessage === 'string' ? ` ("${excerpt(scrub(statusMessage, secrets))}")` : '';
    const ending = status === 'failed' ? 'failed' : 'was cancelled';
    const message = `The server's task ${ending}${reason}. ${error.message}`;
    return new McpCatalogError('server_failed', message, error.details);
  }
}

function isFinal(error: unknown): boolean {
  if (error instanceof Refusal) return error.sessionExpired;
  return remoteCode(error) !== undefined || hasCode(error, 'response_too_large');
}
