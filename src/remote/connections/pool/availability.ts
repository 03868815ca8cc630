import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode } from '../../../core/common/errors';
import { backoff } from '../backoff';

const LONGEST_PAUSE = 30 * SECOND;

/** Fails requests at once while a server is known to be down, or has asked to be left alone. */
export class Availability {
  private cause: McpCatalogError | undefined;
  private until = 0;
  private failures = 0;

  /** Throws during a pause. With `evenIfDown` it throws only if the server has sent Retry-After. */
  check(evenIfDown: boolean): void {
    if (!this.cause) return;
    const { code, message } = this.cause;
    const left = this.until - Date.now();
    if (left <= 0 || (evenIfDown && code !== 'server_busy')) return;
    throw new McpCatalogError(code, message, { retryAfter: Math.ceil(left / SECOND) });
  }

  succeeded(): void {
    // A reply to an earlier request does not lift a Retry-After.
    if (!this.cause || (this.cause.code === 'server_busy' && this.until > Date.now())) return;
    this.reset();
  }

  reset(): void {
    this.cause = undefined;
    this.failures = 0;
  }

  failed(error: unknown): void {
    const now = Date.now();
    if (hasCode(error, 'server_busy') && error.details.retryAfter !== undefined) {
      this.cause = error;
      this.until = now + error.details.retryAfter * SECOND;
    } else if (hasCode(error, 'server_unreachable') && !(this.cause && this.until > now)) {
      this.cause = error;
      this.until = now + backoff(this.failures++, LONGEST_PAUSE);
    }
  }
}
