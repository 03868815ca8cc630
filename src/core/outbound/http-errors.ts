import { McpCatalogError, messageOf } from '../common/errors';
import { excerpt } from '../common/text';

const UNKNOWN_NAME = 'its name could not be resolved';
const NO_ANSWER = 'it did not answer';
const CLOSED = 'it closed the connection';
/** OpenSSL's codes for a certificate that fails verification. */
const UNTRUSTED = /CERT|LEAF_SIGNATURE/;

const REASONS: Record<string, string | undefined> = {
  ECONNREFUSED: 'it refused the connection',
  ENOTFOUND: UNKNOWN_NAME,
  EAI_AGAIN: UNKNOWN_NAME,
  ETIMEDOUT: NO_ANSWER,
  UND_ERR_CONNECT_TIMEOUT: NO_ANSWER,
  ECONNRESET: CLOSED,
  EPIPE: CLOSED,
  UND_ERR_SOCKET: CLOSED,
  ERR_SSL_WRONG_VERSION_NUMBER: 'it does not speak https on that port',
};

/** The server certainly has not acted on the request, so it may be sent on another socket. */
export class NotProcessed extends Error {
  override message = 'it would not take the request';
}

export function connectionReset(): Error {
  return Object.assign(new Error(CLOSED), { code: 'ECONNRESET' });
}

/** Describes a socket's error in words that an admin can act on. */
export function reasonOf(error: unknown): string {
  return REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? excerpt(messageOf(error));
}

/** Whether the other side closed the socket, as servers do with one that has been idle. */
export function isSocketClosed(error: unknown): boolean {
  return REASONS[(error as NodeJS.ErrnoException).code ?? ''] === CLOSED;
}

export function unreachable(origin: string, error: unknown): McpCatalogError {
  if (error instanceof McpCatalogError) return error;
  const advice = UNTRUSTED.test((error as NodeJS.ErrnoException).code ?? '')
    ? 'Check its certificate; a private authority goes in NODE_EXTRA_CA_CERTS'
    : 'Check the address, and that the server is running';
  return new McpCatalogError(
    'server_unreachable',
    `Could not reach ${origin}: ${reasonOf(error)}. ${advice}.`,
  );
}

export function proxyRefused(status: number, host: string): McpCatalogError {
  return new McpCatalogError(
    'server_unreachable',
    `The proxy answered HTTP ${status} when asked for ${host}. Check the proxy option, and that the proxy allows this host or noProxy lists it.`,
  );
}

export function tooLarge(maxBytes: number): McpCatalogError {
  return new McpCatalogError(
    'response_too_large',
    `The server's reply is larger than the limit of ${maxBytes} bytes. Ask it for less at a time.`,
  );
}
