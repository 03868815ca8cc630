import type { McpCaller } from '../../core/common/caller';
import { DAY, SECOND } from '../../core/common/duration';
import { McpCatalogError } from '../../core/common/errors';
import type { McpQuota } from '../../core/options/quota';
import type { QuotaCounter } from '../log/quota-counters';

/** The counter of a quota for this user, in the UTC day or month of `now`. */
export function counterOf(
  quota: McpQuota,
  { tenantId, userId }: Pick<McpCaller, 'tenantId' | 'userId'>,
  now = Date.now(),
): QuotaCounter {
  const { calls, per, scope, server = '' } = quota;
  const endsAt = per === 'day' ? (Math.floor(now / DAY) + 1) * DAY : endOfMonth(new Date(now));
  const key = `${per} ${endsAt / DAY} ${server.toLowerCase()} ${scope === 'user' ? userId : ''}`;
  return { tenantId, key, cap: calls, endsAt, refusal: () => exceeded(quota, endsAt) };
}

function endOfMonth(date: Date): number {
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1);
}

function exceeded({ calls, per, scope, server }: McpQuota, endsAt: number): McpCatalogError {
  const whose = scope === 'user' ? 'Your' : "This tenant's";
  const what = `${calls} calls a ${per}${server ? ` to "${server}"` : ''}`;
  const message = `${whose} quota of ${what} is used up. It starts anew at ${new Date(endsAt).toISOString()}.`;
  return new McpCatalogError('quota_exceeded', message, {
    retryAfter: Math.max(1, Math.ceil((endsAt - Date.now()) / SECOND)),
  });
}
