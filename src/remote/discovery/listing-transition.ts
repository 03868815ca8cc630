import { DAY, SECOND } from '../../core/common/duration';
import type { McpCatalogError, McpErrorCode } from '../../core/common/errors';
import type { McpServerState } from '../../core/common/mcp-types';
import { excerpt } from '../../core/common/text';
import type { Settings } from '../../core/options/settings';
import type { Listing } from '../catalog/listing.entity';
import type { CheckedTools } from '../catalog/tool-checks';
import type { ServerProfile } from '../connections/connection';
import { isUnstableToolMessage } from './unstable-tools';

const FIRST_RETRY = 5 * SECOND;
const MAX_ERROR_LENGTH = 1000;

/** The server state for each error that a retry cannot fix. */
const STATE_OF: Partial<Record<McpErrorCode, McpServerState>> = {
  server_misconfigured: 'misconfigured',
  oauth_not_configured: 'misconfigured',
  authorization_required: 'needs_authorization',
};

export type ListingResult =
  | (CheckedTools & {
      profile: ServerProfile;
      /** The bytes of heap that the server's whole reply took, including tools that were left out. */
      cost: number;
    })
  | { error: McpCatalogError };

type Timing = Pick<Settings, 'refreshInterval' | 'staleToolRetention'>;

export function stateAfter(error: McpCatalogError): McpServerState {
  return STATE_OF[error.code] ?? 'unreachable';
}

/** A listing after one more attempt, and in how many milliseconds the next is due. */
export function listingAfter(
  before: Listing,
  result: ListingResult,
  { refreshInterval, staleToolRetention }: Timing,
  now = new Date(),
): Listing & { dueIn: number } {
  if ('list' in result) {
    const { list, profile } = result;
    // The warning about an unstable tool stays until two lists in a row are the same.
    const kept = list.hash === before.listHash ? [] : before.warnings.filter(isUnstableToolMessage);
    const warnings = [...result.warnings, ...kept];
    const found = { listHash: list.hash, warnings, profile, listedAt: now };
    const healthy = { state: 'ready', error: null, serving: true, failures: 0 } as const;
    // With jitter, so that the listings of tenants who share a server drift apart.
    const dueIn = refreshInterval * (1 - Math.random() / 20);
    return { ...before, ...found, ...healthy, dueIn };
  }

  const { error } = result;
  const state = stateAfter(error);
  const age = now.getTime() - (before.listedAt?.getTime() ?? 0);
  const serving =
    before.serving && state !== 'misconfigured' && Math.max(age, 0) < staleToolRetention;
  // With jitter, so that servers which fail together are not retried together.
  const backOff = Math.min(FIRST_RETRY * 2 ** before.failures, refreshInterval);
  const retryAfter = Math.min((error.details.retryAfter ?? 0) * SECOND, DAY);
  return {
    ...before,
    state: serving && state === 'unreachable' ? 'stale' : state,
    error: excerpt(error.message, MAX_ERROR_LENGTH),
    warnings: serving ? before.warnings : [],
    serving,
    failures: before.failures + 1,
    dueIn: Math.max(backOff * (1 - Math.random() / 2), retryAfter),
  };
}
