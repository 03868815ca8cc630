import { entryOf } from '../../../core/common/collections';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import {
  declaredTypes,
  entriesOf,
  listed,
  targetOf,
} from '../../../remote/catalog/models/schema-reading';
import { jsonTypeOf } from '../matching/conditions';

/** A schema with more parts than this for one argument counts as saying nothing about it. */
const MAX_PARTS = 200;

/** What a schema says of one argument. Whatever it leaves open is undefined. */
export interface ArgumentSchema {
  /** As `jsonTypeOf` names them. */
  types?: string[];
  values?: unknown[];
  min: number;
  max: number;
  /** The schemas of each name within it, if it lists them all. */
  properties?: Map<string, unknown[]>;
}

const partsIn = (schema: JsonObject, root: JsonObject) =>
  [
    targetOf(root, schema.$ref) ?? [],
    ...[schema.allOf, schema.anyOf, schema.oneOf].map(listed),
    schema.then ?? [],
    schema.else ?? [],
  ].flat();

/** A catalog's schemas never change, and every rule in a list asks about the same ones. */
const known = new WeakMap<object, ArgumentSchema>();

/** The arguments as a whole, or one of them, given its entry in `properties`. */
export function argumentIn(root: JsonObject, schemas?: unknown[]): ArgumentSchema {
  return entryOf(known, schemas ?? root, () => readArgument(schemas ?? [root], root));
}

/** Reads the schemas that an argument may meet. It errs towards allowing too much. */
function readArgument(schemas: unknown[], root: JsonObject): ArgumentSchema {
  const found = new Set(schemas);
  // A set's loop also visits what is added during it.
  for (const part of found) {
    if (found.size > MAX_PARTS) return { min: -Infinity, max: Infinity };
    if (isObject(part)) for (const inner of partsIn(part, root)) found.add(inner);
  }
  const parts = [...found].map((part) => (isObject(part) ? part : {}));
  const leaves = parts.filter((part) => partsIn(part, root).length === 0);
  const numeric = leaves.filter((leaf) => typesOf(leaf)?.includes('number') ?? true);
  const bounds = (keyword: string, open: number) =>
    numeric.length > 0
      ? numeric.map(({ [keyword]: it }) => (typeof it === 'number' ? it : open))
      : [open];
  return {
    types: unionOf(leaves.map(typesOf)),
    values: unionOf(leaves.map(valuesOf)),
    min: Math.min(...bounds('minimum', -Infinity)),
    max: Math.max(...bounds('maximum', Infinity)),
    properties: propertiesOf(parts),
  };
}

function unionOf<Item>(lists: (Item[] | undefined)[]): Item[] | undefined {
  if (lists.length === 0 || lists.includes(undefined)) return undefined;
  return [...new Set(lists.flatMap((list) => list ?? []))];
}

function typesOf(schema: JsonObject): string[] | undefined {
  const types = declaredTypes(schema) ?? valuesOf(schema)?.map(jsonTypeOf);
  return types?.map((type) => (type === 'integer' ? 'number' : type));
}

function valuesOf(schema: JsonObject): unknown[] | undefined {
  if ('const' in schema) return [schema.const];
  if (schema.type === 'null') return [null];
  return Array.isArray(schema.enum) ? schema.enum : undefined;
}

function propertiesOf(parts: JsonObject[]): ArgumentSchema['properties'] {
  const isOpen = parts.some((part) => part.additionalProperties || part.patternProperties);
  if (isOpen || !parts.some((part) => isObject(part.properties))) return undefined;
  const properties = new Map<string, unknown[]>();
  for (const [name, schema] of parts.flatMap((part) => entriesOf(part.properties)))
    properties.set(name, [...(properties.get(name) ?? []), schema]);
  return properties;
}
