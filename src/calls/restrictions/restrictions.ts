import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { invalid, noSuch } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { TimeSlices } from '../../core/common/time-slices';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { type Restriction, ToolsetRestriction, UNRESTRICTED } from './restriction';
import type { McpToolset, McpToolsetRef } from './toolset';
import { readDefinition } from './toolset.dto';
import { ToolsetRepository } from './toolset.repository';

/** A caller whose toolset has been deleted can reach nothing. */
const NOTHING = new ToolsetRestriction({}, UNRESTRICTED);

interface CachedToolset {
  toolset: McpToolset;
  restriction: Restriction;
}

/** Each active tenant's toolsets, and the restriction that they put on a request. Checks no role. */
@Injectable()
export class Restrictions {
  private readonly tenants: TenantCache<Map<string, CachedToolset>>;

  constructor(repository: ToolsetRepository, events: EventBus) {
    this.tenants = new TenantCache(events, ['toolsets.changed'], async (tenantId) => {
      const stored = new Map<string, CachedToolset>();
      await new TimeSlices().each(await repository.list(tenantId), (toolset) =>
        stored.set(toolset.name, {
          toolset,
          restriction: new ToolsetRestriction(toolset, UNRESTRICTED),
        }),
      );
      return stored;
    });
  }

  /** The toolsets that this caller may see. One that is confined sees only its own. */
  async visible(caller: McpCaller): Promise<McpToolset[]> {
    const stored = [...(await this.tenants.get(caller.tenantId)).values()];
    return stored.map(({ toolset }) => toolset).filter(({ name }) => maySee(caller, name));
  }

  async require(caller: McpCaller, name: string): Promise<CachedToolset> {
    const stored = (await this.tenants.get(caller.tenantId)).get(name);
    if (stored && maySee(caller, name)) return stored;
    throw noSuch('toolset', name);
  }

  /** The restriction of the toolset asked for, within that of the caller's own. */
  async of(caller: McpCaller, toolset?: McpToolsetRef): Promise<Restriction> {
    if (toolset !== undefined) return this.ofToolset(caller, toolset);
    if (caller.toolset === undefined) return UNRESTRICTED;
    return (await this.tenants.get(caller.tenantId)).get(caller.toolset)?.restriction ?? NOTHING;
  }

  /** Like `of`, but the toolset is required. */
  async ofToolset(caller: McpCaller, toolset: McpToolsetRef): Promise<Restriction> {
    if (typeof toolset === 'string')
      return (await this.require(caller, toolset.trim())).restriction;
    if (isObject(toolset))
      return new ToolsetRestriction(readDefinition(toolset), await this.of(caller));
    const message = "must be a toolset's name, or { tools, mcpResourceUris }";
    throw invalid([{ field: 'toolset', message }]);
  }
}

function maySee({ toolset }: McpCaller, name: string): boolean {
  return toolset === undefined || toolset === name;
}
