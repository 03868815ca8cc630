import { createParamDecorator } from '@nestjs/common';
import { invalid } from '../common/errors';
import type { McpWriteOptions } from '../common/preconditions';
import { rawRequest } from './platform';
import { Answer } from './route';

/** If-Match and `If-None-Match: *`. Proxies weaken ETags and people drop the quotes, so both are read. */
export const Preconditions = createParamDecorator((_, context): McpWriteOptions => {
  const { headers } = rawRequest(context.switchToHttp().getRequest());
  const tags = headers['if-match']?.split(',').map((tag) => tag.trim().replace(/^W\/|"/g, ''));
  const unless = headers['if-none-match']?.trim();
  if (unless && unless !== '*')
    throw invalid([{ field: 'If-None-Match', message: 'must be * on a write' }]);
  return { ifMatch: tags?.includes('*') ? '*' : tags?.map(Number), ifAbsent: unless === '*' };
});

export function withETag<Body extends { version: number }>(body: Body): Answer<Body> {
  return new Answer(body, { headers: { etag: `"${body.version}"` } });
}
