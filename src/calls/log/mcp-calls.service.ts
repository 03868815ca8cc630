import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { parseDto } from '../../core/common/validation';
import type { McpPage } from '../../core/database/history';
import { requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import { CallLog } from './call-log';
import { CallQuery } from './call-query.dto';
import type { McpCallRecord } from './call-record';
import { CallRepository } from './call.repository';

/** Reads the call log. */
@Injectable()
export class McpCallsService {
  constructor(
    private readonly repository: CallRepository,
    private readonly log: CallLog,
    private readonly visibility: ServerVisibility,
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
}
