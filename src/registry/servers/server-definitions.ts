import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { invalid } from '../../core/common/errors';
import { type McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { ServerRules, isServerName } from './rules/server-rules';
import { SecretChanges } from './secret-changes';
import { found } from './server-access';
import { newServer, revise } from './server-changes';
import type { McpServerInput } from './server-definition';
import { ServerWriter } from './server-writer';
import { Server } from './server.entity';

/** Checks and stores what admins write. `McpServersService` adds each server's status. */
@Injectable()
export class ServerDefinitions {
  constructor(
    private readonly writer: ServerWriter,
    private readonly rules: ServerRules,
    private readonly secretChanges: SecretChanges,
  ) {}

  /** Creates or replaces a server. Its tools are discovered in the background. */
  async save(
    caller: McpCaller,
    name: string,
    definition: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<Server> {
    requireRole(caller, 'admin');
    if (!isServerName(name)) {
      throw invalid([{ field: 'name', message: 'must be 1 to 40 letters, digits, _ or -' }]);
    }
    const changes = this.rules.read(caller.tenantId, definition);
    const server = await this.writer.write(caller, name, (stored) => {
      checkPrecondition('server', stored, options);
      const next = this.rules.apply(caller.tenantId, changes, stored?.definition);
      return stored ? revise(stored, next) : newServer(caller.tenantId, name, next);
    });
    await this.secretChanges.announce([server]);
    return server;
  }

  /** Changes only the fields given. A map is replaced as a whole. */
  async update(
    caller: McpCaller,
    name: string,
    fields: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<Server> {
    requireRole(caller, 'admin');
    const changes = this.rules.read(caller.tenantId, fields);
    const server = await this.writer.write(caller, name, (row) => {
      const stored = found(name, row);
      checkPrecondition('server', stored, options);
      const { definition } = stored;
      // Switching a server off must work even if the options have since outlawed its definition.
      if (changes.enabled === false && Object.keys(changes).length === 1) {
        return revise(stored, { ...definition, enabled: false });
      }
      return revise(stored, this.rules.merge(caller.tenantId, changes, definition));
    });
    await this.secretChanges.announce([server]);
    return server;
  }

  /** Deletes a server, with its tools and OAuth grants. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    requireRole(caller, 'admin');
    await this.writer.write(caller, name, (stored) => {
      checkPrecondition('server', found(name, stored), options);
      return undefined;
    });
  }
}
