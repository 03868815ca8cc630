// Checks that every module in src/ imports only from those that come before it.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ts from 'typescript';

const SOURCE = process.argv[2] ?? join(import.meta.dirname, '../src');
/** Stands for the files directly in src/, such as mcp.module.ts and index.ts. */
const ROOT = '.';
const GROUPS = {
  core: [
    'common',
    'options',
    'schedule',
    'memory',
    'database',
    'encryption',
    'tenancy',
    'http',
    'outbound',
    'events',
    'audit',
  ],
  registry: ['servers', 'connectors', 'credentials', 'editing', 'config-files'],
  remote: ['connections', 'catalog', 'discovery', 'pinning', 'resources', 'management'],
  calls: [
    'log',
    'limits',
    'quotas',
    'rules',
    'approvals',
    'restrictions',
    'call-path',
    'tools',
    'resources',
    'toolsets',
  ],
  interfaces: ['feed', 'webhooks', 'operations', 'adapters', 'gateway', 'console'],
};
const ORDER = [
  ...Object.entries(GROUPS).flatMap(([group, modules]) => modules.map((name) => join(group, name))),
  ROOT,
  'testing',
  'standalone',
];
/** Runs in the browser, so it takes only types from the rest, and the rest takes nothing from it. */
const WEB = join('interfaces', 'console', 'web');

const SDK_ADAPTER = join('core', 'common', 'mcp-sdk.ts');

const paths = readdirSync(SOURCE, { recursive: true });
const files = paths.filter((path) => /(?<!\.spec)\.[cm]?[jt]sx?$/.test(path));

const isWeb = (path) => (path + sep).startsWith(WEB + sep);
const placeOf = (module) => ORDER.indexOf(module);

function moduleOf(path) {
  const [first, second = ''] = path.split(sep);
  if (first in GROUPS) return join(first, second);
  return path.includes(sep) || placeOf(first) >= 0 ? first : ROOT;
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
  const [from, to] = [moduleOf(file), moduleOf(target)];
  if (from === to || placeOf(to) < placeOf(from)) return undefined;
  return `src/${to} does not come before src/${from}`;
}

function problemsIn(file) {
  if (placeOf(moduleOf(file)) < 0)
    return [`src/${file}: give its module a place in check-imports.mjs`];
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
    if (name?.text?.startsWith('@modelcontextprotocol/sdk') && file !== SDK_ADAPTER) {
      problems.push(`src/${file} imports ${name.text}, which only src/${SDK_ADAPTER} may`);
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
  return problems;
}

const problems = files.flatMap(problemsIn);
console.log(
  problems.join('\n') ||
    `The imports of ${files.length} files all follow the order of the modules.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
