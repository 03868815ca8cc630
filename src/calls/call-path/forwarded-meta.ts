import { invalid } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import {
  MAX_INPUT_DEPTH,
  findFlaw,
  inexactNumberAt,
  isUnsendableNumber,
} from '../../core/common/json/value-checks';

export const MAX_BYTES = 16 * 1024;

/** A private copy of those keys of a caller's `_meta` that the server's `forwardMeta` lists. */
export function forwardedMeta(
  given: unknown,
  keys: readonly string[] = [],
): JsonObject | undefined {
  if (given === undefined || given === null) return undefined;
  if (!isObject(given)) throw refusal('must be a JSON object');
  const listed = keys.filter((key) => Object.hasOwn(given, key));
  if (listed.length === 0) return undefined;

  const meta = Object.fromEntries(listed.map((key) => [key, given[key]]));
  const flaw = findFlaw(meta, MAX_INPUT_DEPTH, isUnsendableNumber);
  if (flaw?.isTooDeep) throw refusal(`must be nested at most ${MAX_INPUT_DEPTH} levels deep`);
  if (flaw) throw invalid([inexactNumberAt(['_meta', ...flaw.path])]);
  let json: string;
  try {
    json = JSON.stringify(meta);
  } catch {
    throw refusal('must hold only JSON values');
  }
  if (Buffer.byteLength(json) <= MAX_BYTES) return JSON.parse(json) as JsonObject;
  throw refusal(`must have at most ${MAX_BYTES / 1024} KiB in the keys that are passed on`);
}

function refusal(message: string) {
  return invalid([{ field: '_meta', message }]);
}
