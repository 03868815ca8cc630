import { given } from '../../../core/common/collections';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { parameterForModel } from './model-names';
import { ANNOTATIONS, isPortablePattern, plainKeywords } from './plain-keywords';
import {
  declaredTypes,
  dependentsOf,
  entriesOf,
  listed,
  parametersNamedBy,
  targetOf,
} from './schema-reading';

/**
 * In characters of JSON. Inlining references can multiply a schema's size, so past this a reference
 * keeps only its target's type.
 */
const MAX_INLINED_SIZE = 64 * 1024;
/** About what a schema takes without its plain keywords. */
const SCHEMA_SIZE = 20;
const MAX_DEPTH = 32;

const UNSUPPORTED = [
  '$dynamicRef',
  '$recursiveRef',
  'unevaluatedProperties',
  'unevaluatedItems',
  'contains',
];

/**
 * Writes a schema of any draft in draft 2020-12, without references and under parameter names that
 * every provider takes. Where it cannot keep the meaning it accepts more, never less.
 */
export class SchemaRewriter {
  /**
   * How often a part has been made looser. Under `not`, `oneOf` or `if`, a looser part could make
   * the whole stricter.
   */
  private loosenings = 0;
  private inlinedSize = 0;
  /** The schemas that are being written, from the root down. */
  private readonly path: JsonObject[] = [];
  private referenceDepth = 0;

  constructor(
    private readonly root: JsonObject,
    private readonly dropped: string[] = [],
  ) {}

  rewrite(schema: unknown): JsonObject {
    if (schema === false) return { not: {} };
    // A generator may write a bare type where a schema belongs.
    if (typeof schema === 'string') return this.rewrite({ type: schema });
    if (!isObject(schema)) return schema === true ? {} : this.looser({});

    const { keywords, isLooser } = plainKeywords(schema);
    if (isLooser || [...UNSUPPORTED, ...this.dropped].some((keyword) => keyword in schema))
      this.loosenings++;
    for (const keyword of this.dropped) delete keywords[keyword];
    if (this.referenceDepth > 0) this.inlinedSize += SCHEMA_SIZE + JSON.stringify(keywords).length;
    if (this.path.length >= MAX_DEPTH) return completed(this.looser(keywords));

    this.path.push(schema);
    const own = {
      ...keywords,
      ...this.objectKeywords(schema),
      ...this.arrayKeywords(schema),
      ...this.combinations(schema),
    };
    const whole = '$ref' in schema ? joined(own, this.referenced(schema.$ref)) : own;
    this.path.pop();
    return completed(whole);
  }

  private referenced(reference: unknown): JsonObject {
    const target = targetOf(this.root, reference);
    if (isObject(target) && (this.path.includes(target) || this.inlinedSize > MAX_INLINED_SIZE)) {
      const type = declaredTypes(target);
      return this.looser(type ? { type: type.length === 1 ? type[0] : type } : {});
    }
    this.referenceDepth++;
    const inlined = this.rewrite(typeof target === 'string' ? undefined : target);
    this.referenceDepth--;
    return inlined;
  }

  private objectKeywords(schema: JsonObject): JsonObject {
    const properties = entriesOf(schema.properties);
    // Draft 3 marks a required property in that property's own schema.
    const marked = properties
      .filter(([, property]) => isObject(property) && property.required === true)
      .map(([name]) => name);
    const required = namesIn([...listed(schema.required), ...marked]);
    const dependents = dependentsOf(schema);
    const byName = <Value>(entries: [string, unknown][], convert: (value: unknown) => Value) =>
      entries.length > 0
        ? Object.fromEntries(
            entries.map(([name, value]) => [parameterForModel(name), convert(value)]),
          )
        : undefined;
    if (this.referenceDepth > 0)
      this.inlinedSize += JSON.stringify(parametersNamedBy(schema)).length;
    return given({
      properties: byName(properties, (property) => this.rewrite(property)),
      required: required.length > 0 ? required : undefined,
      dependentRequired: byName(
        dependents.filter(([, it]) => Array.isArray(it)),
        (names) => namesIn(names as unknown[]),
      ),
      dependentSchemas: byName(
        dependents.filter(([, it]) => !Array.isArray(it)),
        (dependent) => this.rewrite(dependent),
      ),
      ...this.otherProperties(
        schema,
        properties.some(([name]) => parameterForModel(name) !== name),
      ),
    });
  }

