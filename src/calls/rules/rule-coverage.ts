import type { Catalog } from '../../remote/catalog/catalog';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { takesAllowRules } from './connector-lock';
import type { NewRule } from './rule';
import { subjectOf } from './rule-subject';

/** Splits the tools that an allow rule names into those that it still covers and those that have changed. */
export function coverageOf(rule: NewRule, catalog: Catalog) {
  const tools: CatalogTool[] =
    rule.tool === null
      ? (catalog.servers.get(rule.server ?? '')?.tools ?? [])
      : [catalog.find(rule.tool) ?? []].flat();
  const versions = new Set(rule.versions);
  const isCovered = (tool: CatalogTool) =>
    takesAllowRules(tool) &&
    subjectOf(tool).destination === rule.destination &&
    versions.has(tool.version);
  return { covered: tools.filter(isCovered), uncovered: tools.filter((tool) => !isCovered(tool)) };
}
