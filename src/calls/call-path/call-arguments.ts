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
import { leaseOf } from '../../core/memory/counted-arguments';
import { parsedSize } from '../../core/memory/parsed-size';
import type { CallContext } from './call-context';

export interface CallArguments {
  args: JsonObject;
  /** Their size as JSON. */
  bytes: number;
  /** What they take of the heap. */
  size: number;
}

/** Checks arguments and makes a private copy, so that what is checked and approved is exactly what is sent. */
export function readArguments(input: unknown): CallArguments {
  const refuse = (message: string) =>
    invalid([{ field: 'arguments', message }], 'invalid_arguments');
  let flaw: Flaw | undefined;
  let json: string | undefined;
  try {
    flaw = findFlaw(input, MAX_INPUT_DEPTH, isUnsendableNumber);
    if (!flaw) json = JSON.stringify(input ?? {});
  } catch {
    throw refuse('must hold only JSON values');
  }
  if (flaw?.isTooDeep) throw refuse(`must be nested at most ${MAX_INPUT_DEPTH} levels deep`);
  if (flaw) throw invalid([inexactNumberAt(['arguments', ...flaw.path])], 'invalid_arguments');

  const bytes = Buffer.byteLength(json ?? '');
  if (bytes > MAX_ARGUMENT_BYTES) {
    const message = `The arguments must be at most ${MAX_ARGUMENT_BYTES / 2 ** 20} MiB of JSON.`;
    throw new McpCatalogError('body_too_large', message);
  }
  const lease = leaseOf(input);
  const args: unknown = lease ? input : json && JSON.parse(json);
  if (!isObject(args)) throw refuse('must be a JSON object');
  return { args, bytes, size: lease?.size ?? parsedSize(json ?? '') };
}

/** The call with other arguments, and their sizes. */
export function withReadArguments(
  call: CallContext,
  { args, bytes, size }: CallArguments,
): CallContext {
  return { ...call, request: { ...call.request, args, argumentBytes: bytes, argumentSize: size } };
}
