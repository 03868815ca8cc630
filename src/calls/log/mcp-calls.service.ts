import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, hasCode, messageOf } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { Database } from '../../core/database/database';
import type { McpPage } from '../../core/database/history';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import { CallLog } from './call-log';
import { CallQuery } from './call-query.dto';
import type { McpCallDetails, McpCallRecord } from './call-record';
import { CallRepository } from './call.repository';
import { Payloads } from './payloads/payloads';

/** Reads the call log. */
@Injectable()
export class McpCallsService {
  constructor(
    private readonly repository: CallRepository,
    private readonly log: CallLog,
    private readonly visibility: ServerVisibility,
    private readonly payloads: Payloads,
    private readonly database: Database,
    private readonly audit: AuditRepository,
  ) {}

  /** The tenant's call log, newest first. */
  async list(caller: McpCaller, query: CallQuery = {}): Promise<McpPage<McpCallRecord>> {
    requireRole(caller, 'operator');
    const filters = parseDto(CallQuery, query);
    // Flushed first, so that a call which has just returned is shown with its outcome.
    await this.log.flush();
    const names = await this.visibility.hiddenFrom(caller);
    return this.repository.page(caller.tenantId, filters, { names, userId: caller.userId });
  }

  /** One call. An admin also gets what was captured of it, and that look is audited. */
  async get(caller: McpCaller, id: string): Promise<McpCallDetails> {
    requireRole(caller, 'operator');
    const { tenantId, userId } = caller;
    await this.log.flush();
    const row = await this.repository.find(tenantId, id, {
      names: await this.visibility.hiddenFrom(caller),
      userId,
    });
    if (!row) throw new McpCatalogError('not_found', 'There is no call with this id.');
    const { argumentsIn, resultIn, ...call } = row;
    if (!hasRole(caller, 'admin')) return call;

    const faults = new Set<string>();
    const read = (rowId: string | null) =>
      this.payloads.read(tenantId, rowId, call.id).catch((error: unknown) => {
        // A payload that cannot be decrypted must not cost the admin the rest of the row.
        if (!hasCode(error, 'server_misconfigured')) throw error;
        faults.add(messageOf(error));
      });
    const sent = await read(argumentsIn);
    const delivered = await read(resultIn);
    if (faults.size > 0) call.warning = [call.warning ?? '', ...faults].join(' ').trim();
    const hasExpired = faults.size === 0 && ((argumentsIn && !sent) || (resultIn && !delivered));
    const details = hasExpired ? { ...call, payloadsExpired: true } : call;
    if (!sent && !delivered) return details;
    const entry = {
      tenantId,
      userId,
      action: 'call.viewed',
      target: call.tool,
      details: { callId: call.id },
    };
    await this.database.transaction((tx) => this.audit.record(tx, entry));
    return {
      ...details,
      ...(sent && { arguments: sent.value, argumentsTruncated: sent.isCut ?? false }),
      ...(delivered && { result: delivered.value, resultTruncated: delivered.isCut ?? false }),
    };
  }
}
