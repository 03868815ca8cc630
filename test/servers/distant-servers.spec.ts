import { request as send } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listenFarAway } from '../../scripts/distant-server.mjs';
import { startServer } from '../support/app';
import { DIALECTS, received, useRemotes } from '../support/remote';
import { trustedCertificate } from '../support/tls';

const pem = trustedCertificate();
const { register } = useRemotes();
const HI = { message: 'hi' };

const without = (headers: object, names: RegExp) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !names.test(name)));

/** A scripted server behind a distant front that ends TLS, as a load balancer does. */
async function distant(script: object, http2: boolean, fields = {}) {
  const server = await startServer(script);
  const versions = new Set<string>();
  const front = (request, response) => {
    const { method, url, httpVersion } = request;
    if (method === 'OPTIONS') return response.end();
    versions.add(httpVersion);
    const headers = without(request.headers, /^(:|host$)/);
    const onward = send(new URL(url, server.url), { method, headers }, (answer) => {
      const passed = without(answer.headers, /^(connection|keep-alive|transfer-encoding)$/);
      response.writeHead(answer.statusCode, passed).flushHeaders?.();
      answer.on('error', () => {}).pipe(response);
    });
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  };
  const far = await listenFarAway(front, { pem, http2, roundTrip: 4 });
  onTestFinished(far.close);
  return { ...(await register({ url: `${far.origin}/mcp` }, fields)), server, versions };
}

describe.each([
  ['1.1', false],
  ['2.0', true],
])('a distant server on HTTP/%s', (version, http2) => {
  it.each(DIALECTS)('is listed, called and followed: %s', async (_, script) => {
    const { call, server, tenant, versions } = await distant(
      { ...script, listChanged: true },
      http2,
    );
    expect(await Promise.all([1, 2, 3].map(() => call('echo', HI)))).toEqual(['hi', 'hi', 'hi']);
    expect(server.calls).toHaveLength(3);
    await expect.poll(() => server.listeners).toBeGreaterThan(0);
    server.setTools([{ name: 'other' }]);
    await expect.poll(async () => (await tenant.admin.get('/tools')).text).toContain('s_other');
    expect([...versions]).toEqual([version]);
  });

  it('gets the handshake during an approval, and after it only the call', async () => {
    const { server, tenant } = await distant({ listChanged: true }, http2, {
      requiresApproval: true,
    });
    const ask = () => tenant.admin.post('/tools/s_echo/call').send({ arguments: HI });
    const { approval } = (await ask().expect(202)).body;
    await expect.poll(() => received(server, 'tools/list')).toHaveLength(2);
    expect(JSON.stringify(server.requests.map(({ message }) => message))).not.toContain('"hi"');

    await tenant.admin
      .post(`/approvals/${approval.id}/decide`)
      .send({ approved: true })
      .expect(200);
    const before = server.requests.length;
    await ask().expect(200);
    const methods = server.requests.slice(before).map(({ message }) => message?.method);
    expect(methods).toEqual(['tools/call']);
  });
});
