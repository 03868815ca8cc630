import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import fc from 'fast-check';
import { expect } from 'vitest';
import { repaired, withOwnNames } from '../../src/remote/catalog/models/argument-repair';
import { parameterForModel } from '../../src/remote/catalog/models/model-names';
import { schemaForModel } from '../../src/remote/catalog/models/model-schema';
import { expectProvidersAccept } from '../support/providers';
import { fuzz } from './fuzz';

const options = { strict: false, validateSchema: false, validateFormats: false };
const DRAFTS = { '2020-12': new Ajv2020(options), '07': new Ajv(options) };

const plain = (value) => JSON.parse(JSON.stringify(value));
const name = fc.constantFrom('a', 'b', 'type', '$top', 'f[x]');
const scalar = fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', '1', 'true', '[1]');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    scalar,
    fc.array(tie('value'), { maxLength: 3 }),
    tie('object'),
  ),
  object: fc.dictionary(name, tie('value'), { maxKeys: 3 }).map(plain),
}));

const keyword = (keys: string, item) => fc.tuple(fc.constantFrom(...keys.split(' ')), item);
const type = fc.constantFrom('object', 'array', 'string', 'integer', 'number', 'boolean', 'null');

function schemasOf(draft: keyof typeof DRAFTS) {
  const isOld = draft === '07';
  const { node } = fc.letrec((tie) => {
    const several = fc.array(tie('child'), { minLength: 1, maxLength: 3 });
    const byName = fc.dictionary(name, tie('child'), { maxKeys: 3 });
    return {
      child: fc.oneof({ maxDepth: 3 }, fc.constantFrom(true, false, {}), tie('node'), tie('node')),
      node: fc.array(tie('keyword'), { maxLength: 3 }).map(Object.fromEntries),
      keyword: fc.oneof(
        keyword('type', fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 }))),
        keyword('minimum exclusiveMaximum maxLength minItems maxItems maxProperties', fc.nat(2)),
        keyword('const', scalar),
        keyword('enum', fc.uniqueArray(scalar, { minLength: 1 })),
        keyword('required', fc.uniqueArray(name, { maxLength: 2 })),
        keyword('pattern', fc.constantFrom('^a', '^(?!a)')),
        keyword('$ref', fc.constantFrom('#', '#/definitions/a', '#/definitions/b')),
        keyword('not if then else items contains propertyNames additionalProperties', tie('child')),
        keyword(isOld ? 'additionalItems' : 'unevaluatedProperties', tie('child')),
        keyword(`allOf anyOf oneOf ${isOld ? 'items' : 'prefixItems'}`, several),
        keyword(`properties properties ${isOld ? 'dependencies' : 'dependentSchemas'}`, byName),
        keyword('properties', byName),
        keyword('patternProperties', fc.record({ '^a': tie('child') })),
      ),
    };
  });
  return fc
    .tuple(node, node, node)
    .map(([root, a, b]) => plain({ ...root, type: 'object', definitions: { a, b } }));
}

/** False also where the schema's references lead in a circle. */
function accepts(ajv, schema, value) {
  try {
    return ajv.validate(schema, value);
  } catch {
    return false;
  }
}

/** As a model would write these arguments. It knows a parameter by its alias wherever the schema names it. */
function asModelWrites(value, schemas) {
  const parts = schemas.flatMap(partsOf);
  if (Array.isArray(value)) {
    return value.map((item, index) =>
      asModelWrites(
        item,
        parts.map((part) => part.prefixItems?.[index] ?? part.items),
      ),
    );
  }
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([own, item]) => {
    const alias = parameterForModel(own);
    const isNamed = parts.some(
      (part) =>
        part.properties?.[alias] ||
        part.dependentSchemas?.[alias] ||
        part.required?.includes(alias),
    );
    const key = isNamed ? alias : own;
    const inner = parts.flatMap((part) => [
      part.properties?.[key] ?? part.additionalProperties,
      ...(key === 'a' ? [part.patternProperties?.['^a']] : []),
    ]);
    return [key, asModelWrites(item, inner)];
  });
  return Object.fromEntries(entries);
}

function partsOf(schema) {
  if (typeof schema !== 'object') return [];
  const { allOf, anyOf, oneOf, dependentSchemas = {} } = schema;
  const inner = [allOf, anyOf, oneOf, schema.not, schema.if, schema.then, schema.else];
  return [schema, ...[...inner.flat(), ...Object.values(dependentSchemas)].flatMap(partsOf)];
}

const samples = fc.array(object, { minLength: 20, maxLength: 20 });

for (const [draft, ajv] of Object.entries(DRAFTS)) {
  fuzz(
    `a model's schema accepts whatever the server's draft ${draft} schema does, and providers accept it`,
    100,
    fc.property(schemasOf(draft), samples, fc.boolean(), (schema, values, isGemini) => {
      const forModel = schemaForModel(schema, isGemini ? 'gemini' : 'any');
      expectProvidersAccept(forModel);
      const model = DRAFTS['2020-12'].compile(forModel);
      for (const value of values.filter((it) => accepts(ajv, schema, it))) {
        const written = asModelWrites(value, [forModel]);
        expect(model(written), JSON.stringify({ forModel, written })).toBe(true);
        expect(withOwnNames(written, schema)).toEqual(value);
      }
    }),
  );
}

fuzz(
  'a repair leaves what it was given as it was, and has nothing more to mend afterwards',
  200,
  fc.property(schemasOf('2020-12'), object, (schema, args) => {
    const before = JSON.stringify(args);
    const mended = repaired(args, schema);
    expect(JSON.stringify(args)).toBe(before);
    expect(repaired(mended, schema)).toBe(mended);
  }),
);

fuzz(
  'anything in the place of a keyword still gives a schema that providers accept',
  200,
  fc.property(
    fc.letrec((tie) => ({
      schema: fc.dictionary(
        fc.constantFrom(
          ...'type properties required items enum $ref anyOf oneOf allOf not minimum exclusiveMinimum pattern description nullable dependencies a'.split(
            ' ',
          ),
        ),
        fc.oneof({ maxDepth: 4 }, scalar, type, fc.constant('#/items'), tie('schema'), tie('list')),
        { maxKeys: 4 },
      ),
      list: fc.array(fc.oneof({ maxDepth: 4 }, scalar, tie('schema')), { maxLength: 2 }),
    })).schema,
    (schema) => expectProvidersAccept(schemaForModel(plain(schema))),
  ),
);
