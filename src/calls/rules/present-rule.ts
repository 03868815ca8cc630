import { entryOf } from '../../core/common/collections';
import type { Catalog } from '../../remote/catalog/catalog';
import { type McpApprovalRule, type Rule, endOf } from './rule';
import { coverageOf } from './rule-coverage';

/**
 * Each catalog's tool and server names in lower case, which is how deny and ask rules match them.
 */
const names = new WeakMap<Catalog, Record<'tools' | 'servers', Set<string>>>();

/** A rule as the API shows it, with whether it applies to this catalog. */
export function presentRule(rule: Rule, catalog: Catalog): McpApprovalRule {
  const { destination: _, ...shown } = structuredClone(rule);
  if (endOf(rule) <= Date.now()) return { ...shown, state: 'expired', uncoveredTools: [] };
  if (rule.effect !== 'allow') {
    return { ...shown, state: isNamedIn(catalog, rule) ? 'active' : 'dormant', uncoveredTools: [] };
  }

  const { covered, uncovered } = coverageOf(rule, catalog);
  const idle = uncovered.length > 0 ? 'outdated' : 'dormant';
  const uncoveredTools = uncovered.map((tool) => tool.name);
  return { ...shown, state: covered.length > 0 ? 'active' : idle, uncoveredTools };
}

function isNamedIn(catalog: Catalog, { tool, server }: Rule): boolean {
  const lower = (all: string[]) => new Set(all.map((name) => name.toLowerCase()));
  const known = entryOf(names, catalog, () => ({
    tools: lower(catalog.tools.map(({ name }) => name)),
    servers: lower([...catalog.servers.keys()]),
  }));
  return known[tool === null ? 'servers' : 'tools'].has((tool ?? server ?? '').toLowerCase());
}
