import { locked } from '../../registry/connectors/connector-settings';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';

/** False for a connector whose host names its approvers, whom an admin's allow rule would bypass. */
export function takesAllowRules({ source }: CatalogTool): boolean {
  return !source?.server.connector?.demandsApprovers;
}

export function requireTakesAllowRules(tool: CatalogTool): void {
  if (!takesAllowRules(tool))
    throw locked('it says who must approve each call, so a rule cannot allow them.');
}
