import type { Server } from '../../registry/servers/server.entity';
import { toolMasker } from '../catalog/masked-tools';
import type { ListedTool } from '../catalog/tool-checks';
import { diffTools } from '../catalog/tool-diff';
import type { McpHeldTool } from './pins.dto';

/** One server's tools as pinning sees them. Where each user signs in, it spans all their lists. */
export interface PinState {
  /** In the order of their acceptance. */
  accepted: readonly ListedTool[];
  /** By version: what is served, or would be without pinning. */
  offered: Map<string, ListedTool & { name: string }>;
  /** The versions in anyone's last good list, whether or not that is being served. */
  listed: Set<string>;
}

export function heldTools(server: Server, { accepted, offered }: PinState): McpHeldTool[] {
  const mask = toolMasker(server);
  const versions = new Set(accepted.map((tool) => tool.version));
  const latest = new Map(accepted.map((tool) => [tool.definition.name, tool]));
  return [...offered.values()]
    .filter((tool) => !versions.has(tool.version))
    .map((tool) => {
      const { name, version } = tool;
      const { definition } = mask(tool);
      const before = latest.get(definition.name);
      const kind = before ? 'changed' : 'added';
      const diff = diffTools(before && mask(before), { definition });
      return { name, originalName: definition.name, kind, version, definition, diff };
    });
}

/**
 * What is accepted once these versions are too. The version that one replaces is dropped, so that
 * going back to it is a change like any other, unless some user's list still has it.
 */
export function acceptedWith({ accepted, offered, listed }: PinState, versions: Set<string>) {
  const added: ListedTool[] = [...offered.values()]
    .filter(({ version }) => versions.has(version))
    .map(({ definition, version }) => ({ definition, version }));
  const replaced = new Set(added.map((tool) => tool.definition.name));
  const kept = accepted.filter(
    ({ definition, version }) => !replaced.has(definition.name) || listed.has(version),
  );
  return [...kept, ...added];
}
