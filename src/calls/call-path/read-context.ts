import { McpCatalogError, invalid } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { excerpt } from '../../core/common/text';
import { isText } from '../../core/common/validation';
import type { McpCallContext } from '../../core/options/interceptor';

const FIELDS = ['agentId', 'runId', 'toolCallId'];
export const MAX_CONTEXT_ID_LENGTH = 256;
const NO_CONTEXT: McpCallContext = Object.freeze({});

/** Checks a call's `context` and makes a copy. It is written by hand, since it runs for every call that has one. */
export function readContext(input: unknown): McpCallContext {
  if (input === undefined || input === null) return NO_CONTEXT;
  if (!isObject(input))
    throw refusal('context', `must be an object with any of ${FIELDS.join(', ')}`);
  const context: Record<string, string> = {};
  for (const [field, value] of Object.entries(input)) {
    if (!FIELDS.includes(field))
      throw refusal(
        `context.${excerpt(field, 60)}`,
        `is not a known field; the fields are ${FIELDS.join(', ')}`,
      );
    if (value === undefined || value === null) continue;
    const id = Number.isSafeInteger(value) ? String(value as number) : value;
    if (!isText(id, MAX_CONTEXT_ID_LENGTH))
      throw refusal(
        `context.${field}`,
        `must be a string of at most ${MAX_CONTEXT_ID_LENGTH} characters`,
      );
    if (id.trim() !== '') context[field] = id.trim();
  }
  return Object.freeze(context);
}

function refusal(field: string, message: string): McpCatalogError {
  return invalid([{ field, message }]);
}
