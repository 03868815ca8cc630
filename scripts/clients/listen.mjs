import { once } from 'node:events';
import { createServer } from 'node:http';

/** Serves on a free loopback port. A handler that throws answers 500 with its message. */
export async function listen(handler) {
  const server = createServer((request, response) => {
    handler(request, response).catch((error) => {
      response.statusCode = 500;
      response.end(error.message);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
