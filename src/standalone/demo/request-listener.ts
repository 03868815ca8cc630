import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

interface FetchHandler {
  fetch(request: Request): Promise<Response>;
}

/**
 * Serves a handler of web requests on Node's HTTP server. The SDK's adapter is a package of its own,
 * which every host would have to install for the demo's sake.
 */
export function toRequestListener(handler: FetchHandler): RequestListener {
  return (request, response) => {
    serve(handler, request, response).catch(() => response.destroy());
  };
}

async function serve(handler: FetchHandler, request: IncomingMessage, response: ServerResponse) {
  const { method, url = '/', headersDistinct } = request;
  const closed = new AbortController();
  response.once('close', () => closed.abort());
  const answer = await handler.fetch(
    new Request(new URL(url, 'http://127.0.0.1'), {
      method,
      headers: Object.entries(headersDistinct).map(([name, values = []]) => [
        name,
        values.join(', '),
      ]),
      body: method === 'GET' || method === 'HEAD' ? null : request,
      duplex: 'half',
      signal: closed.signal,
    }),
  );
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  if (answer.body) await pipeline(Readable.fromWeb(answer.body), response);
  else response.end();
}
