import { z } from 'zod';
import { type JsonObject, isObject } from '../../../../core/common/json/json';

const MAX_TOKEN_LENGTH = 16 * 1024;

export const RESOURCE_ADVICE =
  'Set oauthResource to what the provider calls this server, or to false to send no resource';

const Issued = z.object({
  // The token is sent in a header unescaped, so only characters that are safe there are accepted.
  access_token: z
    .string()
    .max(MAX_TOKEN_LENGTH)
    .regex(/^[\x21-\x7e]+$/),
  refresh_token: z.string().min(1).max(MAX_TOKEN_LENGTH).optional().catch(undefined),
  expires_in: z.coerce
    .number()
    .positive()
    .max(2 ** 31)
    .optional()
    .catch(undefined),
});
export type Issued = z.output<typeof Issued>;

/** What a token endpoint said. All three are absent if it made no sense. */
export interface TokenAnswer {
  issued?: Issued;
  /** The provider's code for a refusal, such as `invalid_grant`. */
  error?: string;
  description?: string;
}

/** Reads JSON or a form, whatever its content type claims, in the standard's shape or one near it. */
export async function readTokenAnswer(response: Response): Promise<TokenAnswer> {
  const body = fieldsOf(await response.text());
  const issued = response.ok ? issuedIn(body) : undefined;
  if (issued) return { issued };
  const [first] = [body.error ?? body.errors].flat();
  const fields = isObject(first) ? first : body;
  const error = isObject(first)
    ? firstText(first.code, first.type)
    : firstText(first, body.error_code, body.errorCode);
  // An answer that is no refusal may hold a token anywhere, so nothing of it is quoted.
  if (response.ok && !error && fields === body) return {};
  const description = firstText(
    fields.error_description,
    fields.message,
    fields.errorSummary,
    fields.detail,
  );
  return { error, description };
}

/** Whether a refusal is of the `resource` parameter, in the words of RFC 8707 or of Entra ID. */
export function refusesResource(said: string): boolean {
  return /invalid_(target|resource)|AADSTS(9010010|901002)\b|resource\W{0,2}parameter/i.test(said);
}

function fieldsOf(text: string): JsonObject {
  try {
    const json: unknown = JSON.parse(text);
    return isObject(json) ? json : {};
  } catch {
    return Object.fromEntries(new URLSearchParams(text.trim()));
  }
}

/** Slack puts a user's token in `authed_user`, and others theirs in `data`. Of two, neither is taken. */
function issuedIn(body: JsonObject): Issued | undefined {
  const holdsToken = (part: JsonObject) => Boolean(part.access_token ?? part.accessToken);
  const [part, other] = holdsToken(body)
    ? [body]
    : Object.values(body).filter(isObject).filter(holdsToken);
  if (!part || other) return undefined;
  return Issued.safeParse({
    access_token: part.access_token ?? part.accessToken,
    refresh_token: part.refresh_token ?? part.refreshToken,
    expires_in: part.expires_in ?? part.expiresIn ?? part.expires,
  }).data;
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}