  /**
   * Tests of property names are left out where names have aliases, which those tests would refuse.
   */
  private otherProperties(schema: JsonObject, hasAliases: boolean): JsonObject {
    const { additionalProperties: others, propertyNames } = schema;
    const patterns = entriesOf(schema.patternProperties);
    const testsNames = patterns.length > 0 || propertyNames !== undefined;
    if (testsNames && (hasAliases || !patterns.every(([pattern]) => isPortablePattern(pattern))))
      return this.looser({});
    return {
      patternProperties:
        patterns.length > 0
          ? Object.fromEntries(patterns.map(([pattern, it]) => [pattern, this.rewrite(it)]))
          : undefined,
      propertyNames: propertyNames === undefined ? undefined : this.rewrite(propertyNames),
      additionalProperties:
        others === undefined || typeof others === 'boolean' ? others : this.rewrite(others),
    };
  }

  private arrayKeywords({ items, prefixItems, additionalItems }: JsonObject): JsonObject {
    // Before 2020-12, a list in `items` described a tuple.
    const [first, rest] = Array.isArray(items)
      ? [items, additionalItems]
      : [listed(prefixItems), items];
    if (first.length === 0 && rest === undefined) return {};
    return {
      ...(first.length > 0 && { prefixItems: first.map((item) => this.rewrite(item)) }),
      items: this.rewrite(rest ?? true),
    };
  }

  private combinations(schema: JsonObject): JsonObject {
    const each = (keyword: string) => listed(schema[keyword]).map((part) => this.rewrite(part));
    const [allOf, anyOf] = [each('allOf'), each('anyOf')];
    const [oneOf, isOneOfExact] = this.measured(() => each('oneOf'));
    const result: JsonObject = {};
    if (oneOf.length > 0) {
      if (isOneOfExact) result.oneOf = oneOf;
      else if (anyOf.length > 0) allOf.push({ anyOf: oneOf });
      else anyOf.push(...oneOf);
    }
    for (const keyword of ['not', 'if'].filter((it) => it in schema)) {
      const [test, isExact] = this.measured(() => this.rewrite(schema[keyword]));
      if (isExact) result[keyword] = test;
    }
    for (const keyword of ['then', 'else']) {
      if (result.if && keyword in schema) result[keyword] = this.rewrite(schema[keyword]);
    }
    return { ...result, ...(allOf.length > 0 && { allOf }), ...(anyOf.length > 0 && { anyOf }) };
  }

  private measured<Result>(write: () => Result): [Result, isExact: boolean] {
    const before = this.loosenings;
    return [write(), this.loosenings === before];
  }

  private looser(schema: JsonObject): JsonObject {
    this.loosenings++;
    return schema;
  }
}

function namesIn(names: unknown[]): string[] {
  return [...new Set(names.filter((name) => typeof name === 'string').map(parameterForModel))];
}

/** A schema together with the one that it refers to. */
function joined(own: JsonObject, target: JsonObject): JsonObject {
  const onlyDescribes = Object.keys(own).every(
    (keyword) =>
      ANNOTATIONS.includes(keyword) ||
      (keyword === 'type' && (target.type ?? own.type) === own.type),
  );
  return onlyDescribes
    ? { ...target, ...own }
    : { ...own, allOf: [...listed(own.allOf), completed(target)] };
}

/** OpenAI refuses an array without `items`, and an object without `properties`. */
function completed(schema: JsonObject): JsonObject {
  const types = [schema.type].flat();
  if (types.includes('array')) schema.items ??= {};
  if (types.includes('object')) schema.properties ??= {};
  return schema;
}
