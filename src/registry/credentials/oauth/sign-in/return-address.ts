import { invalid } from '../../../../core/common/errors';
import { IsText, Omittable } from '../../../../core/common/validation';
import { McpOAuthOutcome } from './sign-in-finisher';

const MAX_LENGTH = 2048;

export class StartOptions {
  /** Where the browser goes afterwards, with the outcome in the query: a path, or a URL of this app or of `allowedOrigins`. */
  @Omittable() @IsText(MAX_LENGTH) returnTo?: string;
}

/** The whole URL. Any other origin is refused, or a link to a sign-in could lead anywhere. */
export function readReturnAddress(
  returnTo: string,
  ownAddress: string,
  allowedOrigins: readonly string[],
): string {
  const isWellFormed = /^(\/|https?:\/\/)/i.test(returnTo) && URL.canParse(returnTo, ownAddress);
  const url = isWellFormed ? new URL(returnTo, ownAddress) : undefined;
  if (
    url &&
    !url.username &&
    !url.password &&
    [new URL(ownAddress).origin, ...allowedOrigins].includes(url.origin)
  )
    return url.href;
  throw invalid([
    {
      field: 'returnTo',
      message:
        "must be a path such as /settings, or a URL of this application's origin or of allowedOrigins",
    },
  ]);
}

/** The return address with the outcome in its query. It carries no text of a server's or an issuer's. */
export function withOutcome(returnTo: string, server: string, outcome: McpOAuthOutcome): string {
  const url = new URL(returnTo);
  url.searchParams.set('oauth', outcome.status);
  url.searchParams.set('server', server);
  if (outcome.status === 'failed') url.searchParams.set('error', outcome.code);
  else url.searchParams.delete('error');
  return url.href;
}
