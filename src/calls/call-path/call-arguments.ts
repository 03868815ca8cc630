import { McpCatalogError, invalid } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import {
  type Flaw,
  MAX_ARGUMENT_BYTES,
  MAX_INPUT_DEPTH,
  findFlaw,
  inexactNumberAt,
  isUnsendableNumber,
} from '../../core/common/json/value-checks';

export interface CallArguments {
  args: JsonObject;
  bytes: number;
}

/** A private JSON copy, so that what is checked and approved is exactly what is sent. */
export function readArguments(input: unknown): CallArguments {
  const refuse = (message: string) =>
    invalid([{ field: 'arguments', message }], 'invalid_arguments');
  let flaw: Flaw | undefined;
  let json = '';
  try {
    flaw = findFlaw(input, MAX_INPUT_DEPTH, isUnsendableNumber);
    if (!flaw) json = JSON.stringify(input ?? {});
  } catch {
    throw refuse('must hold only JSON values');
  }
  if (flaw?.isTooDeep) throw refuse(`must be nested at most ${MAX_INPUT_DEPTH} levels deep`);
  if (flaw) throw invalid([inexactNumberAt(['arguments', ...flaw.path])], 'invalid_arguments');

  const args: unknown = json && JSON.parse(json);
  if (!isObject(args)) throw refuse('must be a JSON object');
  const bytes = Buffer.byteLength(json);
  if (bytes <= MAX_ARGUMENT_BYTES) return { args, bytes };
  const message = `The arguments must be at most ${MAX_ARGUMENT_BYTES / 2 ** 20} MiB of JSON.`;
  throw new McpCatalogError('body_too_large', message);
}
