import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { invalid, noSuch } from '../../core/common/errors';
import { EventBus } from '../../core/events/event-bus';
import { isObject } from '../../core/common/json/json';
import { TenantCache } from '../../core/events/tenant-cache';
import { TimeSlices } from '../../core/common/time-slices';
import type { Confinement, Readable } from '../../remote/resources/readable';
import { Scope } from './restriction';
import type { McpToolset, McpToolsetRef } from './toolset';
import { readDefinition } from './toolset.dto';
import { ToolsetRepository } from './toolset.repository';

/** For a caller whose toolset has been deleted. */
const NOTHING = new Scope({});

interface Stored {
  toolset: McpToolset;
  scope: Scope;
}

/** Each active tenant's toolsets, and the scope that they give a request. Checks no role. */
@Injectable()
export class Scopes implements Confinement {
  private readonly tenants: TenantCache<Map<string, Stored>>;

  constructor(repository: ToolsetRepository, events: EventBus) {
    this.tenants = new TenantCache(events, ['toolsets.changed'], async (tenantId) => {
      const stored = new Map<string, Stored>();
      await new TimeSlices().each(await repository.list(tenantId), (toolset) =>
        stored.set(toolset.name, { toolset, scope: new Scope(toolset) }),
      );
      return stored;
    });
  }

  /** A confined caller sees only its own. */
  async visible(caller: McpCaller): Promise<McpToolset[]> {
    const stored = [...(await this.tenants.get(caller.tenantId)).values()];
    return stored.map(({ toolset }) => toolset).filter(({ name }) => maySee(caller, name));
  }

  async require(caller: McpCaller, name: string): Promise<Stored> {
    const stored = (await this.tenants.get(caller.tenantId)).get(name);
    if (stored && maySee(caller, name)) return stored;
    throw noSuch('toolset', name);
  }

  /** The scope of the toolset asked for, within the caller's own. Undefined if there is neither. */
  async of(caller: McpCaller, toolset?: McpToolsetRef): Promise<Scope | undefined> {
    return toolset === undefined ? this.ownOf(caller) : this.narrow(caller, toolset);
  }

  async narrow(caller: McpCaller, toolset: McpToolsetRef): Promise<Scope> {
    if (typeof toolset === 'string') return (await this.require(caller, toolset.trim())).scope;
    if (isObject(toolset)) return new Scope(readDefinition(toolset), await this.ownOf(caller));
    const message = "must be a toolset's name, or { tools, mcpResourceUris }";
    throw invalid([{ field: 'toolset', message }]);
  }

  async readable(caller: McpCaller, server: string): Promise<Readable> {
    return (await this.ownOf(caller))?.readable(server);
  }

  private async ownOf({ tenantId, toolset }: McpCaller): Promise<Scope | undefined> {
    if (toolset === undefined) return undefined;
    return (await this.tenants.get(tenantId)).get(toolset)?.scope ?? NOTHING;
  }
}

function maySee({ toolset }: McpCaller, name: string): boolean {
  return toolset === undefined || toolset === name;
}
