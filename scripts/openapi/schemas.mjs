// JSON Schemas of the project's types.
import { createRequire } from 'node:module';
import {
  DEFAULT_CONFIG,
  LiteralUnionTypeFormatter,
  SchemaGenerator,
  StringType,
  createFormatter,
  createParser,
} from 'ts-json-schema-generator';

/** The generator's own copy, since syntax kinds differ between versions. */
export const ts = createRequire(import.meta.resolve('ts-json-schema-generator'))('typescript');

export class Schemas {
  /** Every named type that `of()` has met. */
  named = {};

  constructor(files) {
    const config = { ...DEFAULT_CONFIG, additionalProperties: true };
    this.program = ts.createProgram(files, {
      strict: true,
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.Preserve,
      types: [],
    });
    // The bare chain, since the parser around it would make up a name for every unnamed type.
    let parser;
    createParser(this.program, config, (chain) => {
      parser = chain.addNodeParser(sdkTypeParser(this.program.getTypeChecker(), chain));
    });
    const formatter = createFormatter(config, (chain) =>
      chain.addTypeFormatter(new MixedUnionFormatter()),
    );
    this.generator = new SchemaGenerator(this.program, parser, formatter, config);
  }

  /** The schema of a type as it is written in the source. */
  of(typeNode) {
    const { $schema: _, definitions, ...schema } = this.generator.createSchemaFromNodes([typeNode]);
    for (const [name, definition] of Object.entries(definitions)) {
      this.named[componentName(name)] = relink(definition);
    }
    return relink(schema);
  }

  /** The same, but never a mere reference. */
  expand(typeNode) {
    const schema = this.of(typeNode);
    return schema.$ref ? this.named[schema.$ref.split('/').at(-1)] : schema;
  }
}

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
