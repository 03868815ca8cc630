import { MINUTE, SECOND } from '../../../../core/common/duration';
import { McpCatalogError, hasCode } from '../../../../core/common/errors';
import { type Demand, readDemand } from '../issuers/challenge';
import { type AccessToken, isUsable } from '../issuers/token-endpoint';

/** A server that refuses every token must not have us ask for one with each call. */
const MAX_FORCED_RENEWALS_PER_MINUTE = 10;
const EARLY_RENEWAL_PAUSE = 5 * SECOND;

/** A server's refusal of a request. */
export interface Challenge {
  status: 401 | 403;
  wwwAuthenticate: string | undefined;
  /** The token that the refused request carried. */
  token: string | undefined;
}

/**
 * Supplies the transport with one owner's access token for one server, and renews it when the
 * server refuses it.
 */
export interface Authorizer {
  /** Returns the access token: at once if a usable one is cached, and otherwise as a promise. */
  token(): string | Promise<string>;
  /** True to send the request again with a fresh `token()`, false if no token would help. */
  challenged(challenge: Challenge): Promise<boolean>;
  /** The values to scrub from whatever the server sends. */
  secrets(): string[];
  /** The hash of the client's secret or key when it was last read, if the tokens rest on one. */
  clientCredential?: string;
  /** Gives the token up, so that the next request gets another. */
  discard(): Promise<void>;
}

/** Where tokens come from: a sign-in, or the client's own credentials. */
export interface TokenSource {
  /** The first token, or a newer one than it gave last. `refusal` is the server's reason, if any. */
  next(refusal?: Demand): Promise<AccessToken>;
  /** Resolves if `next` can now get these scopes too, and else throws. */
  widen(scopes: string[]): Promise<void>;
}

/** Holds the current token, and lets all the calls that need another share one renewal. */
export class RenewingAuthorizer implements Authorizer {
  private current?: AccessToken;
  private renewal?: Promise<string>;
  /** The current token and the one before it, since a call in flight may still carry that. */
  private recent: string[] = [];
  private earlyRenewalAt = 0;
  private backOff?: { until: number; error: McpCatalogError };
  private forced = { since: 0, count: 0 };

  constructor(private readonly source: TokenSource) {}

  token(): string | Promise<string> {
    const { current } = this;
    if (!current || !isUsable(current)) return this.renew();
    if (Date.now() >= Math.max(current.renewAt ?? Infinity, this.earlyRenewalAt)) {
      this.earlyRenewalAt = Date.now() + EARLY_RENEWAL_PAUSE;
      // The token is still good, so a failure matters only if it lasts until the token expires.
      this.renew().catch(() => {});
    }
    return current.value;
  }

  async challenged({ status, wwwAuthenticate, token }: Challenge): Promise<boolean> {
    const demand = await readDemand(wwwAuthenticate);
    const lacksScope = demand.error === 'insufficient_scope' && demand.scopes.length > 0;
    if (status === 403 && !lacksScope) return false;
    const isCurrent = () => token === this.current?.value;
    if (isCurrent() && lacksScope) await this.source.widen(demand.scopes);
    if (isCurrent()) await (this.renewal ?? this.force(demand));
    return true;
  }

  secrets(): string[] {
    return this.recent;
  }

  async discard(): Promise<void> {
    // A token that is on its way was asked for with the old credentials too.
    if (this.renewal) await this.renewal.catch(() => {});
    this.current = this.backOff = undefined;
  }

  private renew(refusal?: Demand): Promise<string> {
    if (this.backOff && Date.now() < this.backOff.until) return Promise.reject(this.backOff.error);
    return (this.renewal ??= this.source
      .next(refusal)
      .then(
        (token) => {
          this.current = token;
          this.recent = [...new Set([token.value, ...this.recent])].slice(0, 2);
          return token.value;
        },
        (error: unknown) => {
          if (hasCode(error, 'server_unreachable') && error.details.retryAfter) {
            this.backOff = { until: Date.now() + error.details.retryAfter * SECOND, error };
          }
          throw error;
        },
      )
      .finally(() => (this.renewal = undefined)));
  }

  /**
   * Renews a token that the server refused. Only successes count towards the limit, so that an
   * issuer's outage is not blamed on the server.
   */
  private async force(refusal: Demand): Promise<void> {
    if (Date.now() - this.forced.since > MINUTE) this.forced = { since: Date.now(), count: 0 };
    if (this.forced.count >= MAX_FORCED_RENEWALS_PER_MINUTE) {
      throw new McpCatalogError(
        'authorization_required',
        'The server keeps refusing new tokens. Check the OAuth client and scopes, then connect again.',
      );
    }
    await this.renew(refusal);
    this.forced.count++;
  }
}
