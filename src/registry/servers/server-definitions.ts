import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { invalid } from '../../core/common/errors';
import { type McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import { requireRole } from '../../core/tenancy/roles';
import { McpServerRepository } from './mcp-server.repository';
import {
  type Changes,
  type DefinitionWrite,
  ServerRules,
  inspectDefinition,
  isServerName,
} from './rules/server-rules';
import { SecretChanges } from './secret-changes';
import { requireServer } from './server-access';
import { newServer, revise } from './server-changes';
import type { McpServerInput } from './server-definition';
import { ServerWriter } from './server-writer';
import { Server } from './server.entity';

/** Checks and stores what admins write. `McpServersService` adds each server's status. */
@Injectable()
export class ServerDefinitions {
  constructor(
    private readonly repository: McpServerRepository,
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
    const changes = await this.read({
      tenantId: caller.tenantId,
      name,
      body: definition,
      isPartial: false,
    });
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
    const changes = await this.read({
      tenantId: caller.tenantId,
      name,
      body: fields,
      isPartial: true,
    });
    const server = await this.writer.write(caller, name, (row) => {
      const stored = requireServer(name, row);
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
      checkPrecondition('server', requireServer(name, stored), options);
      return undefined;
    });
  }

  /** Refuses a bad name or shape before any lock is taken, and names the write's other problems too. */
  private async read(write: DefinitionWrite & { name: string }): Promise<Changes> {
    const { tenantId, name, body, isPartial } = write;
    const { changes, problems } = inspectDefinition(body);
    if (problems.length === 0 && (isPartial || isServerName(name))) return changes;
    const stored = await this.repository.find(tenantId, name);
    // A caller in plain JavaScript may give no name at all, which is as bad as an empty one.
    throw invalid(this.rules.problemsOfWrite({ ...write, name: name ?? '' }, stored?.definition));
  }
}
