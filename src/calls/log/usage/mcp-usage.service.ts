import { Injectable } from '@nestjs/common';
import AsyncLock from 'async-lock';
import type { McpCaller } from '../../../core/common/caller';
import { Groups } from '../../../core/common/collections';
import { limitExceeded } from '../../../core/common/errors';
import { parseDto } from '../../../core/common/validation';
import { Settings } from '../../../core/options/settings';
import { requireRole } from '../../../core/tenancy/roles';
import { ServerVisibility } from '../../../registry/connectors/server-visibility';
import { CallLog } from '../call-log';
import type { McpUsage, McpUsageFigures } from './usage';
import { UsageQuery } from './usage-query.dto';
import { usageRange } from './usage-range';
import { UsageRepository } from './usage.repository';

const MAX_WAITING_PER_TENANT = 8;
const NO_CALLS: McpUsageFigures = { calls: 0, errors: 0, p50Ms: null, p95Ms: null };

/** Sums up the call log. */
@Injectable()
export class McpUsageService {
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private readonly waiting = new Groups<() => unknown>();

  constructor(
    private readonly repository: UsageRepository,
    private readonly log: CallLog,
    private readonly visibility: ServerVisibility,
    private readonly settings: Settings,
  ) {}

  /** The tenant's calls, errors and latency, over time and by server. */
  async get(caller: McpCaller, query: UsageQuery = {}): Promise<McpUsage> {
    requireRole(caller, 'operator');
    const asked = parseDto(UsageQuery, query);
    const range = usageRange(asked);
    const { server, tool, userId, byTool } = asked;
    const hidden = { names: await this.visibility.hiddenFrom(caller), userId: caller.userId };
    const keptSince = Date.now() - this.settings.callRetention;
    const filters = { server, tool, userId, byTool, hidden, keptSince };
    // Flushed first, so that a call which has just returned is counted with its outcome.
    await this.log.flush();
    const { points, servers, tools } = await this.inTurn(caller.tenantId, () =>
      this.repository.read(caller.tenantId, range, filters),
    );
    return {
      from: new Date(range.from).toISOString(),
      to: new Date(range.to).toISOString(),
      intervalMs: range.interval,
      total: { ...NO_CALLS, ...points.get(null) },
      series: Array.from({ length: range.points }, (_, index) => {
        const at = range.from + index * range.interval;
        return { at: new Date(at).toISOString(), ...NO_CALLS, ...points.get(index) };
      }),
      servers,
      ...(tools && { tools }),
    };
  }

  /**
   * Runs one usage query at a time, since several long scans would take the database connections
   * that calls need.
   */
  private inTurn<Result>(tenantId: string, scan: () => Promise<Result>): Promise<Result> {
    if (this.waiting.of(tenantId).size >= MAX_WAITING_PER_TENANT) {
      throw limitExceeded(
        'Too many usage reports are being made for this tenant. Try again shortly.',
        1,
      );
    }
    this.waiting.add(tenantId, scan);
    return this.lock
      .acquire('usage', () => scan())
      .finally(() => this.waiting.delete(tenantId, scan));
  }
}
