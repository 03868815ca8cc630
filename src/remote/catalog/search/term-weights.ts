import { isObject } from '../../../core/common/json/json';
import type { Server } from '../../../registry/servers/server.entity';
import type { CatalogTool } from '../catalog-tool';
import type { TermReader } from './search-words';

/** The most that is indexed of a description, and of all of a tool's parameters together. */
const MAX_INDEXED_CHARACTERS = 2000;

/**
 * How much a term counts in each field, and how many terms the field usually has. These are fixed,
 * and not averages over a catalog, so that a tool's weights hold in every catalog that has it.
 */
const FIELDS = {
  name: { weight: 3, usualLength: 3 },
  title: { weight: 1, usualLength: 3 },
  description: { weight: 1, usualLength: 15 },
  parameters: { weight: 0.3, usualLength: 30 },
};

/** BM25's `k1` and `b`: how soon repeats stop counting, and how much a long field thins a term out. */
const SATURATION = 1.5;
const LENGTH_EFFECT = 0.6;

/** Each term with a weight between 0 and 1. Those of the name come first. */
export type TermWeights = Map<string, number>;

export function weighTool({ definition }: CatalogTool, reader: TermReader): TermWeights {
  const { name, title = '', description = '', inputSchema } = definition;
  const parameters = Object.entries(inputSchema.properties ?? {}).flatMap(([parameter, schema]) =>
    isObject(schema) && typeof schema.description === 'string'
      ? [parameter, schema.description]
      : parameter,
  );
  return weigh({ name, title, description, parameters: parameters.join(' ') }, reader);
}

export function weighServer({ name, definition }: Server, reader: TermReader): TermWeights {
  return weigh({ name, description: definition.description ?? '' }, reader);
}

function weigh(texts: Partial<Record<keyof typeof FIELDS, string>>, reader: TermReader) {
  const weights: TermWeights = new Map();
  for (const [field, text] of Object.entries(texts)) {
    const { weight, usualLength } = FIELDS[field as keyof typeof FIELDS];
    const terms = reader.read(text.slice(0, MAX_INDEXED_CHARACTERS));
    const each = weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / usualLength);
    for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + each);
  }
  weights.forEach((sum, term) => weights.set(term, sum / (sum + SATURATION)));
  return weights;
}
