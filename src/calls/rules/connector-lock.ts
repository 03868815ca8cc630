import { locked } from '../../registry/connectors/connector-settings';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';

/** False where the host has said who must approve a connector's calls, and an admin alone will not do. */
export function takesAllowRules({ source }: CatalogTool): boolean {
  return !source?.server.connector?.demandsApprovers;
}

export function requireTakesAllowRules(tool: CatalogTool): void {
  if (!takesAllowRules(tool))
    throw locked('it says who must approve each call, so a rule cannot allow them.');
}
