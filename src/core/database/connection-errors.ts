import { messageOf } from '../common/errors';

/** A comma among the hosts of a URL, or in its `host` parameter. */
const SEVERAL_HOSTS = /^[^/]*\/\/(?:[^/?]*@)?[^/?@]*,[^/?@]*(?:[/?]|$)|[?&]host=[^&]*(?:,|%2C)/i;

/** What to do about the failures whose cause does not say so itself. */
const ADVICE: [cause: RegExp, advice: string][] = [
  [
    /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate/i,
    'Unlike in psql, sslmode=require checks the certificate. Add sslrootcert=FILE to the URL, ' +
      "with the certificate of the server's authority, or use sslmode=no-verify to encrypt " +
      'without checking who answers.',
  ],
  [
    /does not match certificate's altnames/,
    'Use the host name that is in the certificate, or check only its authority with ' +
      'uselibpqcompat=true&sslmode=verify-ca&sslrootcert=FILE.',
  ],
  [/does not support SSL/, 'Turn TLS on in the server, or use sslmode=disable.'],
  [
    /pg_hba\.conf.*(no encryption|SSL off)/,
    'If the server admits only TLS, add sslmode=verify-full to the URL.',
  ],
];

/** The driver would call such a URL invalid, or look the whole list up as one name. */
export function requireOneHost({ url, host }: { url?: string; host?: string }): void {
  if (!SEVERAL_HOSTS.test(url ?? '') && !host?.includes(',')) return;
  throw new Error(
    'The database settings name several hosts, and the driver takes one. Name the address that ' +
      "follows the primary, such as your provider's writer endpoint, a proxy or a DNS name.",
  );
}

/** The driver's own errors, such as a bare ECONNREFUSED, do not say what they concern. */
export function cannotConnect(error: unknown): Error {
  const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
  const cause = causes.map(messageOf).join('; ');
  const advice =
    ADVICE.find(([pattern]) => pattern.test(cause))?.[1] ??
    'Check DATABASE_URL, or the database option.';
  return new Error(`Cannot connect to PostgreSQL: ${cause}. ${advice}`, { cause: error });
}
