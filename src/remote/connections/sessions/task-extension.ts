import { McpCatalogError } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { RemoteCall } from '../remote-call';
import { invalidReply, remoteError } from '../transport/refusal';
import type { Session } from './session';
import { TaskFollower } from './task-follower';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

/** Turns a server's `inputRequests` into the `inputResponses` for them. */
type Answerer = (requests: JsonObject) => Promise<JsonObject | undefined>;

/**
 * Follows the task with which a 2026-07-28 server has answered a tool call, and returns what a
 * plain call would have.
 */
export async function resultOfTask(
  session: Session,
  created: JsonObject,
  call: RemoteCall,
  answer: Answerer,
): Promise<JsonObject> {
  const task = new TaskFollower(session, call, created);
  try {
    await call.wait(untilEnded(task, answer));
    // The answer that announces a task need not hold its outcome, even if it has one by then.
    if (task.state === created && !(created.result ?? created.error))
      await call.wait(task.refresh());
    return outcomeOf(task.state, session.transport.endpoint.secrets());
  } catch (error) {
    throw task.giveUp(error);
  }
}

/** Polling goes on while a person answers, since the task may end without them. */
function untilEnded(task: TaskFollower, answer: Answerer): Promise<void> {
  // Each poll repeats the open questions, perhaps even after they have been answered.
  const asked = new Set<string>();
  const answerNewQuestions = async () => {
    const { status, inputRequests } = task.state;
    if (status !== 'input_required' || !isObject(inputRequests)) return;
    const fresh = Object.entries(inputRequests).filter(([key]) => !asked.has(key));
    if (fresh.length === 0) return;
    for (const [key] of fresh) asked.add(key);
    const inputResponses = await answer(Object.fromEntries(fresh));
    await task.request('tasks/update', { inputResponses });
  };
  return new Promise((resolve, reject) => {
    task.poll(() => void answerNewQuestions().catch(reject)).then(resolve, reject);
  });
}

function outcomeOf({ status, result, error }: JsonObject, secrets: string[]): JsonObject {
  if (status !== 'completed') {
    throw isObject(error)
      ? remoteError(error, secrets)
      : new McpCatalogError('server_failed', 'It has no result.');
  }
  if (!isObject(result)) throw invalidReply('its completed task has no result');
  const { resultType: _type, ...rest } = result;
  return rest;
}
