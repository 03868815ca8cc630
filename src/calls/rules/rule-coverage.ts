import type { Catalog } from '../../remote/catalog/catalog';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import type { NewRule } from './rule';
import { subjectOf } from './rule-subject';

/** The tools that an allow rule names, parted by whether they are still what it is bound to. */
export function coverageOf(rule: NewRule, catalog: Catalog) {
  const tools: CatalogTool[] =
    rule.tool === null
      ? (catalog.servers.get(rule.server ?? '')?.tools ?? [])
      : [catalog.find(rule.tool) ?? []].flat();
  const versions = new Set(rule.versions);
  const isCovered = (tool: CatalogTool) =>
    subjectOf(tool).reach === rule.reach && versions.has(tool.version);
  return { covered: tools.filter(isCovered), uncovered: tools.filter((tool) => !isCovered(tool)) };
}
