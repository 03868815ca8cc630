import { McpCatalogError } from './errors';

/** Conditions on a write, so that it does not overwrite somebody else's change. */
export interface McpWriteOptions {
  /** Writes only if the object is at one of these versions. `"*"` accepts any that exists. */
  ifMatch?: number[] | '*';
  /** Writes only if the name is not taken. */
  ifAbsent?: boolean;
}

/**
 * Checks a write's preconditions. The row must already be locked, or two writers could both pass
 * the check.
 */
export function checkPrecondition(
  kind: 'server' | 'toolset' | 'webhook',
  stored: { version: number } | undefined,
  { ifMatch, ifAbsent }: McpWriteOptions,
): void {
  if (ifAbsent && stored) {
    throw new McpCatalogError('precondition_failed', `A ${kind} of this name already exists.`);
  }
  if (!ifMatch || (stored && (ifMatch === '*' || ifMatch.includes(stored.version)))) return;
  throw new McpCatalogError(
    'precondition_failed',
    `The ${kind} has changed since you read it. Read it again, then repeat your change.`,
  );
}
