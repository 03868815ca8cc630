import type { Catalog } from '../catalog';
import type { CatalogTool } from '../catalog-tool';
import type { SearchIndex } from './search-index';
import { wordsOf } from './search-words';

const MAX_QUERY_WORDS = 12;
const SHORTLIST_LENGTH = 300;

/** The tools that best match a query, best first. A catalog is indexed on its first search. */
export async function searchTools(
  catalog: Catalog,
  query: string,
  isWanted: (tool: CatalogTool) => boolean,
): Promise<CatalogTool[]> {
  const index = await catalog.searchIndex();
  const toolOf = (id: number) => catalog.tools[id] as CatalogTool;
  const words = [...new Set(wordsOf(query))].slice(0, MAX_QUERY_WORDS);

  const chosen = shortlist(index, words, (id) => isWanted(toolOf(id)));
  const ranked = index.engine
    .search(words.join(' '), { boostDocument: (id: number) => chosen[id] ?? 0 })
    .map(({ id }) => toolOf(id as number));
  const named = catalog.find(query);
  return named && isWanted(named) ? [...new Set([named, ...ranked])] : ranked;
}

/**
 * Marks with 1 the tools that are worth scoring. Scoring thousands of matches for a common word is
 * slow, so this pass declines them all and only tallies each tool's words, rare ones counting more.
 */
function shortlist(
  { engine, counts }: SearchIndex,
  words: string[],
  isWanted: (id: number) => boolean,
): Uint8Array {
  const tallies = new Float32Array(engine.documentCount);
  let current = { word: '', weight: 0 };
  engine.search(words.join(' '), {
    boostDocument: (id: number, word) => {
      if (word !== current.word) {
        const closeness = words.includes(word) ? 1 : 0.1;
        current = { word, weight: closeness / Math.log2(2 + (counts.get(word) ?? 0)) };
      }
      tallies[id] = (tallies[id] ?? 0) + current.weight;
      return 0;
    },
  });

  const wanted = tallies.map((tally, id) => (tally > 0 && isWanted(id) ? tally : 0));
  const cutoff = wanted.toSorted().at(-SHORTLIST_LENGTH) ?? 0;
  let ties = cutoff > 0 ? SHORTLIST_LENGTH : 0;
  return Uint8Array.from(wanted, (tally) =>
    Number(tally > cutoff || (tally === cutoff && ties-- > 0)),
  );
}
