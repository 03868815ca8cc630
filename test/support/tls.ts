import tls, { type ConnectionOptions } from 'node:tls';
import { afterAll, beforeAll, vi } from 'vitest';
import { makeCertificate } from '../../scripts/distant-server.mjs';

/**
 * Makes a certificate that the tests of this file trust. It stands in for NODE_EXTRA_CA_CERTS, which
 * Node reads only when it starts.
 */
export function trustedCertificate(): string {
  const pem = makeCertificate();
  const original = tls.connect;
  const withAuthority = (options: ConnectionOptions) => original({ ...options, ca: pem });
  beforeAll(
    () => void vi.spyOn(tls, 'connect').mockImplementation(withAuthority as typeof original),
  );
  afterAll(() => vi.mocked(tls.connect).mockRestore());
  return pem;
}
