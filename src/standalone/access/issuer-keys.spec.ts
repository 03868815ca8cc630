import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { discoverIssuer } from './issuer-keys';

it('asks an http issuer through the proxy without a tunnel, unless noProxy lists it', async () => {
  const asked: unknown[] = [];
  // One server is both, since a request to a proxy has a whole URL for its path.
  const server = createServer((request, response) => {
    asked.push([request.url, request.headers['user-agent']]);
    response.end(JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  await discoverIssuer(url, { proxy: url, noProxy: [] });
  await discoverIssuer(url, { proxy: url, noProxy: ['127.0.0.1'] });
  const [path, us] = ['/.well-known/openid-configuration', expect.stringContaining('mcp-catalog')];
  expect(asked).toEqual([
    [url + path, us],
    [path, us],
  ]);
});
