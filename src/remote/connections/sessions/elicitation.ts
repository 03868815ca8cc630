import { type JsonObject, isObject } from '../../../core/common/json/json';
import {
  MAX_INPUT_DEPTH,
  findFlaw,
  isUnsendableNumber,
} from '../../../core/common/json/value-checks';
import type { McpElicitation, McpElicitationAnswer } from '../../../core/common/mcp-types';
import { onAbort } from '../../../core/common/waiting';
import type { RemoteCall } from '../remote-call';

export const MAX_QUESTIONS_PER_CALL = 32;

type FormContent = NonNullable<McpElicitationAnswer['content']>;

/**
 * Puts a server's question to the caller that it belongs to. It is declined if there is no such
 * caller, and cancelled if they fail or do not answer in time.
 */
export async function elicit(
  question: unknown,
  call: RemoteCall | undefined,
  { withdrawn, key }: { withdrawn?: AbortSignal; key?: string },
): Promise<McpElicitationAnswer> {
  const ask = call?.options.onElicitation;
  if (!ask || !isQuestion(question) || ++call.questionsAsked > MAX_QUESTIONS_PER_CALL) {
    return { action: 'decline' };
  }

  const asking = new AbortController();
  const giveUp = () => asking.abort();
  const reasons = withdrawn ? [call.over, withdrawn] : [call.over];
  if (reasons.some((reason) => reason.aborted)) return { action: 'cancel' };
  const stopListening = onAbort(reasons, giveUp);
  const timer = setTimeout(giveUp, call.pauseClock());
  try {
    const answer = await new Promise<McpElicitationAnswer>((resolve, reject) => {
      asking.signal.addEventListener('abort', reject);
      Promise.resolve(ask(question, asking.signal, key)).then(resolve, reject);
    });
    if (answer.action !== 'accept') return { action: answer.action };
    if (question.mode === 'url') return { action: 'accept' };
    // JSON would turn a NaN into null, which is not what was answered.
    if (findFlaw(answer.content, MAX_INPUT_DEPTH, isUnsendableNumber)) return { action: 'cancel' };
    return { action: 'accept', content: withDefaults(question.requestedSchema, answer.content) };
  } catch {
    return { action: 'cancel' };
  } finally {
    clearTimeout(timer);
    stopListening();
    call.resumeClock();
  }
}

function isQuestion(value: unknown): value is McpElicitation {
  if (!isObject(value) || typeof value.message !== 'string') return false;
  // Any other scheme, such as `javascript:`, would run in the page that shows the link.
  if (value.mode === 'url') {
    const { url } = value;
    return typeof url === 'string' && /^https?:\/\//i.test(url) && URL.canParse(url);
  }
  return (value.mode ?? 'form') === 'form' && isObject(value.requestedSchema);
}

/** A field that is null was emptied on purpose, so it is left out and gets no default. */
export function withDefaults(schema: JsonObject, content?: JsonObject): FormContent {
  const defaults = Object.entries(isObject(schema.properties) ? schema.properties : {}).flatMap(
    ([name, field]) => (isObject(field) && 'default' in field ? [[name, field.default]] : []),
  );
  const filled = Object.entries({ ...Object.fromEntries(defaults), ...content });
  return Object.fromEntries(filled.filter(([, value]) => value !== null)) as FormContent;
}
