import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { invalid, limitExceeded, noSuch } from '../../core/common/errors';
import { copyJson } from '../../core/common/json/json';
import { type McpWriteOptions, checkPrecondition } from '../../core/common/preconditions';
import type { Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { requireRole } from '../../core/tenancy/roles';
import { isToolName } from '../../remote/catalog/tool-names';
import type { McpRequestOptions } from '../call-path/call';
import { McpResourcesService } from '../resources/mcp-resources.service';
import { joinedInstructions } from '../restrictions/instructions';
import { Restrictions } from '../restrictions/restrictions';
import { ToolViews } from '../restrictions/tool-views';
import type {
  McpResolvedToolset,
  McpToolset,
  McpToolsetDefinition,
  McpToolsetRef,
} from '../restrictions/toolset';
import { readDefinition } from '../restrictions/toolset.dto';
import { ToolsetRepository } from '../restrictions/toolset.repository';
import { ToolsetHooks } from './toolset-hooks';

export const MAX_TOOLSETS_PER_TENANT = 500;

/** Manages toolsets. Each says which tools an agent may call, and which resources it starts with. */
@Injectable()
export class McpToolsetsService {
  constructor(
    private readonly repository: ToolsetRepository,
    private readonly restrictions: Restrictions,
    private readonly views: ToolViews,
    private readonly resources: McpResourcesService,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly hooks: ToolsetHooks,
  ) {}

  /** The tenant's toolsets, by name. A confined caller sees only its own. */
  async list(caller: McpCaller): Promise<McpToolset[]> {
    requireRole(caller, 'reader');
    return copyJson(await this.restrictions.visible(caller));
  }

  /** One toolset. */
  async get(caller: McpCaller, name: string): Promise<McpToolset> {
    requireRole(caller, 'reader');
    return copyJson((await this.restrictions.require(caller, name)).toolset);
  }

  /** Creates or replaces a toolset. Its tools need not be registered yet. */
  async save(
    caller: McpCaller,
    name: string,
    input: McpToolsetDefinition,
    options: McpWriteOptions = {},
  ): Promise<McpToolset> {
    requireRole(caller, 'admin');
    if (!isToolName(name)) {
      throw invalid([{ field: 'name', message: 'must be 1 to 64 letters, digits, _ or -' }]);
    }
    const after = readDefinition(input);
    const { tenantId } = caller;
    return this.repository.inTurn(tenantId, async (tx) => {
      const stored = await this.repository.find(tx, tenantId, name);
      checkPrecondition('toolset', stored, options);
      const before = stored && readDefinition(stored);
      if (stored && isDeepStrictEqual(before, after)) return stored;
      if (!stored && (await this.repository.count(tx, tenantId)) >= MAX_TOOLSETS_PER_TENANT) {
        const message = `This tenant already has ${MAX_TOOLSETS_PER_TENANT} toolsets. Delete one first.`;
        throw limitExceeded(message, 60);
      }
      await this.announce(tx, caller, name, { before, after });
      return this.repository.save(tx, tenantId, name, after);
    });
  }

  /** Deletes a toolset. Callers that are confined to it can then reach nothing. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    requireRole(caller, 'admin');
    if (!isToolName(name)) throw noSuch('toolset', name);
    await this.repository.inTurn(caller.tenantId, async (tx) => {
      const stored = await this.repository.find(tx, caller.tenantId, name);
      if (!stored) throw noSuch('toolset', name);
      checkPrecondition('toolset', stored, options);
      await this.announce(tx, caller, name, { before: readDefinition(stored) });
      await this.repository.delete(tx, caller.tenantId, name);
      await this.hooks.runDeleteSteps(tx, caller, name);
    });
  }

  /** A toolset's tools and context. Throws `tools_not_registered` if one that it names is missing. */
  async resolve(
    caller: McpCaller,
    toolset: McpToolsetRef,
    options: Pick<McpRequestOptions, 'signal' | 'context'> = {},
  ): Promise<McpResolvedToolset> {
    requireRole(caller, 'agent');
    const restriction = await this.restrictions.ofToolset(caller, toolset);
    const view = (await this.views.within(caller, restriction)).requireComplete();
    const context = await this.resources.buildContext(caller, restriction.mcpResourceUris, options);
    const instructions = joinedInstructions(view.servers());
    return { tools: view.infos(), ...(instructions.text && { instructions }), context };
  }

  private async announce(
    tx: Transaction,
    { tenantId, userId }: McpCaller,
    name: string,
    details: { before?: McpToolsetDefinition; after?: McpToolsetDefinition },
  ): Promise<void> {
    const action = `toolset.${details.before ? (details.after ? 'updated' : 'deleted') : 'created'}`;
    await this.audit.record(tx, { tenantId, userId, action, target: name, details });
    await this.feed.publish(tx, ['toolsets.changed', { tenantId }]);
  }
}
