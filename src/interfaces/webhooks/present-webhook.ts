import type { McpWebhook, McpWebhookStatus } from './webhook';
import type { Webhook } from './webhook.entity';
import type { PendingEvents } from './webhook.repository';

const iso = (time: Date | null) => time?.toISOString() ?? null;

export const versionOf = ({ updatedAt }: Webhook) => updatedAt.getTime();

/** A stored webhook as the API shows it. */
export function presentWebhook(row: Webhook, events: PendingEvents): McpWebhook {
  return {
    name: row.name,
    origin: row.origin,
    events: row.events,
    enabled: row.enabled,
    version: versionOf(row),
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
    status: {
      state: stateOf(row),
      lastSuccessAt: iso(row.lastSuccessAt),
      lastError: row.lastError,
      lastErrorAt: iso(row.lastErrorAt),
      pending: events.pending,
      oldestPendingAt: iso(events.oldestPendingAt),
      nextAttemptAt: row.enabled ? iso(events.nextAttemptAt) : null,
      givenUp: row.givenUp,
      overtakenAt: iso(row.overtakenAt),
    },
  };
}

function stateOf({ enabled, failures, lastSuccessAt }: Webhook): McpWebhookStatus['state'] {
  if (!enabled) return 'disabled';
  if (failures > 0) return 'failing';
  return lastSuccessAt ? 'ok' : 'idle';
}
