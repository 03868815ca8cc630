import { Turns } from '../../core/memory/turns';
import type { Server } from '../../registry/servers/server.entity';
import { isInstructions, shownEntry } from '../catalog/instructions-entry';
import { toolMasker } from '../catalog/masked-tools';
import type { ListedTool } from '../catalog/tool-checks';
import { diffTools } from '../catalog/tool-diff';
import type { McpHeldTool } from './pins.dto';

/**
 * One server's accepted and current tools. On a per-user server it covers every user's tool list.
 */
export interface PinState {
  /** In the order of their acceptance. */
  accepted: readonly ListedTool[];
  /** By version: what would be served without pinning, and is not accepted. */
  held: Map<string, ListedTool & { name: string }>;
  /** The bytes of heap that the held tools take. */
  size: number;
  /** The versions that are served, or held. */
  served: Set<string>;
  /** The accepted versions in anyone's last good list, whether or not that is being served. */
  listed: Set<string>;
}

export function heldTools(
  server: Server,
  { accepted, held }: PinState,
  turns: Turns,
): Promise<McpHeldTool[]> {
  const mask = toolMasker(server);
  const versions = new Set(accepted.map((tool) => tool.version));
  const latest = new Map(accepted.map((tool) => [tool.definition.name, tool]));
  const waiting = [...held.values()].filter((tool) => !versions.has(tool.version));
  return turns.map(waiting, (tool) => {
    const { name, version } = tool;
    const originalName = tool.definition.name;
    const { definition } = shownEntry(mask(tool));
    const before = latest.get(originalName);
    const kind = before ? 'changed' : 'added';
    const diff = diffTools(before && shownEntry(mask(before)), { definition });
    const named = isInstructions(tool)
      ? { name: `${server.name} instructions`, isInstructions: true }
      : { name };
    return { ...named, originalName, kind, version, definition, diff };
  });
}

/**
 * What is accepted once these versions are too. The version that one replaces is dropped, so that
 * going back to it is a change like any other, unless some user's list still has it.
 */
export function acceptedWith({ accepted, held, listed }: PinState, versions: Set<string>) {
  const added: ListedTool[] = [...held.values()]
    .filter(({ version }) => versions.has(version))
    .map(({ definition, version }) => ({ definition, version }));
  const replaced = new Set(added.map((tool) => tool.definition.name));
  const kept = accepted.filter(
    ({ definition, version }) => !replaced.has(definition.name) || listed.has(version),
  );
  return [...kept, ...added];
}
