// The operation of a guarded route of the REST API, from its handler's types.
import {
  CONTEXT_HEADERS,
  TEXT,
  events,
  headers,
  json,
  parameter,
  pathParameters,
} from './parts.mjs';
import { resolve, schemaOf, wireType } from './schemas.mjs';
import { limits } from './source.mjs';

const ETAG = { ETag: { description: 'The version, for If-Match.', required: true, schema: TEXT } };
const PRECONDITIONS = [
  parameter('header', 'If-Match', 'Go ahead only if it has one of these ETags.'),
  parameter('header', 'If-None-Match', 'With `*`, go ahead only if it does not exist.', {
    ...TEXT,
    enum: ['*'],
  }),
];

const INCOMPLETE = headers({ 'X-List-Incomplete': '`true` if the list lacks some of its items.' });
/** By operation, the headers that only some of its answers have. */
const OCCASIONAL_HEADERS = {
  Approvals_list: headers({ Link: 'The next page, as `rel="next"`, if there is one.' }),
  Tools_list: headers({ 'X-Tools-Warning': 'Sent if `format` takes fewer tools than these.' }),
  Resources_list: INCOMPLETE,
  Resources_listPrompts: INCOMPLETE,
};

export const PROBLEMS = {
  400: { name: 'Invalid', description: 'A parameter or the body is invalid. `errors` says where.' },
  401: { name: 'Unauthenticated', description: 'The caller is not signed in.' },
  403: {
    name: 'Forbidden',
    description: "The role is too low, a policy refuses, or another site's page sent this.",
  },
  412: { name: 'PreconditionFailed', description: 'If-Match or If-None-Match does not hold.' },
  413: {
    name: 'TooLarge',
    description: `The body is over ${limits.BODY.maxBytes} bytes, or a call's arguments are too large.`,
  },
  default: {
    name: 'Problem',
    description: 'Any other failure. `code` says which.',
    headers: headers({ 'Retry-After': 'The seconds to wait, where waiting helps.' }),
  },
};

export const problem = (status) => ({ $ref: `#/components/responses/${PROBLEMS[status].name}` });

export function operationOf(route) {
  const [summary, ...details] = route.comment.split(/(?<=\.) /);
  const requestBody = requestBodyOf(route);
  const failures = [400, 401, 403, route.isConditional && 412, requestBody && 413, 'default'];
  return {
    operationId: route.id,
    tags: [route.group],
    summary: summary.replace(/\.$/, ''),
    description: [...details, limits.TOTALS[route.id], `Needs the \`${route.role}\` role.`]
      .filter(Boolean)
      .join(' '),
    'x-role': route.role,
    parameters: parametersOf(route),
    requestBody,
    responses: {
      ...successesOf(route),
      ...Object.fromEntries(failures.filter(Boolean).map((status) => [status, problem(status)])),
    },
  };
}

function parametersOf({ id, path, query, isConditional, readsContextHeaders }) {
  const { properties = {}, required = [] } = query ? resolve(schemaOf(query)) : {};
  return [
    ...pathParameters(path, limits.NAMES[id]),
    ...Object.entries(properties).map(([name, { description, ...schema }]) => ({
      ...parameter('query', name, description, schema),
      required: required.includes(name),
    })),
    ...(isConditional ? PRECONDITIONS : []),
    ...(readsContextHeaders ? CONTEXT_HEADERS : []),
  ];
}

function requestBodyOf({ jsonBody, textBody }) {
  if (textBody) {
    return {
      description: limits.CONFIG_FILE,
      required: true,
      content: { ...json({ type: 'object' }), 'text/plain': { schema: TEXT } },
    };
  }
  if (!jsonBody) return undefined;
  const schema = schemaOf(jsonBody);
  if (/McpServerInput|McpConnectorInput/.test(jsonBody.getText())) useServerFields(resolve(schema));
  // An empty body is read as `{}`.
  return { required: 'required' in resolve(schema), content: json(schema) };
}

/**
 * A type that is made from `McpServerInput` has neither its limits nor, after `Partial`, the types of
 * the fields that it inherits. So it takes the fields from there.
 */
function useServerFields({ properties, required }) {
  const fields = resolve(wireType('ServerInput')).properties;
  for (const name of Object.keys(properties).filter((one) => fields[one])) {
    properties[name] = required ? fields[name] : withoutDefault(fields[name]);
  }
}

/** A partial body leaves the other fields as they are, and does not reset them. */
function withoutDefault(schema) {
  const description = schema.description.replace(/ Default \S+\./, '');
  return { ...schema, description, default: undefined };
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
  return {
    200: {
      description: 'OK.',
      headers: versioned.includes(result.getText()) ? ETAG : OCCASIONAL_HEADERS[id],
      content: json(schemaOf(result)),
    },
  };
}
