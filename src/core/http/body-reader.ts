import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import getRawBody from 'raw-body';
import { decodeText } from '../common/decode-text';
import { McpCatalogError, invalid } from '../common/errors';
import { mayHaveChanged } from '../common/json/exact-number';
import { MAX_ARGUMENT_BYTES } from '../common/json/value-checks';
import { RoutePrefix } from '../tenancy/route-prefix';
import { refuseNumbers } from './body-numbers';
import { type Fastify, type HttpRequest, pathOf, rawRequest, storeAsDictionary } from './platform';

/** The largest allowed arguments, plus room for the rest of the request. */
export const MAX_BODY_BYTES = MAX_ARGUMENT_BYTES + 64 * 1024;
/** A longer body is read only once the caller is known, and there is room for it. */
const MAX_EARLY_BYTES = 64 * 1024;
const BODY = Symbol('McpBody');

/** The headers of a body that is still to be read. */
const UNREAD = Symbol('McpUnreadBody');
type ReadRequest = IncomingMessage & {
  [BODY]?: string | McpCatalogError;
  [UNREAD]?: IncomingHttpHeaders;
};

/**
 * Reads the bodies of our own routes ahead of the host's parsers, which then leave them alone. So
 * our limits and errors are the same in every host, and the host's own stay as they were.
 */
@Injectable()
export class BodyReader {
  constructor(
    private readonly prefix: RoutePrefix,
    host: HttpAdapterHost,
  ) {
    // Any lifecycle hook would be too late: by then Nest has installed its parsers.
    host.init$.subscribe(() => {
      const adapter = host.httpAdapter as HttpAdapterHost['httpAdapter'] | undefined;
      if (adapter?.getType() === 'fastify') this.hookInto(adapter.getInstance<Fastify>());
      else adapter?.use(this.middleware);
    });
  }

  private readonly middleware = (request: ReadRequest, response: object, next: () => void) => {
    if (!this.isOurs(request)) return next();
    storeAsDictionary(request);
    storeAsDictionary(response);
    readOrPostpone(request, next);
  };

  private hookInto(fastify: Fastify): void {
    fastify.addHook('onRequest', (request, _, next) => {
      if (!this.isOurs(request)) return next();
      // Fastify parses nothing when it sees none of these. The raw request keeps them.
      request.headers = {
        'content-type': undefined,
        'content-length': undefined,
        'transfer-encoding': undefined,
      };
      readOrPostpone(request.raw, next);
    });
  }

  private isOurs(request: HttpRequest): boolean {
    const { headers } = rawRequest(request);
    const mayHaveBody =
      headers['content-length'] ?? headers['transfer-encoding'] ?? headers['content-type'];
    return Boolean(mayHaveBody) && this.prefix.owns(pathOf(request));
  }
}

export function readOrPostpone(request: ReadRequest, done: () => void): void {
  if (!request.readable) return done();
  const { 'content-length': length, 'transfer-encoding': encoding } = request.headers;
  if (!encoding && Number(length ?? 0) <= MAX_EARLY_BYTES) return read(request, done);
  // Without these headers the host's parsers see no body, and leave it to `readPostponedBody`.
  request[UNREAD] = encoding ? { 'transfer-encoding': encoding } : { 'content-length': length };
  delete request.headers['content-length'];
  delete request.headers['transfer-encoding'];
  done();
}

/** The most bytes that a body which has not been read yet may have, or undefined if there is none. */
export function postponedBytes(request: HttpRequest): number | undefined {
  const headers = (rawRequest(request) as ReadRequest)[UNREAD];
  return headers && Math.min(Number(headers['content-length'] ?? Infinity), MAX_BODY_BYTES);
}

export function readPostponedBody(request: HttpRequest): Promise<void> {
  const raw = rawRequest(request) as ReadRequest;
  Object.assign(raw.headers, raw[UNREAD]);
  raw[UNREAD] = undefined;
  return new Promise((done) => (raw.readable ? read(raw, done) : done()));
}

/** From now on the body reads as this error, and its text can be freed. */
export function discardBody(request: HttpRequest, error: McpCatalogError): void {
  (rawRequest(request) as ReadRequest)[BODY] = error;
}

/**
 * Reads the body. A failure is saved for the route to throw, so that the guards run first and the
 * error has our format.
 */
function read(request: ReadRequest, done: () => void): void {
  const options = { limit: MAX_BODY_BYTES, length: request.headers['content-length'] };
  getRawBody(request, options, (error, body) => {
    request[BODY] = error ? unreadable(error) : decode(body);
    if (!error || request.destroyed || request.readableEnded) return done();
    // A client hears the refusal only once it has sent all. A body that never ends is cut off.
    const timer = setTimeout(() => request.destroy(), 10_000).unref();
    request.once('close', () => clearTimeout(timer));
    finished(request.resume(), () => done());
  });
}

function decode(body: Buffer): string | McpCatalogError {
  try {
    return decodeText(body);
  } catch {
    return invalid([{ field: 'body', message: 'must be UTF-8 text, not compressed' }]);
  }
}

function unreadable({ type }: getRawBody.RawBodyError): McpCatalogError {
  return type === 'entity.too.large'
    ? new McpCatalogError(
        'body_too_large',
        `The body must be at most ${MAX_ARGUMENT_BYTES / 2 ** 20} MiB.`,
      )
    : invalid([{ field: 'body', message: 'ended before its stated length' }]);
}

/** The body as text, without a byte order mark. Empty if there is none. */
export function bodyText(request: HttpRequest): string {
  const body = (rawRequest(request) as ReadRequest)[BODY];
  if (body instanceof McpCatalogError) throw body;
  return body ?? readByHost(request);
}

/**
 * A platform may parse bodies before Nest exists, or a host may rewrite a URL into ours. The body
 * must not then pass for an empty one, or a tool would run without its arguments.
 */
function readByHost(request: HttpRequest): string {
  const { headers } = rawRequest(request);
  if (!Number(headers['content-length']) && !headers['transfer-encoding']) return '';
  // Nest's `rawBody` option and some platforms keep the text, in which no number is rounded yet.
  const { body, rawBody = body } = request as { body?: unknown; rawBody?: unknown };
  if (typeof rawBody === 'string' || Buffer.isBuffer(rawBody)) return rawBody.toString();
  if (body === undefined) {
    throw invalid([{ field: 'body', message: 'must be sent as application/json' }]);
  }
  refuseNumbers(body, mayHaveChanged);
  return JSON.stringify(body);
}
