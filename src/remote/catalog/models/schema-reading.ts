import { unescape } from 'node:querystring';
import { type JsonObject, isContainer, isObject } from '../../../core/common/json/json';

export const JSON_TYPES = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object'];

/** What generators write in place of a JSON type. */
const TYPE_SLIPS = new Map(
  Object.entries({
    none: 'null',
    bool: 'boolean',
    int: 'integer',
    long: 'integer',
    float: 'number',
    double: 'number',
    decimal: 'number',
    str: 'string',
    text: 'string',
    list: 'array',
    dict: 'object',
  }),
);

/**
 * The types that a schema's `type` and OpenAPI's `nullable` name. Undefined if it allows any type,
 * or names an unknown one.
 */
export function declaredTypes({ type, nullable }: JsonObject): string[] | undefined {
  const written = [type]
    .flat()
    .map((name) =>
      typeof name === 'string' || name === null ? String(name).trim().toLowerCase() : '',
    );
  const types = written.map((name) => TYPE_SLIPS.get(name) ?? name);
  if (types.length === 0 || !types.every((name) => JSON_TYPES.includes(name))) return undefined;
  return [...new Set(nullable === true ? [...types, 'null'] : types)];
}

/** What a `$ref` within the same schema points to. Nothing is ever fetched. */
export function targetOf(root: JsonObject, reference: unknown): unknown {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference
    .split('/')
    .slice(1)
    .map((step) => unescape(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  return steps.reduce<unknown>(
    (at, step) =>
      isContainer(at) && Object.hasOwn(at, step) ? (at as JsonObject)[step] : undefined,
    root,
  );
}

/** A list of schemas, or none if the keyword holds anything else. */
export function listed(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The values that a schema's `const` or `enum` allows. Empty if it has neither. */
export function valuesOf(schema: JsonObject): unknown[] {
  return 'const' in schema ? [schema.const] : listed(schema.enum);
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}

/**
 * For each parameter on which others depend, the names that it requires or the schema that it adds.
 */
export function dependentsOf(schema: JsonObject): [string, unknown][] {
  return [schema.dependencies, schema.dependentRequired, schema.dependentSchemas].flatMap(
    entriesOf,
  );
}

/** The parameters that a schema itself names. */
export function parametersNamedBy(schema: JsonObject): string[] {
  return [
    ...entriesOf(schema.properties).map(([name]) => name),
    ...listed(schema.required),
    ...dependentsOf(schema).flatMap(([name, others]) => [name, ...listed(others)]),
  ].filter((name) => typeof name === 'string');
}
