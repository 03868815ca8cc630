import { forEachLeaf, parseExactJson } from '../../../core/common/json/exact-json';
import { isExactNumber } from '../../../core/common/json/exact-number';
import { type JsonObject, isDeeperThan, isObject } from '../../../core/common/json/json';
import { MAX_RESULT_DEPTH, findFlaw, resultTooDeep } from '../../../core/common/json/value-checks';

/** The methods whose results are passed on to a caller. The rest describe the server. */
const RELAYED = new Set([
  'tools/call',
  'resources/read',
  'prompts/get',
  'completion/complete',
  'tasks/get',
  'tasks/result',
]);

/** The value of a text with its numbers exact, or undefined if it is not JSON. */
export function parseMessages(text: string): unknown {
  try {
    const parsed: unknown = JSON.parse(text);
    return isResultWithoutNumbers(parsed) ? parsed : parseExactJson(text, parsed);
  } catch {
    return undefined;
  }
}

/** The JSON-RPC messages in a parsed text. */
export function messagesIn(parsed: unknown): JsonObject[] {
  const messages = (Array.isArray(parsed) ? parsed : [parsed]).filter(isMessage);
  for (const { method, params } of messages) {
    if (method === 'elicitation/create' && isObject(params)) roundQuestions(params);
  }
  return messages;
}

/** A notification that is nested more deeply than a result may be is not passed on. */
export function isTooDeepToRelay({ id, params }: JsonObject): boolean {
  return id === undefined && isDeeperThan(params, MAX_RESULT_DEPTH);
}

/**
 * Rounds the numbers of definitions and questions in place. Returns an error if the result is
 * nested too deeply to pass on.
 */
export function prepareResult(
  method: string,
  result: JsonObject,
  bytes: number,
): Error | undefined {
  if (!RELAYED.has(method)) {
    roundDefinitions(result);
    return undefined;
  }
  // Each level of nesting takes two brackets, so a short reply cannot be too deep.
  if (bytes > 2 * MAX_RESULT_DEPTH && isDeeperThan(result, MAX_RESULT_DEPTH)) {
    return resultTooDeep();
  }
  if (isObject(result.inputRequests)) roundQuestions(result.inputRequests);
  return undefined;
}

/**
 * Definitions get ordinary JavaScript numbers: validators need them, and stored versions hash them.
 */
function roundDefinitions(result: JsonObject): void {
  forEachLeaf(result, (leaf, holder, key) => {
    if (isExactNumber(leaf)) holder[key] = Number(leaf);
  });
}

/** A form's schema is rounded too, but loses a default that would be sent back as another number. */
function roundQuestions(questions: JsonObject): void {
  forEachLeaf(questions, (leaf, holder, key) => {
    if (key === 'default' && isExactNumber(leaf)) delete holder.default;
  });
  roundDefinitions(questions);
}

/** Most large results are a few long strings, whose text then needs no second look. */
function isResultWithoutNumbers(message: unknown): boolean {
  if (!isObject(message) || !isObject(message.result) || 'error' in message) return false;
  return !findFlaw(message.result, MAX_RESULT_DEPTH, (leaf) => typeof leaf === 'number');
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && ('jsonrpc' in value || ('id' in value && 'result' in value));
}
