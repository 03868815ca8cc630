import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Cancellation, type McpCancelSignal } from '../common/cancellation';
import { stringifyExactJson } from '../common/json/exact-json';
import { SMALL_OUTPUT, holdUntilRead } from './unsent-output';

// The little that differs between Express, whose objects are Node's own, and Fastify's wrappers.

interface FastifyReply {
  raw: ServerResponse;
  code(status: number): this;
  headers(headers: OutgoingHttpHeaders): this;
  getHeaders(): OutgoingHttpHeaders;
  hasHeader(name: string): boolean;
  send(body?: string | Buffer): unknown;
  hijack(): unknown;
}

interface FastifyRequest {
  raw: IncomingMessage;
  routeOptions: { url?: string };
  headers: object;
  is404: boolean;
}

export interface Fastify {
  addHook(
    name: 'onRequest' | 'preHandler',
    hook: (request: FastifyRequest, reply: FastifyReply, next: () => void) => void,
  ): void;
}

export type HttpRequest = IncomingMessage | FastifyRequest;
export type HttpReply = ServerResponse | FastifyReply;

export function rawRequest(request: HttpRequest): IncomingMessage {
  return 'raw' in request ? request.raw : request;
}

export function rawResponse(reply: HttpReply): ServerResponse {
  return 'raw' in reply ? reply.raw : reply;
}

/** The path as the router reads it, however the request spells it. */
export function pathOf(request: HttpRequest): string {
  if (!('raw' in request)) return (request as IncomingMessage & { path: string }).path;
  return request.routeOptions.url ?? request.raw.url?.split('?')[0] ?? '';
}

/** The query string, read the same way on every platform. */
export function queryOf(request: HttpRequest): URLSearchParams {
  return new URLSearchParams(/\?.*/s.exec(rawRequest(request).url ?? '')?.[0]);
}

/** Sends a whole answer. Headers that the host has set, such as those for CORS, are kept. */
export function send(
  reply: HttpReply,
  status: number,
  headers: OutgoingHttpHeaders,
  body?: string | Buffer,
): void {
  const all: OutgoingHttpHeaders = {
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...headers,
  };
  if (body !== undefined && body.length > SMALL_OUTPUT) {
    // A Buffer lies outside the heap, which matters while a slow client reads it.
    if (typeof body === 'string') body = Buffer.from(body);
    holdUntilRead(rawResponse(reply), body.length);
  }
  if ('raw' in reply) return void reply.code(status).headers(all).send(body);
  if (body !== undefined) all['content-length'] = Buffer.byteLength(body);
  reply.writeHead(status, all).end(body);
}

export function sendJson(reply: HttpReply, status: number, value: unknown, headers = {}): void {
  const all = { 'content-type': 'application/json; charset=utf-8', ...headers };
  send(reply, status, all, stringifyExactJson(value));
}

/** Takes the response from the framework, for a stream. */
export function takeOver(reply: HttpReply): ServerResponse {
  if (!('raw' in reply)) return reply;
  reply.hijack();
  for (const [name, value] of Object.entries(reply.getHeaders())) {
    if (value !== undefined) reply.raw.setHeader(name, value);
  }
  return reply.raw;
}

/** Aborted if the client goes away before its answer is complete. */
export function disconnectSignal(reply: HttpReply): McpCancelSignal {
  const response = rawResponse(reply);
  const signal = new Cancellation();
  if (response.destroyed) signal.abort();
  response.on('close', () => response.writableFinished || signal.abort());
  return signal;
}

const [FIRST, SECOND] = [Symbol('first'), Symbol('second')];

/**
 * Express swaps the prototype of each request and response. V8 then gives every one of them a shape
 * of its own, and each access to a property misses its cache. Deleting a property that is not the
 * last makes the object a dictionary, which on Node 20 saves a sixth of a gateway call.
 */
export function storeAsDictionary(object: object): void {
  const holder = object as Record<symbol, true>;
  holder[FIRST] = true;
  holder[SECOND] = true;
  delete holder[FIRST];
}
