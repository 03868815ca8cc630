import { STATUS_CODES } from 'node:http';
import { HttpException, Logger } from '@nestjs/common';
import {
  type FieldProblem,
  McpCatalogError,
  type McpErrorCode,
  type McpErrorDetails,
  messageOf,
} from '../common/errors';
import { isObject } from '../common/json/json';

export const STATUS_OF: Record<McpErrorCode, number> = {
  invalid_request: 400,
  invalid_arguments: 400,
  oauth_failed: 400,
  unauthenticated: 401,
  forbidden: 403,
  cross_site_request: 403,
  approval_rejected: 403,
  call_denied: 403,
  connector_locked: 403,
  not_found: 404,
  tool_not_found: 404,
  conflict: 409,
  tool_changed: 409,
  tools_not_registered: 409,
  server_disabled: 409,
  oauth_not_configured: 409,
  secret_store_not_configured: 409,
  encryption_not_configured: 409,
  authorization_required: 409,
  cursor_expired: 410,
  precondition_failed: 412,
  body_too_large: 413,
  limit_exceeded: 429,
  quota_exceeded: 429,
  server_busy: 429,
  cancelled: 499,
  server_misconfigured: 502,
  server_unreachable: 502,
  server_failed: 502,
  outcome_unknown: 502,
  response_too_large: 502,
  unavailable: 503,
  server_timeout: 504,
};

/** The error codes for the HTTP exceptions that a host's guards throw. */
const CODE_OF: Record<number, McpErrorCode> = {
  401: 'unauthenticated',
  403: 'forbidden',
  404: 'not_found',
  429: 'limit_exceeded',
  503: 'unavailable',
};

/** An error as `application/problem+json` (RFC 9457). */
export interface McpProblem {
  title: string;
  status: number;
  code: McpErrorCode | 'internal_error';
  /** What went wrong and what to do. */
  detail: string;
  /** Every invalid field. */
  errors?: FieldProblem[];
  /** In seconds, as in the Retry-After header. */
  retryAfter?: number;
  /** The JSON-RPC error that the remote server answered with. */
  remote?: McpErrorDetails['remote'];
}

const logger = new Logger('McpApi');

/** An error that nobody foresaw is logged, and the client learns nothing of it. */
export function problemOf(error: unknown): McpProblem {
  // Our guard and pipes wrap their refusals, for hosts that do not use our filter.
  if (error instanceof HttpException && error.cause instanceof McpCatalogError)
    return problemOf(error.cause);
  const problem = (status: number, code: McpProblem['code'], detail: string) => ({
    title: STATUS_CODES[status] ?? 'Cancelled',
    status,
    code,
    detail,
  });
  if (error instanceof McpCatalogError) {
    return { ...problem(STATUS_OF[error.code], error.code, error.message), ...error.details };
  }
  const status = statusOf(error);
  if (status) {
    const fallback = status < 500 ? 'invalid_request' : 'internal_error';
    return problem(status, CODE_OF[status] ?? fallback, messageOf(error));
  }
  logger.error(messageOf(error), (error as Error | undefined)?.stack);
  return problem(500, 'internal_error', 'Something failed on our side. The log has the cause.');
}

/** Nest's exceptions, and refusals in the manner of http-errors and Fastify's plugins. */
function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpException) return error.getStatus();
  const status = isObject(error) ? Number(error.statusCode) : NaN;
  return status >= 400 && status < 500 ? status : undefined;
}
