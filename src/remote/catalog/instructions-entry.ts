import type { JsonObject } from '../../core/common/json/json';
import { type CheckedTools, type ListedTool, listedTool, toolSize } from './tool-checks';
import { type ToolOutline, toolList } from './tool-list';

// A server's instructions are an entry of its tool list, so that they are stored, counted, audited
// and pinned as its tools are. `selectTools` tells the entry from the tools.

/** No tool can have this name. */
const NAME = '';

export function isInstructions({ definition }: Pick<ToolOutline, 'definition'>): boolean {
  return definition.name === NAME;
}

export function withInstructions(checked: CheckedTools, text: string): CheckedTools {
  const { list, bytes } = checked;
  const entry = listedTool({ name: NAME, description: text, inputSchema: { type: 'object' } });
  return {
    ...checked,
    list: toolList([...list.tools, entry], list.size + toolSize(entry.definition, new Set())),
    bytes: bytes + Buffer.byteLength(text),
  };
}

/** An entry of a list as a person is shown it, whole or in a diff. */
export function shownEntry(entry: ListedTool): { definition: JsonObject } {
  const { definition } = entry;
  return isInstructions(entry) ? { definition: { instructions: definition.description } } : entry;
}
