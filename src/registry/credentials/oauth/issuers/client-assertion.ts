import { type KeyObject, createPrivateKey, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { misconfigured } from '../../../../core/common/errors';
import type { Authority } from './authority';
import { quirksOf } from './provider-quirks';

/**
 * The signing algorithms for each curve or key type. The first that the issuer supports is used.
 */
const ALGORITHMS: Record<string, string[] | undefined> = {
  rsa: ['RS256', 'PS256', 'RS384', 'PS384', 'RS512', 'PS512'],
  prime256v1: ['ES256'],
  secp384r1: ['ES384'],
  secp521r1: ['ES512'],
  ed25519: ['EdDSA', 'Ed25519'],
};

/** How a JWK names itself, by which a provider picks among a client's keys. */
const KeyHeader = z.object({ alg: z.string(), kid: z.string(), x5t: z.string() }).partial();

interface PrivateKey {
  key: KeyObject;
  header: z.output<typeof KeyHeader>;
  algorithms: string[];
}

/** Reads the PEM or JWK `text` of the configuration key `name`. */
export function readPrivateKey(name: string, text: string): PrivateKey {
  const refuse = (rule: string) => misconfigured(`The value of ${name} must be ${rule}.`);
  let key: KeyObject;
  let header: PrivateKey['header'];
  try {
    const jwk = text.trimStart().startsWith('{') ? JSON.parse(text.trim()) : undefined;
    // An environment variable often holds a PEM key on one line, with `\n` spelled out.
    key = createPrivateKey(jwk ? { key: jwk, format: 'jwk' } : text.replaceAll('\\n', '\n'));
    header = KeyHeader.parse(jwk ?? {});
  } catch {
    throw refuse('a PEM private key without a passphrase, or a private JWK');
  }
  const { namedCurve, modulusLength = Infinity } = key.asymmetricKeyDetails ?? {};
  const possible = ALGORITHMS[namedCurve ?? key.asymmetricKeyType ?? ''] ?? [];
  const algorithms = possible.filter((algorithm) => algorithm === (header.alg ?? algorithm));
  if (algorithms.length > 0 && modulusLength >= 2048) return { key, header, algorithms };
  throw refuse('a signing key: RSA of 2048 bits or more, P-256, P-384, P-521 or Ed25519');
}

/** A `private_key_jwt` assertion. The SDK's own cannot name its key. */
export async function signAssertion(
  { key, header, algorithms }: PrivateKey,
  clientId: string,
  { issuer, token_endpoint_auth_signing_alg_values_supported: supported }: Authority,
  endpoint: string,
): Promise<string> {
  const alg = algorithms.find((one) => supported?.includes(one)) ?? (algorithms[0] as string);
  // An issuer could name another's endpoint as its own, and so get an assertion that works there.
  const aud = quirksOf(issuer).endpointAudience ? endpoint : issuer;
  const { SignJWT } = await import('jose');
  return new SignJWT({ iss: clientId, sub: clientId, aud, jti: randomUUID() })
    .setProtectedHeader({ ...header, alg, typ: 'JWT' })
    .setIssuedAt()
    .setExpirationTime('5m')
    .sign(key);
}
