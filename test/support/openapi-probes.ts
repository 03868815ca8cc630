import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { resolved } from './openapi';

/** It fits none of the document's patterns. */
const MISFIT = '?"€.';
/** Longer than any pattern allows, if it limits the length at all. */
const LONGEST = 3000;

/** A value just within a documented limit, or just past it. */
interface Probe {
  /** Such as `access.users maxItems`. */
  what: string;
  value: any;
  isAllowed: boolean;
}

export interface ProbeRequest {
  path: Record<string, string>;
  query: Record<string, string>;
  header: Record<string, string>;
  body?: unknown;
}

export interface Subject {
  origin: string;
  headers: Record<string, string>;
  /**
   * A valid value by the name of a parameter or field, where `"a"` is none. For a list or a map it is
   * one item. For an object, and for `body` and `query`, it may be a function of the field under test.
   */
  examples: Record<string, any>;
  /** Runs before each request. */
  prepare?: (request: ProbeRequest) => Promise<unknown>;
  /** The probes that another rule refuses first. */
  except?: RegExp;
  /** Refusals of a well-formed value that names nothing. They show that it was within its limits. */
  lookups?: RegExp;
}

/** Sends a value at and a value past each limit of an operation. Only the latter may be refused. */
export async function expectLimitsHold(document, route: string, operation, subject: Subject) {
  const [method, template] = route.split(' ');
  const faults = [];
  for (const { what, isAllowed, request } of requestsOf(document, operation, subject.examples)) {
    if (subject.except?.test(what)) continue;
    await subject.prepare?.(request);
    const path = template.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(request.path[name]));
    const query = new URLSearchParams(request.query).toString();
    const response = await fetch(`${subject.origin}${operation.base}${path}?${query}`, {
      method,
      headers: { ...subject.headers, ...request.header },
      body: JSON.stringify(request.body),
    });
    const { status } = response;
    const text = await response.text();
    const isRefused = status === 400 && !subject.lookups?.test(text);
    if (isRefused === isAllowed || status > 412)
      faults.push(`${isAllowed ? 'at' : 'past'} ${what}: ${status} ${text.slice(0, 300)}`);
  }
  expect(faults).toEqual([]);
}

export function hasLimits(document, operation): boolean {
  return !requestsOf(document, operation, {}).next().done;
}

function* requestsOf(document, { parameters, requestBody }, examples) {
  const probes = new Probes(document, examples);
  const plain = (field?: string): ProbeRequest => ({
    path: Object.fromEntries(
      parameters.filter((one) => one.in === 'path').map(({ name }) => [name, examples[name]]),
    ),
    query: probes.objectFor('query', field),
    header: {},
    body: requestBody && probes.objectFor('body'),
  });
  for (const { name, in: place, schema } of parameters) {
    // An empty parameter counts as left out.
    for (const { value, ...probe } of probes.of({ ...schema, minLength: undefined }, name)) {
      const request = plain(name);
      request[place] = { ...request[place], [name]: String(value) };
      yield { ...probe, request };
    }
  }
  const schema = requestBody?.content['application/json'].schema ?? {};
  for (const { value, ...probe } of probes.of(schema, 'body'))
    yield { ...probe, request: { ...plain(), body: value } };
}

class Probes {
  constructor(
    private readonly document,
    private readonly examples: Subject['examples'],
  ) {}

  /** `place` is the path of the value, such as `body.access.users`. */
  *of(given, place: string): Generator<Probe> {
    const schema = resolved(this.document, given);
    for (const [keyword, allowed, refused] of this.edgesOf(schema, place)) {
      for (const value of allowed) yield { what: `${place} ${keyword}`, value, isAllowed: true };
      yield { what: `${place} ${keyword}`, value: refused, isAllowed: false };
    }
    for (const member of schema.anyOf ?? []) yield* this.of(member, place);

    const { items, propertyNames, additionalProperties, properties = {} } = schema;
    if (items) yield* wrapped(this.of(items, place), (item) => [item]);
    if (additionalProperties) yield* wrapped(this.of(additionalProperties, place), (k) => ({ k }));
    if (propertyNames) {
      const value = this.exampleFor(place);
      yield* wrapped(this.of(propertyNames, `${place}.key`), (key) => ({ [key]: value }));
    }
    for (const [field, property] of Object.entries(properties)) {
      const others = this.objectFor(place, field);
      yield* wrapped(this.of(property, `${place}.${field}`), (it) => ({ ...others, [field]: it }));
    }
  }

  objectFor(place: string, field?: string) {
    const example = this.exampleFor(place, field);
    return typeof example === 'object' ? example : {};
  }

  private exampleFor(place: string, field?: string) {
    const example = this.examples[place.split('.').at(-1)] ?? 'a';
    return typeof example === 'function' ? example(field) : example;
  }

  /** For each keyword that the schema has, the values that it allows and one that it does not. */
  private *edgesOf(schema, place: string): Generator<[string, unknown[], unknown]> {
    const example = this.exampleFor(place);
    const text = (length) => example.padEnd(length, 'a').slice(0, length);
    const item = (index) =>
      schema.items.enum?.[0] ?? (typeof example === 'string' ? example + index : example);
    const list = (length) => Array.from({ length }, (_, index) => item(index));
    const map = (length) =>
      Object.fromEntries(Array.from({ length }, (_, index) => [`k${index}`, example]));
    const makers = { Length: text, Items: list, Properties: map, imum: Number };
    for (const [ending, make] of Object.entries(makers)) {
      for (const [keyword, step] of [
        [`min${ending}`, -1],
        [`max${ending}`, 1],
      ] as const) {
        const limit = schema[keyword];
        if (limit !== undefined) yield [keyword, [make(limit)], make(limit + step)];
      }
    }
    if (schema.enum ?? schema.const) yield ['enum', schema.enum ?? [schema.const], 'unheard-of'];
    if (schema.type === 'integer') yield ['type', [], 1.5];
    if (schema.format === 'uuid') yield ['format', [randomUUID()], 'a'];
    if (!schema.pattern) return;

    const pattern = new RegExp(schema.pattern, 'u');
    expect(MISFIT).not.toMatch(pattern);
    yield ['pattern', [example], MISFIT];
    let length = example.length;
    while (length < LONGEST && pattern.test(text(length + 1))) length++;
    if (length < LONGEST) yield ['pattern length', [text(length)], text(length + 1)];
  }
}

function* wrapped(probes: Iterable<Probe>, wrap: (value) => unknown): Generator<Probe> {
  for (const probe of probes) yield { ...probe, value: wrap(probe.value) };
}
