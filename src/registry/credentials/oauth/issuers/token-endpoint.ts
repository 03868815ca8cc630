import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { MINUTE, SECOND } from '../../../../core/common/duration';
import { McpCatalogError } from '../../../../core/common/errors';
import { scrub } from '../../../../core/common/scrub';
import { excerpt } from '../../../../core/common/text';
import type { Authority } from './authority';
import type { ClientProof } from './client-authentication';
import { OAuthHttp, jsonOf } from './oauth-http';

const MAX_TOKEN_LENGTH = 16 * 1024;
const SECRET_PARAMETERS = ['code', 'code_verifier', 'refresh_token'];

/** The errors that mean a sign-in has ended: the standard one, then GitHub's, Slack's and Entra ID's. */
const SIGN_IN_ENDED_ERRORS = [
  'invalid_grant',
  'bad_refresh_token',
  'invalid_refresh_token',
  'interaction_required',
];
const TEMPORARY_ERRORS = ['server_error', 'temporarily_unavailable'];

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
const Refusal = z.object({ error: z.string(), error_description: z.string().catch('') });

/** Times are absent when the issuer names no lifetime. */
export interface AccessToken {
  value: string;
  /** The time after which the token is renewed in the background. */
  renewAt?: number;
  /** The time after which the token is no longer sent, since it could expire on the way. */
  usableUntil?: number;
}

export interface Tokens {
  access: AccessToken;
  refresh?: string;
}

export function isUsable({ usableUntil = Infinity }: AccessToken): boolean {
  return Date.now() < usableUntil;
}

/** The token endpoint refused, and asking again would not help. `reason` is the standard OAuth error, such as `invalid_grant`. */
export class TokenRefusal extends McpCatalogError {
  constructor(
    readonly reason: string,
    said: string,
  ) {
    const advice =
      reason === 'invalid_grant' ? 'Sign in again' : 'Check the OAuth client and scopes';
    super('server_misconfigured', `The token request was refused (${said}). ${advice}.`);
  }
}

/**
 * Asks for tokens. The MCP SDK cannot, since it refuses plain http even to `allowedPrivateHosts`.
 * Nor can oauth4webapi: it rejects an answer with a missing or unusual `token_type`, a null
 * `refresh_token` or `expires_in`, or an `id_token` that it cannot validate, and it does not read an
 * error that comes with HTTP 200. Rejecting the answer to a refresh would lose the rotated token.
 */
@Injectable()
export class TokenEndpoint {
  constructor(private readonly http: OAuthHttp) {}

  async request(
    authority: Authority,
    proof: ClientProof,
    parameters: Record<string, string>,
  ): Promise<Tokens> {
    const askedAt = Date.now();
    const { token_endpoint, resource } = authority;
    const response = await this.post(token_endpoint, proof, { ...parameters, resource });
    const body = await jsonOf(response);
    const issued = response.ok ? Issued.safeParse(body).data : undefined;
    if (issued) return tokensOf(issued, askedAt);

    const refusal = Refusal.safeParse(body).data;
    const sent = [...proof.secrets, ...SECRET_PARAMETERS.flatMap((name) => parameters[name] ?? [])];
    const said = refusal
      ? excerpt(scrub(`${refusal.error} ${refusal.error_description}`, sent))
      : `HTTP ${response.status}, and no usable token`;
    const reason = refusal?.error ?? (response.status === 401 ? 'invalid_client' : undefined);
    if (reason && !TEMPORARY_ERRORS.includes(reason)) {
      const standard = SIGN_IN_ENDED_ERRORS.includes(reason)
        ? 'invalid_grant'
        : excerpt(scrub(reason, sent));
      throw new TokenRefusal(standard, said);
    }
    const message = `The token endpoint failed (${said}). Try again shortly.`;
    throw new McpCatalogError('server_unreachable', message);
  }

  /** Also used to revoke a token, which is the same kind of request and so needs no library. */
  post(
    endpoint: string,
    proof: ClientProof,
    parameters: Record<string, string>,
    signal?: AbortSignal,
  ): Promise<Response> {
    return this.http.fetch(endpoint, {
      method: 'POST',
      headers: {
        accept: 'application/json',
        'content-type': 'application/x-www-form-urlencoded',
        ...proof.headers,
      },
      body: new URLSearchParams({ ...parameters, ...proof.parameters }),
      signal,
    });
  }
}

function tokensOf(issued: z.output<typeof Issued>, askedAt: number): Tokens {
  const access: AccessToken = { value: issued.access_token };
  if (issued.expires_in) {
    const lifetime = issued.expires_in * SECOND;
    access.renewAt = askedAt + lifetime - Math.min(lifetime / 4, MINUTE);
    access.usableUntil = askedAt + lifetime - Math.min(lifetime / 10, 5 * SECOND);
  }
  return { access, refresh: issued.refresh_token };
}
