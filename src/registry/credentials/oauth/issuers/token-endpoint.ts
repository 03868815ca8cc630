import { Injectable } from '@nestjs/common';
import { MINUTE, SECOND } from '../../../../core/common/duration';
import { McpCatalogError, misconfigured } from '../../../../core/common/errors';
import { scrub } from '../../../../core/common/scrub';
import { excerpt } from '../../../../core/common/text';
import type { Authority } from './authority';
import type { ClientProof } from './client-authentication';
import { OAUTH_REQUEST_TIMEOUT, OAuthHttp, obstacleOf, shown } from './oauth-http';
import { type Issued, RESOURCE_ADVICE, readTokenAnswer, refusesResource } from './token-answer';

const SECRET_PARAMETERS = ['code', 'code_verifier', 'refresh_token'];

/** The errors that mean a sign-in has ended: the standard one, then GitHub's, Slack's and Entra ID's. */
const SIGN_IN_ENDED_ERRORS = [
  'invalid_grant',
  'bad_refresh_token',
  'invalid_refresh_token',
  'token_revoked',
  'interaction_required',
];
/** The errors with which a provider refuses a refresh for having a `scope`, or for having none. */
const SCOPE_ERRORS = ['invalid_request', 'invalid_scope'];
const TEMPORARY_ERRORS = ['server_error', 'temporarily_unavailable'];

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
    const usual =
      reason === 'invalid_grant' ? 'Sign in again' : 'Check the OAuth client and scopes';
    const advice = refusesResource(said) ? RESOURCE_ADVICE : usual;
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
    signal?: AbortSignal,
  ): Promise<Tokens> {
    const askedAt = Date.now();
    const { token_endpoint, resource } = authority;
    const form = { ...parameters, ...(resource && { resource }) };
    const response = await this.post(token_endpoint, proof, form, signal);
    const { issued, error, description } = await readTokenAnswer(response);
    if (issued) return tokensOf(issued, askedAt);

    const sent = [...proof.secrets, ...SECRET_PARAMETERS.flatMap((name) => parameters[name] ?? [])];
    const words = [error ?? `HTTP ${response.status}`, description].join(' ').trim();
    const said = excerpt(scrub(words, sent));
    const reason = error ?? (response.status === 401 ? 'invalid_client' : undefined);
    if (!reason) {
      throw misconfigured(
        obstacleOf(token_endpoint, response) ??
          `${shown(token_endpoint)} answered with no usable token (${said}). Check that it is ` +
            "the provider's token endpoint; oauthTokenEndpoint sets another.",
      );
    }
    if (TEMPORARY_ERRORS.includes(reason)) {
      const message = `The token endpoint failed (${said}). Try again shortly.`;
      throw new McpCatalogError('server_unreachable', message);
    }
    const standard = SIGN_IN_ENDED_ERRORS.includes(reason)
      ? 'invalid_grant'
      : excerpt(scrub(reason, sent));
    throw new TokenRefusal(standard, said);
  }

  /**
   * Some providers need `scope` in a refresh and others refuse it. `needsScope` says which to try
   * first. A refusal spends no refresh token, so the other can follow. An assertion is good only
   * once, so `prove` is called for each request.
   */
  async refresh(
    authority: Authority,
    prove: () => ClientProof | Promise<ClientProof>,
    { token, scopes, needsScope }: { token: string; scopes: string[]; needsScope: boolean },
  ): Promise<Tokens> {
    // One deadline for both, so that they end within the caller's lease.
    const signal = AbortSignal.timeout(OAUTH_REQUEST_TIMEOUT);
    const ask = async (withScope: boolean) => {
      const scope = withScope && scopes.length > 0 && { scope: scopes.join(' ') };
      const parameters = { grant_type: 'refresh_token', refresh_token: token, ...scope };
      return this.request(authority, await prove(), parameters, signal);
    };
    return ask(needsScope).catch((error: unknown) => {
      const mayBeScope = error instanceof TokenRefusal && SCOPE_ERRORS.includes(error.reason);
      if (mayBeScope && scopes.length > 0) return ask(!needsScope);
      throw error;
    });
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

function tokensOf(issued: Issued, askedAt: number): Tokens {
  const access: AccessToken = { value: issued.access_token };
  if (issued.expires_in) {
    const lifetime = issued.expires_in * SECOND;
    access.renewAt = askedAt + lifetime - Math.min(lifetime / 4, MINUTE);
    access.usableUntil = askedAt + lifetime - Math.min(lifetime / 10, 5 * SECOND);
  }
  return { access, refresh: issued.refresh_token };
}
