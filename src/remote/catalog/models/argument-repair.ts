import { entryOf } from '../../../core/common/collections';
import { changedNumbersIn } from '../../../core/common/json/changed-numbers';
import { type JsonObject, isContainer, isObject } from '../../../core/common/json/json';
import { MAX_INPUT_DEPTH } from '../../../core/common/json/value-checks';
import { parameterForModel } from './model-names';
import { SchemaPosition, typeOf } from './schema-position';
import { parametersNamedBy } from './schema-reading';

const withAliases = new WeakMap<JsonObject, boolean>();

/**
 * Replaces the parameter aliases that a model was shown with the server's own names. Returns the
 * same object if there are none.
 */
export function withOwnNames(args: JsonObject, schema: JsonObject): JsonObject {
  if (!entryOf(withAliases, schema, () => hasUnportableName(schema))) return args;
  return mended(args, SchemaPosition.of(schema), false, 0) as JsonObject;
}

/**
 * Corrects the unambiguous mistakes in arguments that a schema has refused: a number, flag or JSON
 * value in quotes, an id without them, and null for a missing value. Returns the same object if
 * there are none.
 */
export function repaired(args: JsonObject, schema: JsonObject): JsonObject {
  return mended(args, SchemaPosition.of(schema), true, 0) as JsonObject;
}

function mended(
  given: unknown,
  position: SchemaPosition | undefined,
  mendsTypes: boolean,
  depth: number,
): unknown {
  if (!position || depth > MAX_INPUT_DEPTH) return given;
  const value = mendsTypes && depth > 0 ? asAllowedType(given, position) : given;
  if (Array.isArray(value)) {
    const items = value.map((item, index) =>
      mended(item, position.item(index), mendsTypes, depth + 1),
    );
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isObject(value)) return value;

  let isChanged = false;
  const entries: [string, unknown][] = [];
  for (const [written, item] of Object.entries(value)) {
    const own = position.ownName(written);
    // If both names are there, neither is taken for the other.
    const name = Object.hasOwn(value, own) ? written : own;
    const inner = position.property(name);
    const isLeftOut = mendsTypes && item === null && inner?.types?.has('null') === false;
    const next = isLeftOut ? undefined : mended(item, inner, mendsTypes, depth + 1);
    if (!isLeftOut) entries.push([name, next]);
    isChanged ||= name !== written || next !== item;
  }
  return isChanged ? Object.fromEntries(entries) : value;
}

function asAllowedType(value: unknown, { types }: SchemaPosition): unknown {
  if (!types || types.has(typeOf(value))) return value;
  // A number with a fraction has several spellings, and a long one may already have been rounded.
  if (Number.isSafeInteger(value)) return types.has('string') ? String(value) : value;
  if (typeof value !== 'string') return value;
  const text = /^\s*(true|false)\s*$/i.test(value) ? value.toLowerCase() : value;
  try {
    const parsed: unknown = JSON.parse(text);
    const isExact = changedNumbersIn(text).length === 0;
    return isExact && typeof parsed !== 'string' && types.has(typeOf(parsed)) ? parsed : value;
  } catch {
    return value;
  }
}

/**
 * Data in a schema that looks like `properties` may make this true, which only costs a needless
 * walk.
 */
function hasUnportableName(schema: unknown): boolean {
  if (!isContainer(schema)) return false;
  return (
    parametersNamedBy(schema as JsonObject).some((name) => parameterForModel(name) !== name) ||
    Object.values(schema).some(hasUnportableName)
  );
}
