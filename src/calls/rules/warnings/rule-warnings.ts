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

/** Why a rule may not do what its writer meant. It is still stored, since a schema may be incomplete. */
export function ruleWarnings(rule: RuleTerms, catalog: Catalog, book: RuleBook): string[] {
  const tools = toolsNamedBy(rule, catalog) ?? [];
  const schemas = rule.conditions.length > 0 ? tools.map((it) => it.definition.inputSchema) : [];
  const warnings = conditionWarnings(rule.conditions, schemas);
  if (rule.effect !== 'allow') return warnings;

  const server = rule.server ?? (tools[0] ? serverNameOf(tools[0]) : null);
  const stricter = book.overridingAllow({ ...rule, server });
  if (!stricter) return warnings;
  const kind = stricter.effect === 'ask' ? 'An ask' : 'A deny';
  return [
    ...warnings,
    `${kind} rule covers every call that this rule would allow, and wins over it.`,
  ];
}
