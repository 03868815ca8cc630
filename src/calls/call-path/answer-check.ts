import { isEmail, isISO8601, isRFC3339 } from 'class-validator';
import type { FieldProblem } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import type { McpRequestHooks } from '../../core/common/mcp-types';
import { excerpt } from '../../core/common/text';
import { entriesOf } from '../../remote/catalog/models/schema-reading';
import { InlineCheck } from '../../remote/catalog/schemas/inline-check';
import { withDefaults } from '../../remote/connections/sessions/elicitation';

const isRealDate = (text: string) => isISO8601(text, { strict: true });

/** The formats that the protocol allows in a question. */
const FORMATS = new Map<unknown, [test: (text: string) => boolean, message: string]>([
  ['email', [(text) => isEmail(text, { require_tld: false }), 'must be an email address']],
  ['uri', [(text) => URL.canParse(text), 'must be a whole address, such as https://example.com']],
  [
    'date',
    [
      (text) => /^\d{4}-\d\d-\d\d$/.test(text) && isRealDate(text),
      'must be a date, such as 2030-01-31',
    ],
  ],
  [
    'date-time',
    [
      (text) => isRFC3339(text) && isRealDate(text.slice(0, 10)),
      'must be a date and time, such as 2030-01-31T12:00:00Z',
    ],
  ],
]);

/** Where a filled-in form misses its question's schema. What is too costly to check is left to the server. */
export function answerProblems(schema: JsonObject, content?: JsonObject): FieldProblem[] {
  const sent = withDefaults(schema, content);
  const problems = [...schemaProblems(schema, sent), ...formatProblems(schema, sent)];
  // A list of titled choices reports each choice that was not taken, and the last problem sums them up.
  const byField = new Map(problems.map(({ field, message }) => [field, message]));
  return [...byField].map(([field, message]) => ({
    field: excerpt(`content${field}`, 200),
    message: /must (match .* in (one|any)Of|be equal to constant)/.test(message)
      ? 'must be one of the choices'
      : excerpt(message),
  }));
}

type Ask = NonNullable<McpRequestHooks['onElicitation']>;

/** Wraps a caller's hook, so that a form which misses its schema is sent as `cancel`. */
export function checkingAnswers(ask: Ask, warn: (warning: string) => void): Ask {
  return async (question, signal, key) => {
    const answer = await ask(question, signal, key);
    if (question.mode === 'url' || answer.action !== 'accept') return answer;
    const [problem] = answerProblems(question.requestedSchema, answer.content);
    if (!problem) return answer;
    warn(`An answer to the server's question was not sent: ${problem.field} ${problem.message}.`);
    return { action: 'cancel' };
  };
}

function schemaProblems(schema: JsonObject, sent: JsonObject): FieldProblem[] {
  try {
    const found = InlineCheck.of(schema, false)?.check(sent);
    return Array.isArray(found) ? found : [];
  } catch {
    // The server's schema is invalid, which is not the fault of whoever answers.
    return [];
  }
}

function formatProblems(schema: JsonObject, sent: JsonObject): FieldProblem[] {
  return entriesOf(schema.properties).flatMap(([name, property]) => {
    const format = FORMATS.get(isObject(property) && property.format);
    const value = sent[name];
    if (!format || typeof value !== 'string' || format[0](value)) return [];
    return { field: `.${name}`, message: format[1] };
  });
}
