// The OpenAPI document, from the routes and their types.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { routesOf } from './routes.mjs';
import { Schemas, ts } from './schemas.mjs';

const ROOT = join(import.meta.dirname, '../..');
const WIRE_TYPES = join(import.meta.dirname, 'wire-types.ts');
const TEXT = { type: 'string' };
const ETAG = { ETag: { description: 'The version, for If-Match.', required: true, schema: TEXT } };
const PRECONDITIONS = {
  'If-Match': 'Go ahead only if it has one of these ETags.',
  'If-None-Match': 'With `*`, go ahead only if it does not exist.',
};
const PROBLEMS = {
  401: { name: 'Unauthenticated', description: 'The caller is not signed in.' },
  403: {
    name: 'Forbidden',
    description: "The role is too low, a policy refuses, or another site's page sent this.",
  },
  412: { name: 'PreconditionFailed', description: 'If-Match or If-None-Match does not hold.' },
  default: { name: 'Problem', description: 'Any other failure. `code` says which.' },
};

// The document is served by every host, and only the standalone server has that folder's routes.
const controllers = ts.sys.readDirectory(
  join(ROOT, 'src'),
  ['.controller.ts'],
  [join(ROOT, 'src/standalone')],
);
const schemas = new Schemas([...controllers, WIRE_TYPES]);

export function buildDocument() {
  const { name, version, description } = JSON.parse(readFileSync(join(ROOT, 'package.json')));
  const paths = {};
  for (const route of routesOf(schemas.program)) {
    (paths[route.path] ??= {})[route.method] = operationOf(route);
  }
  const content = { 'application/problem+json': { schema: wireType('Problem') } };
  const responses = Object.fromEntries(
    Object.values(PROBLEMS).map(({ name, description }) => [name, { description, content }]),
  );
  return {
    openapi: '3.1.0',
    info: { title: name, version, description },
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: "Or whatever the host's guards take.",
        },
      },
      responses,
      schemas: reachableFrom([paths, responses]),
    },
  };
}

function operationOf(route) {
  const [summary, ...details] = route.comment.split(/(?<=\.) /);
  const problems = Object.entries(PROBLEMS)
    .filter(([status]) => status !== '412' || route.isConditional)
    .map(([status, { name }]) => [status, { $ref: `#/components/responses/${name}` }]);
  return {
    operationId: route.id,
    tags: [route.group],
    summary: summary.replace(/\.$/, ''),
    description: [...details, `Needs the \`${route.role}\` role.`].join(' '),
    'x-role': route.role,
    parameters: parametersOf(route),
    requestBody: requestBodyOf(route),
    responses: { ...successesOf(route), ...Object.fromEntries(problems) },
  };
}

function parametersOf({ path, query, isConditional }) {
  const { properties = {}, required = [] } = query ? schemas.expand(query) : {};
  return [
    ...[...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: TEXT,
    })),
    ...Object.entries(properties).map(([name, { description, ...schema }]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      description,
      schema,
    })),
    ...Object.entries(isConditional ? PRECONDITIONS : {}).map(([name, description]) => ({
      name,
      in: 'header',
      required: false,
      description,
      schema: TEXT,
    })),
  ];
}

function requestBodyOf({ jsonBody, textBody }) {
  if (textBody) {
    return {
      required: true,
      content: { ...json({ type: 'object' }), 'text/plain': { schema: TEXT } },
    };
  }
  // An empty body is read as `{}`.
  return (
    jsonBody && {
      required: 'required' in schemas.expand(jsonBody),
      content: json(schemas.of(jsonBody)),
    }
  );
}

function successesOf({ id, result }) {
  if (id === 'Call_call') {
    return {
      200: {
        description:
          "The tool's result, even one with `isError`; or events, up to `result` or `error`.",
        content: { ...json(wireType('CompletedCall')), ...events(wireType('CallStream')) },
      },
      202: {
        description: 'The call needs approval, and was not sent.',
        content: json(wireType('HeldCall')),
      },
    };
  }
  if (id === 'Events_follow') {
    return {
      200: {
        description: 'Events, from `ready` until either side closes.',
        content: events(wireType('TenantStream')),
      },
    };
  }
  if (!result) return { 204: { description: 'Done.' } };
  const versioned = ['McpServer', 'McpToolset', 'McpWebhook', 'McpSavedWebhook'];
  const headers = versioned.includes(result.getText()) ? ETAG : undefined;
  return { 200: { description: 'OK.', headers, content: json(schemas.of(result)) } };
}

const json = (schema) => ({ 'application/json': { schema } });
/** OpenAPI 3.1 has no word for a stream, so it is described as the list of its events. */
const events = (schema) => ({ 'text/event-stream': { schema } });

function wireType(name) {
  const aliases = schemas.program
    .getSourceFile(WIRE_TYPES)
    .statements.filter(ts.isTypeAliasDeclaration);
  return schemas.of(aliases.find((alias) => alias.name.text === name).type);
}

/** Leaves out the query types, whose fields have become parameters. */
function reachableFrom(roots) {
  const namesIn = (value) =>
    JSON.stringify(value).match(/(?<=#\/components\/schemas\/)[^"]+/g) ?? [];
  const names = new Set(namesIn(roots));
  for (const name of names) for (const next of namesIn(schemas.named[name])) names.add(next);
  return Object.fromEntries([...names].toSorted().map((name) => [name, schemas.named[name]]));
}
