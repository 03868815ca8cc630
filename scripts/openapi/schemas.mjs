// JSON Schemas of the project's types.
import {
  DEFAULT_CONFIG,
  LiteralUnionTypeFormatter,
  SchemaGenerator,
  StringType,
  createFormatter,
  createParser,
} from 'ts-json-schema-generator';
import { addFieldLimits } from './add-limits.mjs';
import { WIRE_TYPES, limits, program, ts, validators } from './source.mjs';

/** The generator's own formatter drops the `string` of a union such as `string | false`. */
class MixedUnionFormatter extends LiteralUnionTypeFormatter {
  supportsType(type) {
    const isString = (member) => member instanceof StringType;
    return (
      super.supportsType(type) &&
      type.getFlattenedTypes().some(isString) &&
      'enum' in super.getDefinition(type)
    );
  }

  getDefinition(type) {
    return { anyOf: [{ type: 'string' }, super.getDefinition(type)] };
  }
}

/** Every named type that `schemaOf` has met, by its name in the document. */
const named = {};
const unmet = new Set([...Object.keys(limits.FIELDS), ...Object.keys(limits.CHECKED_BY)]);
const generator = createGenerator();

/** The schema of a type as it is written in the source, with the limits of its fields. */
export function schemaOf(typeNode) {
  const { $schema: _, definitions, ...schema } = generator.createSchemaFromNodes([typeNode]);
  const fresh = Object.keys(definitions).filter((name) => !named[componentName(name)]);
  for (const name of fresh) named[componentName(name)] = relink(definitions[name]);
  for (const name of fresh)
    addFieldLimits(named[componentName(name)], fieldLimitsOf(name), resolve);
  return relink(schema);
}

/** The schema of a type in wire-types.ts. */
export function wireType(name) {
  const aliases = program.getSourceFile(WIRE_TYPES).statements.filter(ts.isTypeAliasDeclaration);
  return schemaOf(aliases.find((alias) => alias.name.text === name).type);
}

/** What a schema refers to, or else the schema itself. */
export function resolve(schema) {
  return schema.$ref ? named[schema.$ref.split('/').at(-1)] : schema;
}

/** The named schemas that `roots` need. That leaves out query types, whose fields have become parameters. */
export function reachableFrom(roots) {
  const namesIn = (value) =>
    JSON.stringify(value).match(/(?<=#\/components\/schemas\/)[^"]+/g) ?? [];
  const names = new Set(namesIn(roots));
  for (const name of names) for (const next of namesIn(named[name])) names.add(next);
  return Object.fromEntries([...names].toSorted().map((name) => [name, named[name]]));
}

/** Fails if limits.ts names a type that no route uses, as it would after the type is renamed. */
export function requireLimitsUsed() {
  if (unmet.size > 0) throw new Error(`limits.ts names unknown types: ${[...unmet].join(', ')}.`);
}

function fieldLimitsOf(typeName) {
  const dto = limits.CHECKED_BY[typeName] ?? typeName;
  unmet.delete(typeName);
  unmet.delete(dto);
  const more = [limits.FIELDS[dto] ?? []].flat().flatMap((fields) => Object.entries(fields));
  return [...(validators[dto] ?? []), ...more];
}

function createGenerator() {
  const config = { ...DEFAULT_CONFIG, additionalProperties: true };
  // The bare chain, since the parser around it would make up a name for every unnamed type.
  let parser;
  createParser(program, config, (chain) => {
    parser = chain.addNodeParser(sdkTypeParser(program.getTypeChecker(), chain));
  });
  const formatter = createFormatter(config, (chain) =>
    chain.addTypeFormatter(new MixedUnionFormatter()),
  );
  return new SchemaGenerator(program, parser, formatter, config);
}

/** The SDK infers its types from zod, which the generator cannot follow but the compiler can. */
function sdkTypeParser(checker, chain) {
  const flags = ts.NodeBuilderFlags.NoTruncation | ts.NodeBuilderFlags.InTypeAlias;
  return {
    supportsNode: (node) =>
      ts.isTypeAliasDeclaration(node) &&
      node.getSourceFile().fileName.includes('@modelcontextprotocol'),
    createType: (node, context) =>
      chain.createType(
        checker.typeToTypeNode(checker.getTypeAtLocation(node), undefined, flags),
        context,
      ),
  };
}

/** With a prefix, so that no name collides with one of a host's own. */
function componentName(typeName) {
  const name = typeName.replace(/<(?:Mcp)?(\w+)>/, 'Of$1').replace(/Dto$/, 'Request');
  return name.startsWith('Mcp') ? name : `Mcp${name}`;
}

function relink(schema) {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === '$ref'
      ? `#/components/schemas/${componentName(decodeURIComponent(value.split('/').at(-1)))}`
      : value,
  );
}
