import { type JsonObject, isObject } from '../../../core/common/json/json';
import { parameterForModel } from './model-names';
import {
  JSON_TYPES,
  declaredTypes,
  dependentsOf,
  listed,
  parametersNamedBy,
  targetOf,
  valuesOf,
} from './schema-reading';

/** The most schemas that one repair looks at. Past it, the rest of the arguments stay as they are. */
const MAX_STEPS = 20_000;
const MAX_DEPTH = 64;

type Types = ReadonlySet<string> | undefined;

interface Walk {
  root: JsonObject;
  steps: number;
}

/**
 * What a tool's schema says about one place in its arguments, across every alternative that
 * describes that place.
 */
export class SchemaPosition {
  /** The JSON types that a value may have here. Undefined if it may have any. */
  readonly types: Types;
  private readonly parts = new Set<JsonObject>();
  private readonly children = new Map<string | number, SchemaPosition | undefined>();
  private tupleLength = 0;
  private names?: Map<string, string>;

  private constructor(
    schemas: unknown[],
    private readonly walk: Walk,
  ) {
    this.types = union(schemas.map((schema) => this.collect(schema, 0)));
  }

  static of(root: JsonObject): SchemaPosition {
    return new SchemaPosition([root], { root, steps: 0 });
  }

  /** The parameter that a model knows by this name. */
  ownName(given: string): string {
    if (!this.names) {
      const declared = new Set([...this.parts].flatMap(parametersNamedBy));
      this.walk.steps += declared.size / 10;
      this.names = new Map([
        ...[...declared].map((name) => [parameterForModel(name), name] as const),
        ...[...declared].map((name) => [name, name] as const),
      ]);
    }
    return this.names.get(given) ?? given;
  }

  /** Undefined if nothing describes it. */
  property(name: string): SchemaPosition | undefined {
    const isDeclared = this.names?.has(name) ?? true;
    // All other names share one position, under a key that no name has.
    return this.child(
      isDeclared ? name : -1,
      ({ properties, patternProperties, additionalProperties }) => {
        if (isObject(properties) && Object.hasOwn(properties, name)) return properties[name];
        return !patternProperties && isObject(additionalProperties)
          ? additionalProperties
          : undefined;
      },
    );
  }

  item(index: number): SchemaPosition | undefined {
    return this.child(
      Math.min(index, this.tupleLength),
      ({ items, prefixItems, additionalItems }) =>
        Array.isArray(items)
          ? (items[index] ?? additionalItems)
          : (listed(prefixItems)[index] ?? items),
    );
  }

  private child(key: string | number, schemaIn: (part: JsonObject) => unknown) {
    if (!this.children.has(key) && this.walk.steps < MAX_STEPS) {
      this.walk.steps += this.parts.size;
      const schemas = [...this.parts].map(schemaIn).filter((schema) => schema !== undefined);
      this.children.set(
        key,
        schemas.length > 0 ? new SchemaPosition(schemas, this.walk) : undefined,
      );
    }
    return this.children.get(key);
  }

  /** Notes every schema that may apply here, and returns the types that this one allows. */
  private collect(schema: unknown, depth: number): Types {
    if (schema === false) return new Set();
    if (!isObject(schema) || depth > MAX_DEPTH || this.walk.steps++ > MAX_STEPS) return undefined;
    this.parts.add(schema);
    this.tupleLength = Math.max(
      this.tupleLength,
      listed(schema.items).length,
      listed(schema.prefixItems).length,
    );
    const inner = (part: unknown) => this.collect(part, depth + 1);
    const choice = (parts: unknown[]) => (parts.length > 0 ? union(parts.map(inner)) : undefined);
    const values = valuesOf(schema);
    this.walk.steps += values.length / 10;
    // These may apply, and so say nothing certain of the type.
    [
      schema.if,
      schema.then,
      schema.else,
      schema.not,
      ...dependentsOf(schema).map(([, it]) => it),
    ].forEach(inner);
    const declared = declaredTypes(schema);
    return intersection([
      declared && new Set(declared.includes('number') ? [...declared, 'integer'] : declared),
      values.length > 0 ? new Set(values.map(typeOf)) : undefined,
      inner(targetOf(this.walk.root, schema.$ref)),
      ...listed(schema.allOf).map(inner),
      choice(listed(schema.anyOf)),
      choice(listed(schema.oneOf)),
    ]);
  }
}

/** The JSON type of a value. A whole number is `integer`, and any other is `number`. */
export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

function union(all: Types[]): Types {
  return all.includes(undefined) ? undefined : new Set(all.flatMap((types) => [...(types ?? [])]));
}

function intersection(all: Types[]): Types {
  const limits = all.filter((types) => types !== undefined);
  return limits.length === 0
    ? undefined
    : new Set(JSON_TYPES.filter((type) => limits.every((types) => types.has(type))));
}
