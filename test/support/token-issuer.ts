import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SignJWT, exportJWK, generateKeyPair } from 'jose';

/** An OIDC issuer on loopback, with the variables that make the standalone server trust it. */
export async function startTokenIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  const server = createServer(({ url }, response) => {
    response.end(
      JSON.stringify(url === '/keys' ? { keys } : { issuer, jwks_uri: `${issuer}keys` }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return {
    env: {
      OIDC_ISSUER: issuer,
      OIDC_AUDIENCE: 'catalog',
      OIDC_TENANT_CLAIM: 'org',
      OIDC_ROLE_CLAIM: 'role',
    },
    sign: (claims: object) =>
      new SignJWT({
        iss: issuer,
        aud: 'catalog',
        exp: Math.floor(Date.now() / 1000) + 600,
        ...claims,
      })
        .setProtectedHeader({ alg: 'ES256' })
        .sign(privateKey),
    close: () => server.close().closeAllConnections(),
  };
}
