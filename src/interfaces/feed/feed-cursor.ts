import { createHash } from 'node:crypto';
import { type McpCatalogError, invalid } from '../../core/common/errors';

/** A cursor names its feed, since a position from another one would skip items. Without a tenant it is the feed of all. */
export function cursorOf(tenantId: string | undefined, position: number): string {
  const feed =
    tenantId === undefined
      ? 'all'
      : createHash('sha256').update(tenantId).digest('hex').slice(0, 8);
  return `${feed}-${position}`;
}

export function positionOf(tenantId: string | undefined, cursor: string): number {
  const position = Number(/-(\d+)$/.exec(cursor)?.[1]);
  if (Number.isSafeInteger(position) && cursor === cursorOf(tenantId, position)) return position;
  throw badCursor();
}

export function badCursor(): McpCatalogError {
  return invalid([{ field: 'after', message: 'must be a nextCursor of this same feed' }]);
}
