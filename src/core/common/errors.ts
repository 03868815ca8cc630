import { excerpt } from './text';

/** The stable reason for a failure. `docs/http-api.md` gives each one's HTTP status. */
export type McpErrorCode =
  // The request
  | 'invalid_request'
  | 'invalid_arguments'
  | 'body_too_large'
  | 'unauthenticated'
  | 'forbidden'
  | 'cross_site_request'
  | 'not_found'
  | 'tool_not_found'
  | 'conflict'
  | 'cursor_expired'
  | 'precondition_failed'
  | 'limit_exceeded'
  | 'quota_exceeded'
  | 'cancelled'
  // Policy
  | 'approval_rejected'
  | 'call_denied'
  | 'tool_changed'
  | 'tools_not_registered'
  | 'server_disabled'
  | 'connector_locked'
  | 'secret_store_not_configured'
  | 'encryption_not_configured'
  | 'oauth_not_configured'
  | 'oauth_failed'
  | 'authorization_required'
  // A remote server that did not run the request
  | 'server_misconfigured'
  | 'server_unreachable'
  | 'server_busy'
  // A remote server that may have run it
  | 'server_failed'
  | 'server_timeout'
  | 'outcome_unknown'
  | 'response_too_large'
  // This module itself
  | 'unavailable';

/** One invalid part of a request. It names the place and the rule, never the rejected value. */
export interface FieldProblem {
  field: string;
  message: string;
}

export interface McpErrorDetails {
  errors?: FieldProblem[];
  /** Seconds after which the same request may succeed. */
  retryAfter?: number;
  /** The JSON-RPC error that a remote server answered with, scrubbed of secrets. */
  remote?: { code: number; message: string; data?: unknown };
}

/** What every service throws. The message says what went wrong and what to do about it. */
export class McpCatalogError extends Error {
  override readonly name = 'McpCatalogError';

  constructor(
    readonly code: McpErrorCode,
    message: string,
    readonly details: McpErrorDetails = {},
  ) {
    super(message);
  }
}

export function invalid(
  errors: FieldProblem[],
  code: 'invalid_request' | 'invalid_arguments' = 'invalid_request',
): McpCatalogError {
  return new McpCatalogError(code, describeProblems(errors), { errors });
}

/** Another tenant's object gets the same answer as one that does not exist. */
export function noSuch(kind: string, name: string): McpCatalogError {
  const message = `There is no ${kind} named "${excerpt(String(name), 64)}".`;
  return new McpCatalogError('not_found', message);
}

/** `retryAfter` is in seconds. */
export function limitExceeded(message: string, retryAfter: number): McpCatalogError {
  return new McpCatalogError('limit_exceeded', message, { retryAfter });
}

export function misconfigured(message: string): McpCatalogError {
  return new McpCatalogError('server_misconfigured', message);
}

export function shuttingDown(): McpCatalogError {
  const message = 'This replica is shutting down. Try again.';
  return new McpCatalogError('unavailable', message, { retryAfter: 1 });
}

export function cancelled(): McpCatalogError {
  return new McpCatalogError('cancelled', 'The call was cancelled.');
}

/** Stops the start-up. It has no code, since it is for the host's developer and no caller sees it. */
export function invalidOptions(sentences: string): Error {
  return new Error(`Invalid McpModule options: ${sentences}`);
}

export function describeProblems(problems: FieldProblem[]): string {
  return problems.map(({ field, message }) => `${field} ${message}.`).join(' ');
}

export function hasCode(error: unknown, ...codes: McpErrorCode[]): error is McpCatalogError {
  return error instanceof McpCatalogError && codes.includes(error.code);
}

/** True only when the remote server certainly did not run the request. */
export function neverRan(error: unknown): boolean {
  return hasCode(
    error,
    'server_misconfigured',
    'server_unreachable',
    'server_busy',
    'authorization_required',
    'oauth_not_configured',
    'tool_changed',
    'unavailable',
  );
}

export function messageOf(error: unknown): string {
  // Errors from Node's own modules are not `instanceof Error` inside Jest's sandbox.
  const message = (error as Partial<Error> | null | undefined)?.message;
  return typeof message === 'string' && message !== '' ? message : String(error);
}
