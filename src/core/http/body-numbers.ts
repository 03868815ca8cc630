import { McpCatalogError, invalid } from '../common/errors';
import { findFlaw, inexactNumberAt } from '../common/json/value-checks';

/** Deeper than any route accepts, and shallow enough to be written as text again. */
const MAX_PARSED_DEPTH = 128;

/** JavaScript would silently turn a 19-digit id into another, and a tool would act on that one. */
export function refuseNumbers(body: unknown, isRefused: (value: unknown) => boolean): void {
  const flaw = findFlaw(body, MAX_PARSED_DEPTH, isRefused);
  if (flaw) throw flaw.isTooDeep ? bodyTooDeep() : invalid([inexactNumberAt(flaw.path)]);
}

export function bodyTooDeep(): McpCatalogError {
  const message = `must be nested at most ${MAX_PARSED_DEPTH} levels deep`;
  return invalid([{ field: 'body', message }]);
}
