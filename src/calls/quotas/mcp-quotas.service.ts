import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { Omittable, Satisfies, parseDto } from '../../core/common/validation';
import type { McpQuota } from '../../core/options/quota';
import { ID_LIMITS, isId, requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import { counterOf } from './quota-counter';
import { QuotaUseRepository } from './quota-use.repository';
import { Quotas } from './quotas';

export class QuotasQuery {
  /** The user whose use of each per-user quota is shown. Default the caller; another takes an operator. */
  @Omittable() @Satisfies(isId, 'must be a user id', ID_LIMITS) userId?: string;
}

/** A quota, and how much of it has been used in the current period. */
export interface McpQuotaUse extends McpQuota {
  used: number;
  remaining: number;
  /** When the next period starts. */
  resetsAt: string;
}

/** Shows how much of its quotas a tenant has used. */
@Injectable()
export class McpQuotasService {
  constructor(
    private readonly quotas: Quotas,
    private readonly repository: QuotaUseRepository,
    private readonly visibility: ServerVisibility,
  ) {}

  /** The tenant's quotas, in the host's order. */
  async list(caller: McpCaller, query: QuotasQuery = {}): Promise<McpQuotaUse[]> {
    requireRole(caller, 'reader');
    const { tenantId } = caller;
    const { userId = caller.userId } = parseDto(QuotasQuery, query);
    if (userId !== caller.userId) requireRole(caller, 'operator');
    const hidden = (await this.visibility.hiddenFrom(caller)).map((name) => name.toLowerCase());
    const quotas = (await this.quotas.of(tenantId)).filter(
      ({ server = '' }) => !hidden.includes(server.toLowerCase()),
    );
    const counted = quotas.map((quota) => ({ quota, ...counterOf(quota, { tenantId, userId }) }));
    const uses = await this.repository.read(
      tenantId,
      counted.map(({ key }) => key),
    );
    return counted.map(({ quota, key, endsAt }) => {
      const used = uses.get(key) ?? 0;
      return {
        ...quota,
        used,
        remaining: Math.max(0, quota.calls - used),
        resetsAt: new Date(endsAt).toISOString(),
      };
    });
  }
}
