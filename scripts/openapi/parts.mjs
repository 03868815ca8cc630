// Small parts of an OpenAPI document.
import { limits } from './source.mjs';

export const TEXT = { type: 'string' };

export const json = (schema) => ({ 'application/json': { schema } });
/** OpenAPI 3.1 has no word for a stream, so it is described as the list of its events. */
export const events = (schema) => ({ 'text/event-stream': { schema } });

export function parameter(place, name, description, schema = TEXT) {
  return { name, in: place, required: place === 'path', description, schema };
}

/** A parameter for each `{name}` in a path. */
export function pathParameters(path, limitsOfName) {
  return [...path.matchAll(/{(\w+)}/g)].map(([, name]) =>
    parameter('path', name, undefined, { ...TEXT, ...limitsOfName }),
  );
}

/** The headers of a response, from their descriptions. */
export function headers(descriptions) {
  return Object.fromEntries(
    Object.entries(descriptions).map(([name, description]) => [
      name,
      { description, schema: TEXT },
    ]),
  );
}

export const CONTEXT_HEADERS = Object.entries({
  'X-Agent-Id': 'Which agent asks, for the call log.',
  'X-Run-Id': 'Which run this belongs to, for the call log.',
}).map(([name, description]) =>
  parameter('header', name, description, { ...TEXT, ...limits.CONTEXT_HEADER }),
);
