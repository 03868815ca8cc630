/** What an admin writes about a webhook. */
export interface McpWebhookDefinition {
  /** Needed for a new webhook. It is never shown again, so leave it out to keep it. */
  url?: string;
  /** Types of the feed's items, or patterns such as `approval.*` and `*`. */
  events: string[];
  /** While it is false, events wait. Default true. */
  enabled?: boolean;
}

export interface McpWebhookStatus {
  /** `failing` if the last attempt delivered nothing, and `idle` before the first. */
  state: 'idle' | 'ok' | 'failing' | 'disabled';
  lastSuccessAt: string | null;
  /** It stays after a later success. */
  lastError: string | null;
  lastErrorAt: string | null;
  /** The events that are still to be delivered. Far behind, it is a lower bound. */
  pending: number;
  /** When the oldest of them happened. */
  oldestPendingAt: string | null;
  /** Null if nothing is pending, or the webhook is disabled. */
  nextAttemptAt: string | null;
  /** How many events failed for so long that they are no longer tried. */
  givenUp: number;
  /** When it was last found that retention had deleted part of the feed before this webhook reached it. */
  overtakenAt: string | null;
}

export interface McpWebhook {
  name: string;
  /** The scheme, host and port of the URL. The rest may hold a token, and is never shown. */
  origin: string;
  events: string[];
  enabled: boolean;
  /** Rises with every save and every new secret, though not by one; the ETag is this number in quotes. */
  version: number;
  createdAt: string;
  updatedAt: string;
  status: McpWebhookStatus;
}

export interface McpSavedWebhook extends McpWebhook {
  /** The signing secret, `whsec_...`. Only the answer that made it has it. */
  secret?: string;
}

export interface McpWebhookTest {
  delivered: boolean;
  /** The receiver's HTTP status, if it answered. */
  status: number | null;
  error: string | null;
  durationMs: number;
}
