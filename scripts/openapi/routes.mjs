// Reads the routes from the controllers' source.
import { basename } from 'node:path';
import { program, ts } from './source.mjs';

/** Every `@Route` of every `@McpController`. */
export function apiRoutes() {
  return program
    .getRootFileNames()
    .toSorted((a, b) => basename(a).localeCompare(basename(b)))
    .flatMap((name) => program.getSourceFile(name).statements)
    .filter((node) => ts.isClassDeclaration(node) && argumentsOf(node, 'McpController'))
    .flatMap((controller) =>
      controller.members
        .filter((member) => argumentsOf(member, 'Route'))
        .map((handler) => routeOf(controller, handler)),
    );
}

function routeOf(controller, handler) {
  const [base = '', group = controller.name.text.replace(/Controller$/, '')] = argumentsOf(
    controller,
    'McpController',
  );
  const [method, path, role] = argumentsOf(handler, 'Route');

  const id = `${group}_${handler.name.text}`;
  const comment = ts.getTextOfJSDocComment(handler.jsDoc?.at(-1).comment);
  if (!comment || !handler.type) throw new Error(`${id} needs a TSDoc comment and a return type.`);

  const typeOf = (decorator) => handler.parameters.find((one) => argumentsOf(one, decorator))?.type;
  return {
    id,
    group,
    method: method.toLowerCase(),
    path: `/${[base, path].filter(Boolean).join('/')}`.replace(/:(\w+)/g, '{$1}'),
    role,
    isStandalone: controller.getSourceFile().fileName.includes('/src/standalone/'),
    comment: comment.replace(/\s+/g, ' '),
    query: typeOf('QueryString'),
    jsonBody: typeOf('JsonBody') ?? typeOf('DefinitionBody'),
    textBody: typeOf('TextBody'),
    isConditional: typeOf('Preconditions') !== undefined,
    readsContextHeaders: handler.body.getText().includes('contextOf('),
    result: bodiesOf(handler.type)[0],
  };
}

/** The string arguments of a decorator, or undefined if the node does not have it. */
function argumentsOf(node, decorator) {
  return (ts.getDecorators(node) ?? [])
    .map(({ expression }) => expression)
    .find((call) => call.expression?.text === decorator)
    ?.arguments.map(({ text }) => text);
}

/** What a return type sends as JSON: neither its wrappers, nor `void`, nor `typeof SENT`. */
function bodiesOf(type) {
  if (ts.isUnionTypeNode(type)) return type.types.flatMap(bodiesOf);
  if (['Promise', 'Answer'].includes(type.typeName?.text)) return bodiesOf(type.typeArguments[0]);
  return ts.isTypeQueryNode(type) || type.kind === ts.SyntaxKind.VoidKeyword ? [] : [type];
}
