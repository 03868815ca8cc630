import type { ToolOutline } from '../catalog/tool-list';

export interface ToolChange {
  kind: 'added' | 'changed' | 'removed';
  /** The server's own name for the tool. */
  tool: string;
  version: string | null;
  /** The version before. */
  previous: string | null;
}

export function toolChanges(
  before: readonly ToolOutline[],
  after: readonly ToolOutline[],
): ToolChange[] {
  const left = new Map(before.map((tool) => [tool.definition.name, tool]));
  const changes: ToolChange[] = [];
  for (const now of after) {
    const { name } = now.definition;
    const was = left.get(name);
    left.delete(name);
    if (was?.version === now.version) continue;
    const kind = was ? 'changed' : 'added';
    changes.push({ kind, tool: name, version: now.version, previous: was?.version ?? null });
  }
  for (const [name, was] of left) {
    changes.push({ kind: 'removed', tool: name, version: null, previous: was.version });
  }
  return changes;
}
