// The project's source, as the compiler sees it and, for its constants and validators, as it runs.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { getMetadataStorage } from 'class-validator';
import { createServer } from 'vite';

/** The schema generator's own copy, since syntax kinds differ between versions. */
export const ts = createRequire(import.meta.resolve('ts-json-schema-generator'))('typescript');

export const ROOT = join(import.meta.dirname, '../..');
export const WIRE_TYPES = join(import.meta.dirname, 'wire-types.ts');
const LIMITS = join(import.meta.dirname, 'limits.ts');

/** The limits of those of class-validator's own decorators that demand more than a type. */
const BUILT_IN = { isNotEmpty: { minLength: 1 }, arrayNotEmpty: { minItems: 1 } };

export const program = ts.createProgram(
  [...ts.sys.readDirectory(join(ROOT, 'src'), ['.controller.ts']), WIRE_TYPES, LIMITS],
  { strict: true, target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Preserve, types: [] },
);

// A constant that has been renamed would load as undefined, and its limit would silently be lost.
const faults = program
  .getSemanticDiagnostics(program.getSourceFile(LIMITS))
  .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
if (faults.length > 0) throw new Error(`${LIMITS} does not compile:\n${faults.join('\n')}`);

/** Vite runs only ES modules, so the few CommonJS files in src/ are left to Node. */
const commonJs = {
  name: 'commonjs',
  load(path) {
    if (!/\/src\/.*\.js$/.test(path)) return undefined;
    const names = Object.keys(createRequire(path)(path)).join();
    const file = JSON.stringify(path);
    return `import { createRequire } from 'node:module';
      export const { ${names} } = createRequire(${file})(${file});`;
  },
};

const vite = await createServer({
  root: ROOT,
  configFile: false,
  plugins: [commonJs],
  appType: 'custom',
  optimizeDeps: { noDiscovery: true },
  server: { middlewareMode: true, ws: false, watch: null },
});

/** What limits.ts exports. */
export const limits = await vite.ssrLoadModule(LIMITS);

/** By the name of a DTO, a `[field, limits]` for each of its validators. */
export const validators = {};
for (const { fileName, statements } of program.getSourceFiles().filter(importsValidators)) {
  for (const { name } of statements.filter(hasDecoratedFields)) {
    const type = (await vite.ssrLoadModule(fileName))[name.text];
    if (type) validators[name.text] = validatorsOf(type);
  }
}
await vite.close();

function importsValidators({ isDeclarationFile, text }) {
  return !isDeclarationFile && /(common\/validation|class-validator)';/.test(text);
}

function hasDecoratedFields(node) {
  const isDecorated = (member) => ts.isPropertyDeclaration(member) && ts.getDecorators(member);
  return ts.isClassDeclaration(node) && node.members.some(isDecorated);
}

function validatorsOf(type) {
  return getMetadataStorage()
    .getTargetValidationMetadatas(type, '', true, false)
    .map(({ propertyName, name, constraints }) => [
      propertyName,
      constraints?.[0]?.limits ?? BUILT_IN[name] ?? {},
    ]);
}
