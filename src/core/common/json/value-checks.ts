import { type FieldProblem, McpCatalogError } from '../errors';
import { excerpt } from '../text';
import { isExactNumber } from './exact-number';
import { type JsonObject, isContainer } from './json';

/** The most that a call's arguments may take as JSON. */
export const MAX_ARGUMENT_BYTES = 4 * 2 ** 20;
/** How deeply a call's arguments, or any other field of a request, may be nested. The value itself is level 1. */
export const MAX_INPUT_DEPTH = 64;
/** How deeply a result may be nested. Code that walks a far deeper one would overflow the stack. */
export const MAX_RESULT_DEPTH = 256;

export function resultTooDeep(): McpCatalogError {
  const message = `The request ran, but its result is nested more than ${MAX_RESULT_DEPTH} levels deep, or contains itself.`;
  return new McpCatalogError('response_too_large', message);
}

export interface Flaw {
  /** The keys that lead to it. */
  path: string[];
  isTooDeep: boolean;
}

/**
 * The first place that is nested too deeply or holds a flawed value. It follows `toJSON`, as
 * `JSON.stringify` will, and is safe on any input, since a cycle counts as too deep.
 */
export function findFlaw(
  given: unknown,
  maxDepth: number,
  isFlawed: (leaf: unknown) => boolean,
): Flaw | undefined {
  const value = hasToJson(given) ? given.toJSON() : given;
  if (!isContainer(value)) return isFlawed(value) ? { path: [], isTooDeep: false } : undefined;
  if (maxDepth === 0) return { path: [], isTooDeep: true };
  // Unlike an iterator or Object.keys, these loops allocate nothing, which shows on megabytes.
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const flaw = findFlaw(value[index], maxDepth - 1, isFlawed);
      if (flaw) return under(String(index), flaw);
    }
    return undefined;
  }
  for (const key in value) {
    if (!Object.hasOwn(value, key)) continue;
    const flaw = findFlaw((value as JsonObject)[key], maxDepth - 1, isFlawed);
    if (flaw) return under(key, flaw);
  }
  return undefined;
}

function under(key: string, { path, isTooDeep }: Flaw): Flaw {
  return { path: [key, ...path], isTooDeep };
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  // Hosts often add a `toJSON` method to BigInt.
  const mayHave = isContainer(value) || typeof value === 'bigint';
  return mayHave && typeof (value as { toJSON?: unknown }).toJSON === 'function';
}

/** A number that would not arrive as it is: JSON has no NaN, and we send only JavaScript's numbers. */
export function isUnsendableNumber(value: unknown): boolean {
  if (typeof value === 'number') return !Number.isFinite(value);
  return typeof value === 'bigint' || isExactNumber(value);
}

export function inexactNumberAt(path: string[]): FieldProblem {
  const field = excerpt(path.join('.'), 200) || 'body';
  return { field, message: 'is a number that cannot be passed on exactly; send it as a string' };
}
