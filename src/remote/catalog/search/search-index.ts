import MiniSearch from 'minisearch';
import { isObject } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import type { CatalogTool } from '../catalog-tool';
import { wordsOf } from './search-words';

/** The most that is indexed of a description, and of all of a tool's parameters together. */
const MAX_INDEXED_CHARACTERS = 2000;
const FIELD_WEIGHTS = { name: 4, description: 1, parameters: 0.5 };

// What an index takes of the heap, in bytes, for a tool, for a word, and for each use of a word.
const TOOL_SIZE = 150;
const WORD_SIZE = 700;
const USE_SIZE = 30;

export interface SearchIndex {
  /** A tool's id is its place in the list. */
  engine: MiniSearch;
  /** How often each word occurs. */
  counts: Map<string, number>;
  /** The bytes of heap that it takes. */
  size: number;
}

/**
 * Where all the words would not fit in `maxSize` bytes, each tool gets its part of the room. Its
 * name goes in first, then its description and its parameters, as far as they fit.
 */
export async function indexOf(
  tools: readonly CatalogTool[],
  maxSize: number,
): Promise<SearchIndex> {
  let size = 0;
  let room = 0;
  const counts = new Map<string, number>();
  const engine = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: wordsOf,
    processTerm: (word) => {
      const growth = counts.has(word) ? USE_SIZE : WORD_SIZE + USE_SIZE;
      if (size + growth > room) return null;
      size += growth;
      counts.set(word, (counts.get(word) ?? 0) + 1);
      return word;
    },
    searchOptions: {
      processTerm: (word) => word,
      boost: FIELD_WEIGHTS,
      prefix: (word) => word.length > 2,
      fuzzy: (word) => (word.length > 4 ? 1 : false),
    },
  });
  await new TimeSlices().each(tools.entries(), ([id, tool]) => {
    // The first tools bring most of the new words, so they may draw on a quarter of all the room.
    room = maxSize * (0.25 + (0.75 * (id + 1)) / tools.length);
    size += TOOL_SIZE;
    engine.add({ id, ...textsOf(tool) });
  });
  return { engine, counts, size };
}

function textsOf({ name, definition }: CatalogTool) {
  const { title = '', description = '', inputSchema } = definition;
  const parameters = Object.entries(inputSchema.properties ?? {}).flatMap(([parameter, schema]) =>
    isObject(schema) && typeof schema.description === 'string'
      ? [parameter, schema.description]
      : parameter,
  );
  // An alias has lost some of the server's own name for the tool.
  const original = name.endsWith(definition.name) ? '' : definition.name;
  return {
    name: `${name} ${original}`,
    description: `${title} ${description}`.slice(0, MAX_INDEXED_CHARACTERS),
    parameters: parameters.join(' ').slice(0, MAX_INDEXED_CHARACTERS),
  };
}
