import { HttpException } from '@nestjs/common';
import { hasCode } from '../common/errors';

const STATUSES = { invalid_request: 400, unauthenticated: 401, forbidden: 403 };
const CODES = Object.keys(STATUSES) as (keyof typeof STATUSES)[];

/**
 * Our guard and pipes also run in a host's controllers, where Nest answers 500 to any error but its
 * own kind. So a refusal becomes an `HttpException`. Any other error is returned as it is.
 */
export function asHttpRefusal(error: unknown): unknown {
  if (!hasCode(error, ...CODES)) return error;
  const { code, message, details } = error;
  const statusCode = STATUSES[code as keyof typeof STATUSES];
  return new HttpException({ statusCode, code, message, ...details }, statusCode, { cause: error });
}
