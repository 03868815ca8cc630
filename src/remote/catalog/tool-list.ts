import { closingQuote } from '../../core/common/json/changed-numbers';
import { contentHash } from '../../core/common/json/json';
import type { ListedTool } from './tool-checks';

export interface ToolList {
  hash: string;
  tools: readonly ListedTool[];
  /** The bytes of heap that the tools take. */
  size: number;
}

/** All that filters, pins and a status need to know of a tool. */
export interface ToolOutline {
  definition: { name: string };
  version: string;
}

/** What a stored list would take of the heap, in bytes, whole and as an outline. */
export interface ListSize {
  hash: string;
  size: number;
  outlineSize: number;
}

export function toolList(tools: readonly ListedTool[], size: number): ToolList {
  return { hash: contentHash(tools.map((tool) => tool.version)), tools, size };
}

export function outlineOf({ definition: { name }, version }: ToolOutline): ToolOutline {
  return { definition: { name }, version };
}

/** The text of each tool in a stored list. Parsing all of them at once would hold the event loop. */
export function* toolTexts(json: string): Generator<string> {
  const marks = /["{}]/g;
  for (let depth = 0, start = 0; marks.test(json);) {
    const at = marks.lastIndex - 1;
    if (json[at] === '"') marks.lastIndex = closingQuote(json, at) + 1;
    else if (json[at] === '{') start = depth++ === 0 ? at : start;
    else if (--depth === 0) yield json.slice(start, at + 1);
  }
}
