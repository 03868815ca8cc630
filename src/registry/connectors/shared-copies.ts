import { Injectable, OnModuleInit } from '@nestjs/common';
import { HOST } from '../../core/common/caller';
import { DAY, HOUR } from '../../core/common/duration';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { ServerHooks } from '../servers/server-hooks';
import { ConnectorDefinitions } from './connector-definitions';

/** A copy that no replica has wanted for this long belongs to an earlier deploy. */
const KEPT_FOR = 7 * DAY;

/** Stores the host's copy of each connector that is listed once for all tenants. */
@Injectable()
export class SharedCopies implements OnModuleInit {
  constructor(
    private readonly connectors: ConnectorDefinitions,
    private readonly repository: McpServerRepository,
    private readonly hooks: ServerHooks,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.enabled) return;
    if (this.connectors.sharedCopies.size > 0) await this.store();
    this.tasks.start({ name: 'connectors', interval: HOUR, run: () => this.store() });
  }

  private store(): Promise<void> {
    const copies = [...this.connectors.sharedCopies.values()];
    return this.repository.inTurn(HOST, async (tx) => {
      const stored = await this.repository.keepSharedCopies(
        tx,
        copies.map(({ id }) => id),
        KEPT_FOR,
      );
      const missing = copies.filter(({ id }) => !stored.includes(id));
      if (missing.length === 0) return;
      await this.repository.insert(tx, missing);
      await this.hooks.runCreateSteps(tx, missing);
    });
  }
}
