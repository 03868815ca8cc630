import type { McpSecretStatus } from '../servers/server-definition';

/** `renamed` is added under another name; `updated` happens only with `overwrite`. */
export type McpImportOutcome = 'added' | 'renamed' | 'updated' | 'unchanged' | 'skipped';

/** A configuration key that stands in for a credential of the file. */
export interface McpImportedSecret extends McpSecretStatus {
  /** What its value must be, such as `the whole Authorization header, as "Bearer <token>"`. */
  hint: string;
}

/** One difference between a stored server and what an overwrite makes of it. */
export interface McpImportChange {
  /** A field of the definition, or an entry of one of its maps, such as `headers.X-Team`. */
  field: string;
  /** Null if there was none. A plain header's value is `***`. */
  before: unknown;
  /** Null if it is dropped. */
  after: unknown;
}

export interface McpImportEntry {
  /** The entry's name in the file. */
  source: string;
  /** The server's name here. Null if the entry describes none that can be stored. */
  name: string | null;
  outcome: McpImportOutcome;
  /** The reason for the outcome, or null if it needs none. */
  reason: string | null;
  /** Without any credential. Null if the entry was skipped. */
  endpoint: string | null;
  secrets: McpImportedSecret[];
  /** Everything that an overwrite changes. Empty unless the outcome is `updated`. */
  changes: McpImportChange[];
  /** What was left out or assumed. */
  notes: string[];
}

export interface McpImportReport {
  /** True if nothing was saved. */
  dryRun: boolean;
  /** In the order of the file. */
  entries: McpImportEntry[];
}
