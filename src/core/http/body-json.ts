import { invalid } from '../common/errors';
import { changedNumbersIn } from '../common/json/changed-numbers';
import { parseExactJson } from '../common/json/exact-json';
import { isExactNumber } from '../common/json/exact-number';
import { bodyTooDeep, refuseNumbers } from './body-numbers';
import { bodyText } from './body-reader';
import { type HttpRequest, rawRequest } from './platform';

/** What came of parsing a body before its route ran. */
const parsedAhead = new WeakMap<object, PromiseSettledResult<unknown>>();

/** Keeps the value of a body that is parsed in turns, or its error, for the route. */
export async function parseAhead(request: HttpRequest, parsing: Promise<unknown>): Promise<void> {
  const [outcome] = await Promise.allSettled([parsing]);
  parsedAhead.set(rawRequest(request), outcome);
}

/** The body as JSON, whatever its Content-Type says. An empty one is `{}`. */
export function bodyJson(request: HttpRequest): unknown {
  if (bodyText(request).trim() === '') return {};
  return parseBody(request, (error) => {
    // The parser's own message quotes the body, which may hold a secret.
    const where = /at position \d+/.exec(error.message)?.[0];
    return invalid([{ field: 'body', message: `is not valid JSON${where ? ` ${where}` : ''}` }]);
  });
}

/** Parses the body, and refuses a number that JavaScript would change unless `replaceExact` takes it out. */
export function parseBody(
  request: HttpRequest,
  notJson: (error: Error) => Error,
  replaceExact?: (body: unknown) => void,
): unknown {
  const text = bodyText(request);
  const ahead = parsedAhead.get(rawRequest(request));
  if (ahead?.status === 'rejected') {
    // A position in the parser's error would be one in a piece, not in the body.
    throw ahead.reason instanceof RangeError ? bodyTooDeep() : notJson(new SyntaxError());
  }
  let body: unknown;
  try {
    body = ahead ? ahead.value : JSON.parse(text);
  } catch (error) {
    throw notJson(error as Error);
  }
  if (changedNumbersIn(text).length > 0) {
    if (!ahead) body = parseExactJson(text, body);
    replaceExact?.(body);
    refuseNumbers(body, isExactNumber);
  }
  return body;
}
