import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { onTestFinished } from 'vitest';

/** A webhook's address that stops when the test ends. `answer` gives each event its status, and perhaps headers. */
export async function startReceiver(answer: (event: any) => any = () => 204) {
  const requests = [];
  const receive = async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const received = {
      path: request.url,
      headers: request.headers,
      body,
      event: JSON.parse(body),
      status: 0,
    };
    requests.push(received);
    const [status, headers] = [await answer(received.event)].flat();
    received.status = status;
    response.writeHead(status, headers).end(request.url);
  };
  const server = createServer((request, response) => void receive(request, response));
  server.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    url: `${origin}/hook/path-token?key=query-token`,
    requests,
    /** The events that were answered with a success. */
    accepted: () =>
      requests.filter(({ status }) => status >= 200 && status < 300).map(({ event }) => event),
  };
}

/** Throws unless the request was signed with this secret. */
export const verify = (secret: string, { body, headers }): any =>
  new Webhook(secret).verify(body, headers);
