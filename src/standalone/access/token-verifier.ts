import { Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../core/common/caller';
import { MINUTE, SECOND } from '../../core/common/duration';
import { McpCatalogError, messageOf } from '../../core/common/errors';
import type { Settings } from '../../core/options/settings';
import { hashOf } from './api-key';
import { type Issuer, discoverIssuer } from './issuer-keys';
import { type ClaimNames, callerFrom } from './token-claims';

const MAX_CACHED_TOKENS = 10_000;
/**
 * How long a verified token is cached. It delays by at most this much the effect of the issuer
 * withdrawing a signing key.
 */
const MAX_CACHE_TIME = MINUTE;
const CLOCK_TOLERANCE = 5 * SECOND;
const RETRY_AFTER = 2 * SECOND;
/** The codes by which jose blames the token. Any other failure is in fetching the keys. */
const TOKEN_FAULT = /^ERR_(JW[ST]_|JOSE_(ALG|NOT)_|JWKS_(NO|MULTIPLE)_MATCHING)/;

export interface OidcOptions extends ClaimNames {
  issuer: string;
  audience: string;
}

export interface VerifiedToken {
  caller: McpCaller;
  /** From this time on, in milliseconds, the token is refused. */
  endsAt: number;
}

/** Checks JWTs from the one OIDC issuer that the server is configured with. */
export class TokenVerifier {
  private readonly logger = new Logger('McpOidc');
  private readonly verified = new LRUCache<string, VerifiedToken>({ max: MAX_CACHED_TOKENS });
  private issuer?: Promise<Issuer>;
  private failedAt?: number;

  constructor(
    private readonly options: OidcOptions,
    private readonly settings: Pick<Settings, 'defaultTenantId' | 'proxy' | 'noProxy'>,
  ) {}

  async verify(token: string): Promise<VerifiedToken> {
    const hash = hashOf(token);
    const cached = this.verified.get(hash);
    if (cached) return cached;

    const claims = await this.claimsOf(token).catch((error: unknown) => {
      throw this.refusal(error);
    });
    const caller = callerFrom(claims, this.options, this.settings.defaultTenantId);
    const expiry = (claims.exp ?? 0) * SECOND;
    const verified = { caller, endsAt: expiry + CLOCK_TOLERANCE };
    const ttl = Math.floor(Math.min(expiry - Date.now(), MAX_CACHE_TIME));
    if (ttl > 0) this.verified.set(hash, verified, { ttl });
    return verified;
  }

  private async claimsOf(token: string) {
    const { decodeJwt, jwtVerify } = await import('jose');
    // Decoding throws if the token is not a JWT, which saves a request to the issuer.
    decodeJwt(token);
    const { name, keys } = await this.discover();
    const { payload } = await jwtVerify(token, keys, {
      issuer: name,
      audience: this.options.audience,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_TOLERANCE / SECOND,
    });
    return payload;
  }

  /**
   * Discovers the issuer's keys on first use, so that an issuer that is down delays neither
   * start-up nor callers with API keys.
   */
  private discover(): Promise<Issuer> {
    const isRetryDue = this.failedAt !== undefined && Date.now() - this.failedAt > RETRY_AFTER;
    if (this.issuer && !isRetryDue) return this.issuer;
    this.failedAt = undefined;
    this.issuer = discoverIssuer(this.options.issuer, this.settings);
    this.issuer.catch((error: Error) => {
      this.failedAt = Date.now();
      this.logger.error(
        `${this.options.issuer} cannot be used: ${messageOf(error.cause ?? error)}`,
      );
    });
    return this.issuer;
  }

  private refusal(error: unknown): McpCatalogError {
    if (TOKEN_FAULT.test(String((error as { code?: unknown }).code))) {
      return new McpCatalogError('unauthenticated', `The token is refused: ${messageOf(error)}.`);
    }
    const message = "The OIDC issuer's signing keys cannot be fetched. Try again shortly.";
    return new McpCatalogError('unavailable', message, { retryAfter: RETRY_AFTER / SECOND });
  }
}
