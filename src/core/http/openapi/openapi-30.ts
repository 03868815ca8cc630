import { type JsonObject, isObject } from '../../common/json/json';

/**
 * A reviver for `JSON.parse` that rewrites schemas for OpenAPI 3.0, which @nestjs/swagger writes by
 * default. It has no `const`, no `propertyNames`, no null type and no list of types.
 */
export function toOpenApi30(key: string, value: unknown): unknown {
  if (key === 'propertyNames') return undefined;
  if (!isObject(value)) return value;
  // An object would be the schema of a property that is named `const`.
  if ('const' in value && !isObject(value.const)) {
    const { const: only, ...rest } = value;
    return { ...rest, enum: [only] };
  }
  const { type, anyOf, ...rest } = value;
  const choices = Array.isArray(type) ? type.map((one: string) => ({ type: one })) : anyOf;
  if (!Array.isArray(choices)) return value;

  const others = (choices as JsonObject[]).filter((choice) => choice.type !== 'null');
  const nullable = others.length < choices.length && { nullable: true };
  const [first] = others;
  // OpenAPI 3.0 ignores any keyword next to a `$ref`.
  const schema = others.length === 1 && !first?.$ref ? first : { anyOf: others };
  return { ...rest, ...schema, ...nullable };
}
