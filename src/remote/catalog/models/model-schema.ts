import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { entriesOf, listed, valuesOf } from './schema-reading';
import { SchemaRewriter } from './schema-rewriter';

/** What a schema says of the parameters of a tool. */
interface ToolParameters {
  properties: Map<string, JsonObject>;
  required: Set<string>;
  /** True if it refuses any other parameter. */
  isClosed: boolean;
}

/** Gemini refuses a request whose `maxItems` add up to more than about a thousand. */
const DROPPED = { gemini: ['maxItems'], any: [] };

/**
 * A tool's input schema in a form that OpenAI, Anthropic and Gemini all accept, since one refused
 * schema fails the model's whole request. It allows at least what the server's schema does. The
 * call path still checks arguments against the server's.
 */
export function schemaForModel(
  inputSchema: JsonObject,
  provider: keyof typeof DROPPED = 'any',
): JsonObject {
  const schema = new SchemaRewriter(inputSchema, DROPPED[provider]).rewrite(inputSchema);
  // Providers refuse these at the top of a schema.
  const {
    allOf,
    anyOf,
    oneOf,
    not: _not,
    enum: _enum,
    const: _const,
    if: _if,
    then: _then,
    else: _else,
    ...plain
  } = schema;
  if (!allOf && !anyOf && !oneOf)
    return { ...plain, type: 'object', properties: plain.properties ?? {} };

  const { properties, required, isClosed } = parametersOf(schema);
  const choices = [anyOf, oneOf].map(describeChoice).filter(Boolean);
  const description = [plain.description, ...choices].filter(Boolean).join(' ');
  return {
    type: 'object',
    ...(description && { description }),
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
    ...(isClosed && { additionalProperties: false }),
  };
}

function parametersOf(schema: JsonObject): ToolParameters {
  const own = {
    properties: new Map(entriesOf(schema.properties) as [string, JsonObject][]),
    required: new Set(listed(schema.required) as string[]),
    isClosed: schema.additionalProperties === false && !schema.patternProperties,
  };
  const choices = [schema.anyOf, schema.oneOf].map(partsOf).filter((parts) => parts.length > 0);
  return allOfParameters([own, ...partsOf(schema.allOf), ...choices.map(anyOfParameters)]);
}

function partsOf(schemas: unknown): ToolParameters[] {
  return listed(schemas).map((part) => parametersOf(part as JsonObject));
}

function allOfParameters(parts: ToolParameters[]): ToolParameters {
  const properties = [...schemasByName(parts)].map(
    ([name, schemas]) => [name, intersectionOf(distinct(schemas))] as const,
  );
  return {
    properties: new Map(properties),
    required: new Set(parts.flatMap(({ required }) => [...required])),
    isClosed: parts.some(({ isClosed }) => isClosed),
  };
}

function anyOfParameters(parts: ToolParameters[]): ToolParameters {
  const open = parts.filter(({ isClosed }) => !isClosed);
  const namedByOpen = schemasByName(open);
  const properties = [...schemasByName(parts)].map(([name, schemas]) => {
    // An alternative that does not mention a parameter takes any value for it.
    const isFree = (namedByOpen.get(name)?.length ?? 0) < open.length;
    return [name, unionOf(distinct(schemas), isFree)] as const;
  });
  const required = [...(parts[0]?.required ?? [])].filter((name) =>
    parts.every((part) => part.required.has(name)),
  );
  return {
    properties: new Map(properties),
    required: new Set(required),
    isClosed: open.length === 0,
  };
}

function schemasByName(parts: ToolParameters[]): Map<string, JsonObject[]> {
  const byName = new Map<string, JsonObject[]>();
  for (const { properties } of parts)
    for (const [name, schema] of properties) entryOf(byName, name, () => []).push(schema);
  return byName;
}

function distinct(schemas: JsonObject[]): JsonObject[] {
  return schemas.length === 1
    ? schemas
    : [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
}

function intersectionOf([first = {}, ...others]: JsonObject[]): JsonObject {
  return others.length === 0 ? first : { ...first, allOf: [...listed(first.allOf), ...others] };
}

function unionOf(schemas: JsonObject[], isFree: boolean): JsonObject {
  const [first = {}] = schemas;
  if (schemas.length === 1 && !isFree) return first;
  const descriptions = schemas
    .map((schema) => schema.description)
    .filter((it) => typeof it === 'string');
  const description = [...new Set(descriptions)].join(' ');
  const described = description ? { description } : {};
  const values = schemas.map(valuesOf);
  if (isFree || values.some((list) => list.length === 0)) {
    return {
      ...described,
      anyOf: [
        ...schemas.map(({ description: _description, ...rest }) => rest),
        ...(isFree ? [{}] : []),
      ],
    };
  }
  const all = [...new Set(values.flat())];
  return {
    ...(all.every((value) => typeof value === 'string') && { type: 'string' }),
    ...described,
    enum: all,
  };
}

/** Says in words which parameters belong together, since the flat schema no longer does. */
function describeChoice(alternatives: unknown): string {
  const ways = partsOf(alternatives).map(({ properties, required }) => {
    const names = [...new Set([...properties.keys(), ...required])];
    return names
      .map((name) => {
        const values = valuesOf(properties.get(name) ?? {});
        return values.length === 1
          ? `${name}=${JSON.stringify(values[0])}`
          : name + (required.has(name) ? '' : '?');
      })
      .join(', ');
  });
  return ways.filter(Boolean).length > 1
    ? `Use one of these sets of parameters: (${[...new Set(ways)].join('), (')}).`
    : '';
}
