import { randomUUID } from 'node:crypto';
import type { CallRow } from '../../src/calls/log/call-row';
import { firstIdAt } from '../../src/core/database/history';

/** The row of a call that began at this time, and by default succeeded. */
export function callRow(tenantId: string, time: number, fields: Partial<CallRow> = {}): CallRow {
  return {
    tenantId,
    id: firstIdAt(time).slice(0, 20) + randomUUID().slice(-12),
    startedAt: time,
    userId: 'ann',
    tool: 'crm_find',
    server: 'crm',
    approvalId: null,
    requestBytes: 2,
    durationMs: 100,
    outcome: 'ok',
    ...fields,
  };
}
