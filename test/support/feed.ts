import { uuidv7 } from 'uuidv7';
import type { McpFeedPage } from '../../src';

/** Reads pages until one is empty. */
export async function readToEnd(read: (after?: string) => Promise<McpFeedPage>, after?: string) {
  const items: any[] = [];
  for (;;) {
    const page = await read(after);
    after = page.nextCursor;
    if (page.items.length === 0) return { items, cursor: after };
    items.push(...page.items);
  }
}

/** Rows for `CallRepository.end`. */
export const endedCalls = (tenantId: string, count: number, fields = {}) =>
  Array.from({ length: count }, () => ({
    tenantId,
    id: uuidv7(),
    startedAt: Date.now(),
    userId: 'ann',
    tool: 's_echo',
    server: 's',
    approvalId: null,
    requestBytes: 2,
    durationMs: 1,
    outcome: 'ok' as const,
    ...fields,
  }));
