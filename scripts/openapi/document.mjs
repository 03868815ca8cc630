// The OpenAPI documents, from the routes and their types.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GATEWAY_PATHS } from './gateway-paths.mjs';
import { CONSOLE_PATHS, FRONT_DOOR_PATHS, OAUTH_PATHS } from './open-paths.mjs';
import { PROBLEMS, operationOf } from './operations.mjs';
import { apiRoutes } from './routes.mjs';
import { reachableFrom, requireLimitsUsed, wireType } from './schemas.mjs';
import { ROOT, limits } from './source.mjs';

const GENERAL_RULES = [
  `A body may have ${limits.BODY.maxBytes} bytes, and each of its fields may be ${limits.BODY.maxFieldDepth} levels deep.`,
  'An unknown field is refused. Lengths count UTF-16 code units, as JavaScript does.',
  'Most text is read without the spaces around it, and the words of an `enum` in any letter case.',
].join(' ');

/** The `document` that every host serves, and the `additions` that the standalone server makes to it. */
export function buildDocuments() {
  const routes = apiRoutes();
  const paths = {
    ...pathsOf(routes.filter(({ isStandalone }) => !isStandalone)),
    ...OAUTH_PATHS,
    ...GATEWAY_PATHS,
    ...CONSOLE_PATHS,
  };
  const standalonePaths = {
    ...pathsOf(routes.filter(({ isStandalone }) => isStandalone)),
    ...FRONT_DOOR_PATHS,
  };
  requireLimitsUsed();
  const document = documentOf(paths);
  return { document, additions: additionsOf(standalonePaths, document) };
}

function pathsOf(routes) {
  const paths = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method] = operationOf(route);
  return paths;
}

function documentOf(paths) {
  const { name, version, description } = JSON.parse(readFileSync(join(ROOT, 'package.json')));
  const content = { 'application/problem+json': { schema: wireType('Problem') } };
  const responses = Object.fromEntries(
    Object.values(PROBLEMS).map(({ name, ...response }) => [name, { ...response, content }]),
  );
  return {
    openapi: '3.1.0',
    info: { title: name, version, description: `${description}\n\n${GENERAL_RULES}` },
    servers: [{ url: '/mcp/api' }],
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

function additionsOf(paths, { components }) {
  const isNew = ([name]) => !components.schemas[name];
  return {
    security: [{ bearer: [] }, { apiKey: [] }],
    paths,
    components: {
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: 'An API key, or a JWT of the OIDC issuer if one is set.',
        },
        apiKey: { type: 'apiKey', in: 'header', name: 'X-Api-Key' },
      },
      schemas: Object.fromEntries(Object.entries(reachableFrom(paths)).filter(isNew)),
    },
  };
}
