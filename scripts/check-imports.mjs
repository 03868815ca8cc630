// Checks that every folder in src/ imports only from the rows above its own.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ts from 'typescript';

const SOURCE = process.argv[2] ?? join(import.meta.dirname, '../src');
/** Stands for the files directly in src/, such as mcp.module.ts and index.ts. */
const ROOT = '.';
const ROWS = [
  ['common'],
  ['options'],
  ['database', 'tenancy', 'outbound'],
  ['secrets', 'audit'],
  ['servers'],
  ['oauth', 'config-files'],
  ['connections'],
  ['catalog'],
  ['discovery', 'approvals'],
  ['resources'],
  ['toolsets'],
  ['calls'],
  ['operations', 'events'],
  ['api', 'adapters'],
  ['gateway', 'console'],
  [ROOT],
  ['standalone', 'testing'],
];
/** Runs in the browser, so it takes only types from the rest, and the rest takes nothing from it. */
const WEB = join('console', 'web');

const paths = readdirSync(SOURCE, { recursive: true });
const files = paths.filter((path) => /(?<!\.spec)\.[cm]?[jt]sx?$/.test(path));

const isWeb = (path) => (path + sep).startsWith(WEB + sep);
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

function folderOf(path) {
  const [first] = path.split(sep);
  return path.includes(sep) || rowOf(first) >= 0 ? first : ROOT;
}

/** The module that a node names, if any, and whether the compiler erases the reference. */
function referenceOf(node) {
  if (ts.isImportDeclaration(node)) return [node.moduleSpecifier, node.importClause?.isTypeOnly];
  if (ts.isExportDeclaration(node)) return [node.moduleSpecifier, node.isTypeOnly];
  if (ts.isImportTypeNode(node)) return [node.argument.literal, true];
  if (ts.isModuleDeclaration(node)) return [node.name, true];
  if (ts.isExternalModuleReference(node)) return [node.expression, false];
  const isLoad = ts.isCallExpression(node) && /^(import|require)$/.test(node.expression.getText());
  return isLoad ? [node.arguments[0], false] : [];
}

function violation(file, target, typeOnly) {
  if (target.startsWith('..')) return undefined;
  if (isWeb(file)) return isWeb(target) || typeOnly ? undefined : `${WEB} may use only import type`;
  if (isWeb(target)) return `only the browser runs ${WEB}`;
  const [from, to] = [folderOf(file), folderOf(target)];
  if (from === to || rowOf(to) < rowOf(from)) return undefined;
  return `src/${to} is not in a row above src/${from}`;
}

function problemsIn(file) {
  if (rowOf(folderOf(file)) < 0) return [`src/${file}: give its folder a row in check-imports.mjs`];
  const text = readFileSync(join(SOURCE, file), 'utf8');
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  const problems = [];
  const visit = (node) => {
    const [name, typeOnly] = referenceOf(node);
    if (name && ts.isStringLiteralLike(name) && name.text.startsWith('.')) {
      const target = relative(SOURCE, join(SOURCE, dirname(file), name.text));
      const problem = violation(file, target, typeOnly);
      const line = source.getLineAndCharacterOfPosition(name.getStart()).line + 1;
      if (problem) problems.push(`src/${file}:${line} imports ${name.text}, but ${problem}`);
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
  return problems;
}

const problems = files.flatMap(problemsIn);
console.log(problems.join('\n') || `The imports of ${files.length} files all point upward.`);
process.exitCode = problems.length > 0 ? 1 : 0;
