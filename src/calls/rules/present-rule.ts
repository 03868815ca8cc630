import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { takesAllowRules } from './connector-lock';
import { type McpApprovalRule, type Rule, endOf } from './rule';
import { coverageOf } from './rule-coverage';
import { subjectOf } from './rule-subject';
import { type RuleSurroundings, ruleWarnings, toolsNamedBy } from './warnings/rule-warnings';

/** A rule as the API shows it, with whether it applies to this catalog. */
export function presentRule(rule: Rule, surroundings: RuleSurroundings): McpApprovalRule {
  const { catalog } = surroundings;
  const { destination: _, ...terms } = structuredClone(rule);
  const plain = { ...terms, outdatedBy: null, uncoveredTools: [] };
  if (endOf(rule) <= Date.now()) return { ...plain, state: 'expired', warnings: [] };
  const shown = { ...plain, warnings: ruleWarnings(rule, surroundings) };
  if (rule.effect !== 'allow')
    return { ...shown, state: toolsNamedBy(rule, catalog) ? 'active' : 'dormant' };

  const { covered, uncovered } = coverageOf(rule, catalog);
  const uncoveredTools = uncovered.map((tool) => tool.name);
  if (covered.length > 0) return { ...shown, state: 'active', uncoveredTools };
  if (!uncovered[0]) return { ...shown, state: 'dormant' };
  return { ...shown, state: 'outdated', outdatedBy: causeOf(rule, uncovered[0]), uncoveredTools };
}

function causeOf(rule: Rule, uncovered: CatalogTool): McpApprovalRule['outdatedBy'] {
  if (!takesAllowRules(uncovered)) return 'connector';
  return subjectOf(uncovered).destination === rule.destination ? 'tool' : 'server';
}
