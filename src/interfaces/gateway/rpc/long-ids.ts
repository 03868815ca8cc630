import { McpExactNumber, isExactNumber } from '../../../core/common/json/exact-number';
import { isObject } from '../../../core/common/json/json';

// Clients in other languages use 64-bit integers as ids and progress tokens. The SDK takes no such
// number, so it is carried as a string with a mark, and written as a number again on the way out.

/** The same on every replica, since a cancellation may name a request that runs on another. */
const MARK = '\u0001number:';
const MARKED = new RegExp(`^${MARK}(-?[1-9]\\d{0,39})$`);

export function markLongIds(body: unknown): void {
  for (const message of [body].flat().filter(isObject)) {
    const params = isObject(message.params) ? message.params : {};
    mark(message, 'id');
    mark(params, 'requestId');
    mark(params._meta, 'progressToken');
  }
}

/** An id or a progress token as its client wrote it. */
export function asSent(id: string | number): string | number | McpExactNumber {
  const digits = typeof id === 'string' && MARKED.exec(id)?.[1];
  return digits ? new McpExactNumber(digits) : id;
}

function mark(holder: unknown, key: string): void {
  if (!isObject(holder) || !isExactNumber(holder[key])) return;
  const marked = MARK + holder[key].text;
  if (MARKED.test(marked)) holder[key] = marked;
}
