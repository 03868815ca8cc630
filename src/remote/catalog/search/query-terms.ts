import { relatedTerms, withLongForms } from './related-words';
import type { SearchIndex } from './search-index';
import { termsOf } from './search-words';

const MAX_QUERY_TERMS = 12;
const MAX_COMPLETIONS = 100;
const SHORTEST_PREFIX = 3;
const SHORTEST_MISSPELLING = 4;

/** How much a term of the index counts for one of the query, where the same term counts 1. */
const CLOSENESS = { related: 0.7, misspelt: 0.6, completed: 0.4 };

/** The ids of the terms that may stand for one word of a query, each with its closeness. */
export type Readings = Map<number, number>;

export function readQuery(query: string, { terms }: SearchIndex): Readings[] {
  const asked = [...new Set(termsOf(withLongForms(query)))].slice(0, MAX_QUERY_TERMS);
  return asked.map((term) => readingsOf(term, terms));
}

/** A closer reading comes later, and so replaces a looser one of the same term. */
function readingsOf(term: string, terms: SearchIndex['terms']): Readings {
  const readings: Readings = new Map();
  const add = (id: number | undefined, closeness: number) => {
    if (id !== undefined) readings.set(id, closeness);
  };
  const related = relatedTerms(term);

  if (term.length >= SHORTEST_PREFIX) {
    for (const id of terms.atPrefix(term).values()) {
      if (readings.size === MAX_COMPLETIONS) break;
      add(id, CLOSENESS.completed);
    }
  }
  if (term.length >= SHORTEST_MISSPELLING && related.length === 0 && !terms.has(term)) {
    // A word that is cut short or misspelt near its end keeps an ending that its stem has lost.
    for (let length = SHORTEST_MISSPELLING + 1; length < term.length; length++) {
      add(terms.get(term.slice(0, length)), CLOSENESS.completed);
    }
    for (const [id] of terms.fuzzyGet(term, 1).values()) add(id, CLOSENESS.misspelt);
  }
  for (const other of related) add(terms.get(other), CLOSENESS.related);
  add(terms.get(term), 1);
  return readings;
}
