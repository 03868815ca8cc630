import Ajv from 'ajv/dist/2020';
import { createParser } from 'eventsource-parser';
import { expect, onTestFinished } from 'vitest';

/** A document's operations by `GET /tools`, each with the `base` that its path follows. */
export function operationsOf(document): Map<string, any> {
  return new Map(
    Object.entries<any>(document.paths).flatMap(
      ([path, { servers = document.servers, ...methods }]) =>
        Object.entries<any>(methods).map(([method, operation]) => [
          `${method.toUpperCase()} ${path}`,
          { ...operation, base: servers[0].url.replace(/\/$/, '') },
        ]),
    ),
  );
}

/** A schema together with the one that it refers to. */
export function resolved(document, { $ref, ...schema }: any) {
  return { ...document.components.schemas[$ref?.split('/').at(-1)], ...schema };
}

/** The document lets fields be added later. Here a field that it does not name is a fault. */
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    value?.type === 'object' && value.properties
      ? { additionalProperties: false, ...value }
      : value,
  );
}

/** Sends requests, and fails on a request or an answer that the document does not describe. */
export function checkedClient(document, origin: string, caller: Record<string, string>) {
  const operations = operationsOf(document);
  const ajv = new Ajv({ strictTypes: false, keywords: ['components'] });
  ajv.addSchema({ components: closed(document.components) }, 'api');
  const check = (schema, value, what) => {
    const linked = JSON.parse(JSON.stringify(closed(schema)).replaceAll('"#/', '"api#/'));
    expect(ajv.validate(linked, value) || ajv.errors, `${what}: ${JSON.stringify(value)}`).toBe(
      true,
    );
  };
  const seen = new Set();

  /** `send('GET /toolsets/{name=mine}')`. Resolves with the body, or with a stream's events so far. */
  async function send(request, body?, headers = {}, status?) {
    const [method, target] = request.split(' ');
    const route = request.replace(/=[^/}]+}/g, '}').split('?')[0];
    const { base, parameters, requestBody, responses } = operations.get(route);
    const url = new URL(base + target.replace(/{\w+=(.+?)}/g, '$1'), origin);
    expect(parameters.map(({ name }) => name)).toEqual(
      expect.arrayContaining([...url.searchParams.keys()]),
    );
    if (body && !status) check(requestBody.content['application/json'].schema, body, route);

    const closing = new AbortController();
    onTestFinished(() => closing.abort());
    const init = { method, headers: { ...caller, ...headers }, body: JSON.stringify(body) };
    const response = await fetch(url, { ...init, redirect: 'manual', signal: closing.signal });
    if (status || !response.ok) expect(response.status, await response.clone().text()).toBe(status);
    seen.add(`${route} ${response.status}`);

    const listed = responses[response.status] ?? responses.default;
    const described = document.components.responses[listed.$ref?.split('/').at(-1)] ?? listed;
    expect(response.headers.has('etag'), route).toBe(described.headers?.ETag !== undefined);
    const type = response.headers.get('content-type')?.split(';')[0];
    if (described.headers?.Location) return response.headers.get('location');
    if (!type) return expect(described.content).toBeUndefined();
    const { schema } = described.content[type] ?? described.content['*/*'];
    if (!/json$|event-stream$/.test(type)) return response.text();
    if (type !== 'text/event-stream') {
      const answer = await response.json();
      check(schema, answer, route);
      return answer;
    }
    const events = [];
    const parser = createParser({
      onEvent: ({ event, data }) => events.push({ event, data: JSON.parse(data) }),
    });
    const sink = new WritableStream({ write: (chunk) => parser.feed(chunk) });
    response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(sink)
      .catch(() => 'closed by the test');
    return async (name) => {
      await expect.poll(() => events.map(({ event }) => event)).toContain(name);
      check(schema, events, route);
      return events.find(({ event }) => event === name).data;
    };
  }

  /** Fails unless each success of these routes, and of no other, has been seen. */
  function expectSuccessesSeen(isWanted: (route: string, operation) => boolean) {
    const successes = [...operations]
      .filter(([route, operation]) => isWanted(route, operation))
      .flatMap(([route, { responses }]) =>
        Object.keys(responses).flatMap((status) => (status < '4' ? `${route} ${status}` : [])),
      );
    expect(new Set([...seen].filter((answer) => / [23]\d\d$/.test(answer)))).toEqual(
      new Set(successes),
    );
  }
  return { send, expectSuccessesSeen };
}

/** The `default` of each of these fields that has one. */
export function defaultsOf(fields: object): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields)
      .filter(([, schema]) => 'default' in schema)
      .map(([field, schema]) => [field, schema.default]),
  );
}
