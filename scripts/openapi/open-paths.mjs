// The routes that need no credentials. They send their answers themselves, so no type describes them.
import { problem } from './operations.mjs';
import { TEXT, headers, json, parameter, pathParameters } from './parts.mjs';
import { wireType } from './schemas.mjs';

/** For a path below the default route prefix, but not below `api`. */
export const BESIDE_API = [{ url: '/mcp' }];
export const AT_ROOT = [{ url: '/' }];

const HTML = { 'text/html': { schema: TEXT } };
const TEXTS = { type: 'array', items: TEXT };
const OAUTH = '/mcp-servers/{name}/oauth';

export function openOperation(operationId, operation) {
  return {
    operationId,
    tags: [operationId.split('_')[0]],
    security: [],
    parameters: [],
    ...operation,
  };
}

const SIGN_IN_RESPONSES = {
  200: { description: 'A page that tells the outcome, or asks to confirm.', content: HTML },
  303: {
    description: 'The sign-in was started with `returnTo`, and has ended.',
    headers: headers({ Location: 'That address, with `oauth`, `server` and any `error`.' }),
  },
  default: { description: 'A page that says what went wrong.', content: HTML },
};

export const OAUTH_PATHS = {
  [`${OAUTH}/callback`]: {
    get: openOperation('OAuth_callback', {
      summary: 'Finish a sign-in',
      description:
        'The issuer sends the browser here. A browser that did not start the sign-in is asked to confirm it.',
      parameters: [
        ...pathParameters(OAUTH),
        { ...parameter('query', 'state', 'Names the sign-in. It works once.'), required: true },
        parameter('query', 'code', 'The authorization code.'),
        parameter('query', 'iss', 'The issuer. It is needed if the issuer says that it sends it.'),
        parameter('query', 'error', 'Why there is no code.'),
        parameter('query', 'error_description', 'The same, for a person.'),
      ],
      responses: SIGN_IN_RESPONSES,
    }),
  },
  [`${OAUTH}/confirm`]: {
    post: openOperation('OAuth_confirm', {
      summary: 'Confirm or decline a sign-in that another browser started',
      description: "The buttons on the callback's page send it.",
      parameters: [
        ...pathParameters(OAUTH),
        { ...parameter('query', 'confirmation', 'From that page. It works once.'), required: true },
        parameter('query', 'answer', '`accept` connects. Anything else declines.'),
      ],
      responses: SIGN_IN_RESPONSES,
    }),
  },
  [`${OAUTH}/client-metadata.json`]: {
    get: openOperation('OAuth_clientMetadata', {
      summary: 'Get the OAuth client metadata for a server',
      description: 'An issuer fetches it when this address is the client id.',
      parameters: pathParameters(OAUTH),
      responses: {
        200: {
          description: 'OK.',
          content: json({
            type: 'object',
            properties: {
              client_id: TEXT,
              client_name: TEXT,
              redirect_uris: TEXTS,
              response_types: TEXTS,
              grant_types: TEXTS,
              application_type: TEXT,
              token_endpoint_auth_method: TEXT,
            },
            required: ['client_id', 'client_name', 'redirect_uris'],
          }),
        },
        default: problem('default'),
      },
    }),
  },
};

export const CONSOLE_PATHS = {
  '/console': {
    servers: BESIDE_API,
    get: openOperation('Console_page', {
      summary: 'Open the console',
      description: 'It is a 404 if the `console` option is off.',
      responses: { 200: { description: 'The page.', content: HTML }, default: problem('default') },
    }),
  },
  '/console/{file}': {
    servers: BESIDE_API,
    get: openOperation('Console_file', {
      summary: "Get one of the console's files",
      parameters: pathParameters('{file}'),
      responses: {
        200: { description: 'The file.', content: { '*/*': {} } },
        default: problem('default'),
      },
    }),
  },
};

/** What the standalone server answers at the root of its port. */
export const FRONT_DOOR_PATHS = {
  '/': atRoot('home', 'Go to the console', {
    302: { description: 'The console is on.', headers: headers({ Location: 'Its address.' }) },
    default: problem('default'),
  }),
  '/healthz': atRoot('liveness', 'Check that the process is alive', {
    200: { description: 'It is, even while it starts.', content: json(wireType('Health')) },
  }),
  '/readyz': atRoot('readiness', 'Check that the server can take calls', {
    200: { description: 'It can.', content: json(wireType('Health')) },
    503: {
      description: 'It is starting or stopping, or the database is away.',
      content: json(wireType('Health')),
    },
  }),
  '/metrics': atRoot('metrics', 'Get the metrics', {
    200: { description: "In Prometheus's format.", content: { 'text/plain': { schema: TEXT } } },
  }),
};

function atRoot(name, summary, responses) {
  return { servers: AT_ROOT, get: openOperation(`Standalone_${name}`, { summary, responses }) };
}
