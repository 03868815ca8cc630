import { type HttpRequest, rawRequest } from '../../../core/http/platform';

/** What clients write for a value that they do not have yet. */
const NOTHING = /^(null|nil|none|undefined|)$/i;

/** A header that has one value. It counts as left out if it is empty, and once if it is repeated. */
export function plainHeader(request: HttpRequest, name: string): string | undefined {
  const sent = rawRequest(request).headers[name]?.toString() ?? '';
  const value = sent.includes(',') ? [...new Set(sent.split(/ *, */))].join() : sent;
  return NOTHING.test(value) ? undefined : value;
}
