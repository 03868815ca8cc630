import { McpCatalogError } from './errors';

export interface McpWriteOptions {
  /** Writes only if it is at one of these versions, or with `"*"` at any. */
  ifMatch?: number[] | '*';
  /** Writes only if the name is not taken. */
  ifAbsent?: boolean;
}

/** Call it with the row that the write holds locked, or two writers could both pass. */
export function checkPrecondition(
  kind: 'server' | 'toolset',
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
