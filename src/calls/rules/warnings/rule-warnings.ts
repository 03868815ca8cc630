import { entryOf } from '../../../core/common/collections';
import type { Catalog } from '../../../remote/catalog/catalog';
import { type CatalogTool, serverNameOf } from '../../../remote/catalog/catalog-tool';
import type { RuleBook } from '../matching/rule-book';
import type { RuleTerms } from '../rule';
import { conditionWarnings } from './condition-warnings';

/** Each catalog's tools and servers by their names in lower case, which is how deny and ask rules match them. */
const indexes = new WeakMap<Catalog, Map<string, CatalogTool[]>>();

/** The tools that a rule names. Undefined if the catalog has no such tool or server. */
export function toolsNamedBy({ tool, server }: RuleTerms, catalog: Catalog) {
  const index = entryOf(indexes, catalog, () => {
    const byName = new Map<string, CatalogTool[]>();
    for (const [name, { tools }] of catalog.servers)
      byName.set(`server ${name.toLowerCase()}`, tools);
    for (const it of catalog.tools)
      entryOf(byName, `tool ${it.name.toLowerCase()}`, () => []).push(it);
    return byName;
  });
  return index.get((tool === null ? `server ${server}` : `tool ${tool}`).toLowerCase());
}

/** What a rule is compared with. */
export interface RuleSurroundings {
  /** The tools of the user whom the rule is about. */
  catalog: Catalog;
  /**
   * The tools of whoever reads the warnings. These quote schemas, so they must not come from another
   * user's personal server, or from what a server lists for that user's sign-in.
   */
  readerCatalog: Catalog;
  book: RuleBook;
}

/** Why a rule may not do what its writer meant. It is still stored, since a schema may be incomplete. */
export function ruleWarnings(rule: RuleTerms, surroundings: RuleSurroundings): string[] {
  const { catalog, readerCatalog, book } = surroundings;
  const readable = (rule.conditions.length > 0 && toolsNamedBy(rule, readerCatalog)) || [];
  const schemas = readable.map((it) => it.definition.inputSchema);
  const warnings = conditionWarnings(rule.conditions, schemas);
  if (rule.effect !== 'allow') return warnings;

  const [tool] = toolsNamedBy(rule, catalog) ?? [];
  const server = rule.server ?? (tool ? serverNameOf(tool) : null);
  const stricter = book.overridingAllow({ ...rule, server });
  if (!stricter) return warnings;
  const kind = stricter.effect === 'ask' ? 'An ask' : 'A deny';
  return [
    ...warnings,
    `${kind} rule covers every call that this rule would allow, and wins over it.`,
  ];
}
