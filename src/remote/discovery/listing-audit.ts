import { Injectable } from '@nestjs/common';
import type { NewAuditEntry } from '../../core/audit/audit.repository';
import { hasCode } from '../../core/common/errors';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { Settings } from '../../core/options/settings';
import { isInstructions, shownEntry } from '../catalog/instructions-entry';
import { toolMasker } from '../catalog/masked-tools';
import { MAX_LIST_SIZE } from '../catalog/tool-checks';
import { diffTools } from '../catalog/tool-diff';
import type { ListSize, ToolList, ToolOutline } from '../catalog/tool-list';
import { ToolLists } from '../catalog/tool-lists';
import { selectTools } from '../catalog/tool-selection';
import type { ConnectionTarget } from '../connections/connection';
import { toolChanges } from './tool-drift';

/** The audit trail is kept for ever, so one listing adds at most this much of a server's text. */
const MAX_DIFF_BYTES = 64 * 1024;
const NO_DIFF = { diff: [], diffOmitted: true };

/** Works out the audit entries for a server's new tool list. */
@Injectable()
export class ListingAudit {
  constructor(
    private readonly toolLists: ToolLists,
    private readonly memory: MemoryBudget,
    private readonly settings: Settings,
  ) {}

  /** Only tools that pass the filters and the cap are audited, which bounds what a server can add. */
  async entries(
    { server, owner }: ConnectionTarget,
    list: ToolList,
    oldHash: string | null,
  ): Promise<NewAuditEntry[]> {
    const { tenantId } = server;
    const select = <Tool extends ToolOutline>(tools: readonly Tool[] = []) =>
      selectTools(server, tools, this.settings.maxToolsPerServer);
    const entry = { tenantId, userId: null, target: server.name };
    const whose = owner.type === 'user' ? { owner: owner.id } : {};
    const old = (await this.toolLists.sizes({ tenantId }, [oldHash])).get(oldHash);
    if (!old) {
      const tools = select(list.tools).selected.map((tool) => tool.definition.name);
      return [{ ...entry, action: 'tools.discovered', details: { ...whose, tools } }];
    }

    const loaded = old.size <= MAX_LIST_SIZE ? await this.loadIfRoom(tenantId, old) : undefined;
    const oldTools = loaded ?? (await this.toolLists.outlines({ tenantId }, [old])).get(oldHash);
    const definitions = new Map(
      [...(loaded ?? []), ...list.tools].map((tool) => [tool.version, tool]),
    );
    const mask = toolMasker(server);
    const masked = (version: string | null) => {
      const tool = version === null ? undefined : definitions.get(version);
      return tool && shownEntry(mask(tool));
    };
    let room = MAX_DIFF_BYTES;
    const diffOf = (before: string | null, after: string | null) => {
      if (before !== null && !loaded) return NO_DIFF;
      const diff = diffTools(masked(before), masked(after));
      const bytes = Buffer.byteLength(JSON.stringify(diff));
      if (bytes > room) return NO_DIFF;
      room -= bytes;
      return { diff };
    };
    return Turns.of(this.memory, tenantId, list.size + old.size).map(
      toolChanges(select(oldTools).tracked, select(list.tools).tracked),
      ({ kind, previous, tool, version }) => {
        const isTool = !isInstructions({ definition: { name: tool } });
        return {
          ...entry,
          action: `${isTool ? 'tool' : 'tool.instructions'}.${kind}`,
          details: { ...whose, ...(isTool && { tool }), version, ...diffOf(previous, version) },
        };
      },
    );
  }

  /** A change is recorded without its diffs rather than not at all. */
  private async loadIfRoom(tenantId: string, list: ListSize) {
    try {
      return (await this.toolLists.load({ tenantId }, [list])).get(list.hash);
    } catch (error) {
      if (hasCode(error, 'limit_exceeded')) return undefined;
      throw error;
    }
  }
}
