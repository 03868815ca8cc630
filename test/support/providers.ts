import Ajv2020 from 'ajv/dist/2020';
import { expect } from 'vitest';

const ajv = new Ajv2020({ strict: false });

/** Checks a tool's schema against the rules that OpenAI, Anthropic and Gemini give for one. */
export function expectProvidersAccept(schema) {
  expect(ajv.validateSchema(schema), ajv.errorsText()).toBe(true);
  expect(schema.type).toBe('object');
  for (const keyword of ['anyOf', 'oneOf', 'allOf', 'not', 'enum'])
    expect(schema).not.toHaveProperty(keyword);

  for (const part of schemasIn(schema)) {
    const types = [part.type].flat();
    if (types.includes('array')) expect(part).toHaveProperty('items');
    if (types.includes('object')) expect(part).toHaveProperty('properties');
    expect(Object.keys(part).filter((keyword) => keyword.startsWith('$'))).toEqual([]);
    for (const name of Object.keys(part.properties ?? {})) expect(name).toMatch(/^[\w.-]{1,64}$/);
  }
}

function schemasIn(schema) {
  if (typeof schema !== 'object') return [];
  const single = 'items additionalProperties propertyNames not if then else'.split(' ');
  const several =
    'properties patternProperties dependentSchemas prefixItems allOf anyOf oneOf'.split(' ');
  const inner = [
    ...single.map((keyword) => schema[keyword]),
    ...several.flatMap((keyword) => Object.values(schema[keyword] ?? {})),
  ];
  return [schema, ...inner.flatMap(schemasIn)];
}
