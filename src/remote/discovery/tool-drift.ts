import type { ListedTool } from '../catalog/tool-checks';
import { type McpToolDifference, diffTools } from '../catalog/tool-diff';

export interface ToolChange {
  kind: 'added' | 'changed' | 'removed';
  /** The server's own name for the tool. */
  tool: string;
  version: string | null;
  diff: McpToolDifference[];
}

export function toolChanges(
  before: readonly ListedTool[],
  after: readonly ListedTool[],
): ToolChange[] {
  const left = new Map(before.map((tool) => [tool.definition.name, tool]));
  const changes: ToolChange[] = [];
  for (const now of after) {
    const { name } = now.definition;
    const was = left.get(name);
    left.delete(name);
    if (was?.version === now.version) continue;
    const kind = was ? 'changed' : 'added';
    changes.push({ kind, tool: name, version: now.version, diff: diffTools(was, now) });
  }
  for (const [name, was] of left) {
    changes.push({ kind: 'removed', tool: name, version: null, diff: diffTools(was, undefined) });
  }
  return changes;
}
