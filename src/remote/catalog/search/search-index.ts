import MiniSearch from 'minisearch';
import { isObject } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import type { CatalogTool } from '../catalog-tool';
import { wordsOf } from './search-words';

/** The most that is indexed of a description, and of all of a tool's parameters together. */
const MAX_INDEXED_CHARACTERS = 2000;
const FIELD_WEIGHTS = { name: 4, description: 1, parameters: 0.5 };

export interface SearchIndex {
  /** A tool's id is its place in the list. */
  engine: MiniSearch;
  /** How often each word occurs. */
  counts: Map<string, number>;
}

export async function indexOf(tools: readonly CatalogTool[]): Promise<SearchIndex> {
  const counts = new Map<string, number>();
  const engine = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: wordsOf,
    processTerm: (word) => {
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
  await new TimeSlices().each(tools.entries(), ([id, tool]) =>
    engine.add({ id, ...textsOf(tool) }),
  );
  return { engine, counts };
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
