import { type JsonObject, isObject } from '../../../core/common/json/json';
import { MAX_ANSWER_WAIT, MAX_EXTENSION, type RemoteCall } from '../remote-call';
import { RELATED_TASK } from '../transport/running-tasks';
import type { Session } from './session';
import { TaskFollower } from './task-follower';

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

  const progressToken = String(params._meta.progressToken);
  const task = Object.assign(new TaskFollower(session, call, created.task), { progressToken });
  const tasks = (session.transport.calls.tasks ??= new Set()).add(task);
  try {
    await call.wait(hasResultOrQuestion(task));
    return withoutTask(await session.request('tasks/result', { taskId: task.id }, call));
  } catch (error) {
    throw task.giveUp(error);
  } finally {
    tasks.delete(task);
  }
}

/** Polling goes on while `tasks/result` is open, which is where the task's questions arrive. */
function hasResultOrQuestion(task: TaskFollower): Promise<void> {
  return new Promise((resolve, reject) => {
    task.poll(() => task.state.status === 'input_required' && resolve()).then(resolve, reject);
  });
}

/** The caller made a plain call, and could do nothing with the task's id. */
function withoutTask({ _meta, ...result }: JsonObject): JsonObject {
  const { [RELATED_TASK]: _task, ...meta } = isObject(_meta) ? _meta : ({} as JsonObject);
  return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
}
