import { Injectable } from '@nestjs/common';
import { OpenCalls } from '../../calls/limits/open-calls';
import { SECOND } from '../../core/common/duration';
import { within } from '../../core/common/waiting';
import { Database } from '../../core/database/database';

const TIME_LIMIT = 2 * SECOND;

export type McpHealth = { status: 'up' } | { status: 'down'; message: string };

/** For Terminus: `health.check([() => mcp.isHealthy()])`. */
@Injectable()
export class McpHealthIndicator {
  constructor(
    private readonly database: Database,
    private readonly openCalls: OpenCalls,
  ) {}

  /**
   * Whether this replica can take calls. A remote server that is down concerns only its tenant, and
   * does not make the replica unhealthy.
   */
  async isHealthy<Key extends string = 'mcp'>(key = 'mcp' as Key): Promise<Record<Key, McpHealth>> {
    return { [key]: await this.check() } as Record<Key, McpHealth>;
  }

  private async check(): Promise<McpHealth> {
    if (this.openCalls.closing.aborted) return { status: 'down', message: 'Shutting down.' };
    const query = this.database.query('SELECT 1').then(Boolean, () => false);
    const answers = await within(TIME_LIMIT, query, () => false);
    return answers
      ? { status: 'up' }
      : { status: 'down', message: 'The database cannot be reached.' };
  }
}
