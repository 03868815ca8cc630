import { isObject } from '../../../core/common/json/json';
import type { RemoteCall } from '../remote-call';

/** The key in `_meta` with which a message names the task that it belongs to. */
export const RELATED_TASK = 'io.modelcontextprotocol/related-task';

/** A call that the server has answered with a task, and goes on working at. */
export interface RunningTask {
  id: string;
  call: RemoteCall;
  /** The token of the request that made the task, which holds for as long as the task runs. */
  progressToken: string;
  /** Set once the server has reported progress itself. */
  reportsProgress: boolean;
}

export function relatedTaskId(params: unknown): string | undefined {
  const related = isObject(params) && isObject(params._meta) && params._meta[RELATED_TASK];
  return isObject(related) && typeof related.taskId === 'string' ? related.taskId : undefined;
}
