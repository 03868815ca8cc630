import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect } from 'vitest';
import { schemaForModel } from '../../src/remote/catalog/models/model-schema';
import { strictTool } from '../../src/interfaces/gateway/catalog/strict-shapes';
import { inlineCapacity, patternWeight } from '../../src/remote/catalog/schemas/check-cost';
import { JsonPieces } from '../../src/remote/catalog/schemas/json-pieces';
import { compileSchema, linearPattern } from '../../src/remote/catalog/schemas/schema-compiler';
import { mirrorsOf } from '../../src/remote/connections/transport/mirrored-headers';
import { heavy, schemaChecks } from '../support/schemas';
import { fuzz, textOf } from './fuzz';

const { problemsOf } = schemaChecks();

const name = fc.constantFrom('a', 'b', '$ref', 'description', 'a/b', '__proto__');
const plain = (value) => JSON.parse(JSON.stringify(value));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', 'ab'),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(name, tie('value'), { maxKeys: 3 }),
  ),
}));

const oneOfKeys = (keys: string, item) =>
  fc.tuple(fc.constantFrom(...keys.split(' ')), item) as fc.Arbitrary<[string, unknown]>;
const target = fc.constantFrom(
  '#',
  '#/$defs/a',
  '#/$defs/b',
  '#/$defs/%61',
  '#/not',
  '#a',
  'urn:a',
);
const { node } = fc.letrec((tie) => ({
  child: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(true, false, { type: 'object' }),
    tie('node'),
    tie('node'),
  ),
  node: fc.array(tie('keyword'), { maxLength: 3 }).map(Object.fromEntries),
  keyword: fc.oneof(
    oneOfKeys('type', fc.constantFrom('object', 'array', 'string', 'integer')),
    oneOfKeys('minimum maxLength minItems minContains maxProperties', fc.nat(2)),
    oneOfKeys('const enum required uniqueItems dependentRequired $async x-mcp-header', value),
    oneOfKeys('pattern', fc.constantFrom('^a', '(a*)*b', '(?=a)', '(')),
    oneOfKeys('$ref $ref $ref $dynamicRef $recursiveRef $id', target),
    oneOfKeys(
      'not if then else items contains propertyNames additionalProperties unevaluatedItems unevaluatedProperties',
      tie('child'),
    ),
    oneOfKeys(
      'allOf anyOf oneOf prefixItems',
      fc.array(tie('child'), { minLength: 1, maxLength: 3 }),
    ),
    oneOfKeys(
      'properties patternProperties dependentSchemas',
      fc.dictionary(name, tie('child'), { maxKeys: 2 }),
    ),
  ),
}));
const schema = fc
  .tuple(node, node, node)
  .map(([root, a, b]) => plain({ ...root, $defs: { a, b } }));

let tenants = 0;
fuzz(
  'a check gives the same answer on the event loop as in a checker',
  60,
  fc.asyncProperty(schema, value.map(plain), async (schema, value) => {
    const options = { tenant: String(tenants++) };
    const inChecker = await problemsOf(heavy(schema), value, options);
    expect(await problemsOf(schema, value, options)).toEqual(inChecker);
  }),
);

const count = (value) =>
  typeof value === 'object' && value
    ? Object.values(value).reduce((sum, item) => sum + count(item), 1)
    : 1;

/** The value, with every look into it counted. */
function watched(value, look) {
  if (typeof value !== 'object' || value === null) return value;
  return new Proxy(value, {
    get: (target, key) => (look(), watched(target[key], look)),
    ownKeys: (target) => (look(), Reflect.ownKeys(target)),
  });
}

fuzz(
  'a schema that may run on the event loop makes little code, and does no more work than foreseen',
  150,
  fc.property(schema, value.map(plain), (schema, value) => {
    const capacity = inlineCapacity(schema);
    let compiled;
    try {
      compiled = capacity > 0 && compileSchema(schema, { trusted: true });
    } catch {
      // An invalid schema is never run.
    }
    if (!compiled) return;
    expect(compiled.bytes).toBeLessThan(2 ** 20);
    let looks = 0;
    try {
      compiled.check(
        watched(value, () => looks++),
        false,
      );
    } catch (error) {
      // Ajv's own comparison stumbles over some keys, but a reference must never lead in a circle.
      expect(error).not.toBeInstanceOf(RangeError);
    }
    expect((looks / count(value)) * capacity).toBeLessThanOrEqual(300_000);
  }),
);

const PATTERN_PIECES = String.raw`a b . ( ( ) ) (?: (?i) [ ] ^ $ | * + ? \ \d \Q \E \pL {9} {0} {2,30} {20,} {0,200}`;
fuzz(
  'the weight of a pattern bounds its program',
  1000,
  fc.property(textOf(PATTERN_PIECES.split(' '), 8), (source) => {
    const weight = patternWeight(source);
    if (weight === Infinity || !linearPattern(source)) return;
    expect(RE2JS.compile(RE2JS.translateRegExp(source)).programSize()).toBeLessThanOrEqual(
      3 * weight,
    );
  }),
);

const longText = fc
  .tuple(fc.string({ unit: 'binary' }), fc.nat(9000))
  .map(([text, times]) => text.repeat(times));
fuzz(
  'a value that is written in pieces is whole, and no piece is long',
  40,
  fc.property(
    fc.array(fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.date(), longText), { maxLength: 4 }),
    (items) => {
      const value = { missing: undefined, items };
      const pieces = new JsonPieces(value);
      const written = [pieces.next()];
      while (!pieces.isDone) written.push(pieces.next());
      expect(JSON.parse(written.join(''))).toEqual(plain(value));
      expect(Math.max(...written.map(({ length }) => length))).toBeLessThan(2 ** 18);
    },
  ),
);

fuzz(
  'any schema can be listed, offered to a model and searched for headers',
  100,
  fc.property(schema, (root) => {
    const inputSchema = { ...root, type: 'object' };
    expect(strictTool({ name: 'tool', inputSchema, outputSchema: root })).toMatchObject({
      name: 'tool',
    });
    expect(Object.keys(schemaForModel(inputSchema))).not.toContain('anyOf');
    for (const { path } of mirrorsOf(inputSchema) ?? []) expect(path).not.toEqual([]);
  }),
);
