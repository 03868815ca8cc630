import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../common/caller';
import { parseDto } from '../common/validation';
import type { McpPage } from '../database/history';
import { requireRole } from '../tenancy/roles';
import { AuditQuery } from './audit-query.dto';
import { AuditRepository, type McpAuditEntry } from './audit.repository';

/** Reads the audit trail. */
@Injectable()
export class McpAuditService {
  constructor(private readonly repository: AuditRepository) {}

  /** Who changed what in the caller's tenant, newest first. */
  async list(caller: McpCaller, query: AuditQuery = {}): Promise<McpPage<McpAuditEntry>> {
    requireRole(caller, 'admin');
    return this.repository.page(caller.tenantId, parseDto(AuditQuery, query));
  }
}
